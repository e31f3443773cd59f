"""Follows a daemon's events, and outlives the daemon."""

import time
from collections.abc import Generator
from typing import Any

from kinfolk.app.notices import note
from kinfolk.app.remote import DaemonGoneError, Remote
from kinfolk.cancellation import stop_if_cancelled
from kinfolk.errors import UnresponsiveError
from kinfolk.home import Home

RETRY_S = 0.5


def follow_daemon(home: Home, room: str, occupancy: bool) -> Generator[dict[str, Any]]:
    """When the daemon goes, so does everyone that it had reported."""
    present: dict[tuple[str, str], dict[str, Any]] = {}
    occupied: set[str] = set()
    asked = {"room": room, "occupancy": occupancy}
    waiting = False
    while True:
        try:
            for event in Remote.require(home).stream("presence.follow", asked):
                waiting = False
                if event is None:
                    continue
                match event["event"]:
                    case "present" | "arrived":
                        present[event["id"], event["room"]] = event
                    case "left":
                        present.pop((event["id"], event["room"]), None)
                    case "occupied":
                        occupied.add(event["room"])
                    case "vacated":
                        occupied.discard(event["room"])
                yield event
        except (DaemonGoneError, UnresponsiveError) as error:
            for event in present.values():
                yield event | {"event": "left", "reason": "sensor_lost"}
            for name in sorted(occupied):
                yield {"event": "vacated", "room": name, "held_by": None, "reason": "sensor_lost"}
            present.clear()
            occupied.clear()
            if not waiting:
                frozen = isinstance(error, UnresponsiveError)
                note(
                    f"Kinfolk {'does not answer' if frozen else 'is not running'}. Waiting for it."
                )
            waiting = True
            stop_if_cancelled()
            time.sleep(RETRY_S)
