"""Who is here, and the state of the sensors."""

import queue
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from kinfolk.clock import calendar_time, now_s
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.status.troubles import troubles
from kinfolk.errors import RefusedError
from kinfolk.frontends.operation import Right, operation
from kinfolk.household.household import Household
from kinfolk.pipeline.events import Event, Occupancy, Presence, Speech, Topic
from kinfolk.settings import with_sensors

HEARTBEAT_S = 0.25
MAX_BACKLOG = 1000


@operation(Right.ASK, writes=False)
def who(home: OpenHome, room: str = "") -> list[Presence]:
    return home.require_runner().present(room)


@operation(Right.ASK, writes=False)
def occupied(home: OpenHome, room: str = "") -> list[Occupancy]:
    return home.require_runner().occupancy(room)


@operation(Right.ASK, writes=False)
def spoke(home: OpenHome, room: str = "", within_s: float = 10) -> Speech | None:
    return home.require_runner().last_speech(room, within_s)


@operation(Right.ASK, writes=False)
def follow(
    home: OpenHome, room: str = "", occupancy: bool = False
) -> Iterator[dict[str, object] | None]:
    """Give the present state, then each arrival, departure and utterance.

    With `occupancy`, also whether each room is occupied, and each change of that.
    """
    runner = home.require_runner()
    room = room and home.household.settings.room(room).name
    backlog: queue.Queue[Event] = queue.Queue(MAX_BACKLOG)

    def hold(event: Event) -> None:
        with suppress(queue.Full):
            backlog.put_nowait(event)

    with runner.events.listening(hold):
        known = {(entry.id, entry.room): entry for entry in runner.present(room)}
        for entry in known.values():
            yield {"event": "present"} | asdict(entry)
        topics = {}
        for state in runner.occupancy(room) if occupancy else ():
            topics[state.room] = Topic.OCCUPIED if state.held_by else Topic.VACATED
            yield {"event": topics[state.room]} | asdict(state)
        while not backlog.full():
            try:
                event = backlog.get(timeout=HEARTBEAT_S)
            except queue.Empty:
                yield None
                continue
            subject = event.subject
            if isinstance(subject, Occupancy):
                followed = occupancy and room in ("", subject.room)
                if followed and topics.get(subject.room) is not event.topic:
                    topics[subject.room] = event.topic
                    yield {"event": event.topic} | event.fields()
            elif isinstance(subject, Presence | Speech) and room in ("", subject.room):
                # An arrival between listening and reading the state would be told twice.
                told = known.pop((subject.id, subject.room), None)
                repeated = told and subject.last_seen <= told.last_seen
                if not (repeated and event.topic is Topic.ARRIVED):
                    yield {"event": event.topic} | event.fields()
    raise RefusedError("The reader fell too far behind.")


@operation(Right.MANAGE, writes=False)
def sightings(home: OpenHome) -> list[dict[str, object]]:
    runner, names = home.require_runner(), home.household.names()
    return [
        {
            "id": sighting.id,
            "person": names.get(sighting.person_id),
            "room": sighting.room,
            "modality": sighting.modality,
            "confidence": sighting.confidence,
            "last_seen": calendar_time(sighting.at_s),
        }
        for sighting in runner.thread.call(lambda: runner.state.sightings.all(now_s()))
    ]


@operation(Right.ASK, writes=False)
def status(home: OpenHome) -> dict[str, object]:
    runner, settings = home.runner, home.household.settings
    home.control.poll()
    return {
        "running": runner is not None,
        "paused": home.control.paused,
        "paused_until": home.control.paused_until,
        "paused_for_command": home.control.paused_for_command,
        "sitting": home.control.has_sitting,
        "learning": settings.learning.enabled,
        "sensors": runner.sensors() if runner else [],
        "satellites": [room.name for room in settings.rooms if room.wyoming_port],
        "occupancy": runner.occupancy() if runner else [],
        "occupancy_sensors": [
            {"room": room, "topic": topic, "reading": runner.reading(room) if runner else None}
            for topic, rooms in settings.rooms_by_topic.items()
            for room in rooms
        ],
        "problems": [
            {"room": fault.room, "component": fault.component, "text": fault.text}
            for fault in (runner.health.faults() if runner else ())
        ],
        "troubles": troubles(runner.sensors(), runner.health.faults()) if runner else [],
        "rooms": [
            {"room": name, "clock_offset_s": room.pipeline.perception.offset.offset_s}
            for name, room in (runner.rooms.items() if runner else ())
        ],
    }


@operation(Right.ASK, writes=False)
def sensors_of(
    household: Household, room: str = "", camera: str | None = None, microphone: str | None = None
) -> list[str]:
    """Return the kinds of sensor that a room has, with those named in place of its own."""
    chosen = with_sensors(household.settings.room(room), camera, microphone)
    return [modality.sensor for modality in chosen.sources]


@operation(Right.MANAGE)
def pause(home: OpenHome, seconds: float = 0) -> dict[str, object]:
    home.control.pause(seconds)
    return status(home)


@operation(Right.MANAGE)
def resume(home: OpenHome) -> dict[str, object]:
    home.control.resume()
    return status(home)


@operation(Right.MANAGE, writes=False)
def lend(home: OpenHome) -> Iterator[None]:
    """Pause for as long as the client stays. The first item says that the devices are free."""
    home.require_runner()
    with home.control.lend(None):
        while True:
            yield None
            time.sleep(HEARTBEAT_S)
