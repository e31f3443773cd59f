"""Who is here, and the state of the sensors."""

import queue
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from kinfolk.errors import RefusedError
from kinfolk.frontends.operation import Right, operation
from kinfolk.household.household import Household
from kinfolk.pipeline.events import Event, Presence, Speech, Topic
from kinfolk.settings import with_sensors
from kinfolk.words import Modality

HEARTBEAT_S = 0.25
MAX_BACKLOG = 1000


@operation(Right.ASK, writes=False)
def who(household: Household, room: str = "") -> list[Presence]:
    return household.require_live().present(room)


@operation(Right.ASK, writes=False)
def spoke(household: Household, room: str = "", within_s: float = 10) -> Speech | None:
    return household.require_live().last_speech(room, within_s)


@operation(Right.ASK, writes=False)
def follow(household: Household, room: str = "") -> Iterator[dict[str, object] | None]:
    """Give the present state, then each arrival, departure and utterance."""
    live = household.require_live()
    room = room and household.settings.room(room).name
    backlog: queue.Queue[Event] = queue.Queue(MAX_BACKLOG)

    def hold(news: Event) -> None:
        with suppress(queue.Full):
            backlog.put_nowait(news)

    with household.news.listening(hold):
        known = {(entry.id, entry.room): entry for entry in live.present(room)}
        for entry in known.values():
            yield {"event": "present"} | asdict(entry)
        while not backlog.full():
            try:
                news = backlog.get(timeout=HEARTBEAT_S)
            except queue.Empty:
                yield None
                continue
            subject = news.subject
            if isinstance(subject, Presence | Speech) and room in ("", subject.room):
                # An arrival between listening and reading the state would be told twice.
                told = known.pop((subject.id, subject.room), None)
                repeated = told and subject.last_seen <= told.last_seen
                if not (repeated and news.topic is Topic.ARRIVED):
                    yield {"event": news.topic} | news.fields()
    raise RefusedError("The reader fell too far behind.")


@operation(Right.MANAGE, writes=False)
def sightings(household: Household) -> list[dict[str, object]]:
    household.require_live()
    names = household.names()
    return [
        {
            "id": sighting.id,
            "person": names.get(sighting.person_id),
            "room": sighting.room,
            "modality": sighting.modality,
            "confidence": sighting.confidence,
            "last_seen": sighting.at,
        }
        for sighting in household.sightings.all()
    ]


@operation(Right.ASK, writes=False)
def status(household: Household) -> dict[str, object]:
    live = household.live
    household.switch.poll()
    return {
        "running": live is not None,
        "paused": household.switch.paused,
        "paused_until": household.switch.paused_until,
        "paused_for_command": household.switch.paused_for_command,
        "sitting": household.switch.has_sitting,
        "learning": household.settings.learning.enabled,
        "sensors": live.sensors() if live else [],
        "satellites": [room.name for room in household.settings.rooms if room.wyoming_port],
        "problems": [
            {"room": fault.room, "text": fault.text}
            for fault in (live.health.faults() if live else ())
        ],
        "rooms": [
            {"room": name, "clock_offset_s": room.offset.offset_s}
            for name, room in (live.rooms.items() if live else ())
        ],
    }


@operation(Right.ASK, writes=False)
def sensors_of(
    household: Household, room: str = "", camera: str | None = None, microphone: str | None = None
) -> list[str]:
    """Return the kinds of sensor that a room has, with those named in place of its own."""
    chosen = with_sensors(household.settings.room(room), camera, microphone)
    return [modality.sensor for modality in Modality if getattr(chosen, modality.sensor)]


@operation(Right.MANAGE)
def pause(household: Household, seconds: float = 0) -> dict[str, object]:
    household.switch.pause(seconds)
    return status(household)


@operation(Right.MANAGE)
def resume(household: Household) -> dict[str, object]:
    household.switch.resume()
    return status(household)


@operation(Right.MANAGE, writes=False)
def lend(household: Household) -> Iterator[None]:
    """Pause for as long as the client stays. The first item says that the devices are free."""
    household.require_live()
    with household.switch.lend(None):
        while True:
            yield None
            time.sleep(HEARTBEAT_S)
