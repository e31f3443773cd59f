"""What Home Assistant is shown: each entity with its present state, and the events."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from kinfolk.daemon.health import Component
from kinfolk.daemon.runner import Runner
from kinfolk.names import name_key
from kinfolk.pipeline.events import Event, Hold, Presence, Speech, Topic
from kinfolk.settings import Room
from kinfolk.words import Modality

UNKNOWN = "(someone unknown)"
NOBODY = "(nobody)"
AWAY = "not_home"
PAUSE, STRANGER, PICTURE = "pause", "unknown", "unknown_picture"
# Home Assistant reads the first three as the lack of a state.
_RESERVED = frozenset({"none", "unknown", "unavailable", UNKNOWN, NOBODY, AWAY})
_MAX_STATE_LENGTH = 255
_SAME_TIME_S = 3.0
"""Rooms that noticed a person within this of each other both have them now."""


@dataclass(frozen=True)
class Entity:
    key: str
    """Part of its topic and of its unique id, so it never holds a name."""
    platform: str
    name: str
    options: Mapping[str, object]
    state: Mapping[str, object] = field(default_factory=dict)
    """Its `state` and its attributes. An event or an image has none."""
    fleeting: bool = False
    """Its state is of use only at once: it is sent first, and the broker does not keep it."""


_EVENTS = (
    Entity("arrival", "event", "Arrival", {"event_types": [Topic.ARRIVED], "icon": "mdi:login"}),
    Entity("speech", "event", "Speech", {"event_types": [Topic.SPOKE], "icon": "mdi:message"}),
    Entity(
        STRANGER,
        "event",
        "Someone unknown",
        {"event_types": [Topic.ARRIVED], "icon": "mdi:account-question"},
    ),
)


def entities(runner: Runner) -> Iterator[Entity]:
    yield from _EVENTS
    if runner.household.settings.mqtt.stranger_picture:
        yield Entity(PICTURE, "image", "Someone unknown picture", {"content_type": "image/jpeg"})
    paused = _switch(runner.control.paused)
    yield Entity(PAUSE, "switch", "Pause", {"icon": "mdi:eye-off"}, {"state": paused})
    present = runner.present()
    for person_id, name in runner.household.names().items():
        yield from _person(person_id, name, [e for e in present if e.id == person_id])
    for room in runner.household.settings.rooms:
        yield from _room(room, runner)


def event_for(event: Event) -> tuple[str, dict[str, object]] | None:
    """Return the key of the entity that tells this event, and its message."""
    match event:
        case Event(Topic.ARRIVED, Presence(id=None)):
            key = STRANGER
        case Event(Topic.ARRIVED):
            key = "arrival"
        case Event(Topic.SPOKE):
            key = "speech"
        case _:
            return None
    return key, {"event_type": event.topic} | event.fields()


def as_state(name: str) -> str:
    """Quote a name that would be taken for one of the states that are not names."""
    return f"“{name}”" if name.casefold() in _RESERVED else name


def room_key(name: str) -> str:
    return f"room_{hashlib.sha256(name_key(name).encode()).hexdigest()[:12]}"


def whereabouts(entries: Sequence[Presence]) -> Presence | None:
    """Return where a person is now.

    A voice carries next door, so being seen counts for more. A sensor names nobody: it counts last.
    """
    sensed = [entry for entry in entries if entry.held_by is not Hold.SENSOR] or entries
    latest = max((entry.last_seen for entry in sensed), default=0.0)
    now = [entry for entry in sensed if latest - entry.last_seen <= _SAME_TIME_S]
    return max(
        now, key=lambda e: (Modality.FACE in e.modalities, e.held_by is Hold.BODY), default=None
    )


def _person(person_id: str, name: str, entries: Sequence[Presence]) -> Iterator[Entity]:
    stay = whereabouts(entries)
    room, held_by = (stay.room, stay.held_by) if stay else (None, None)
    yield Entity(
        f"person_{person_id}_present",
        "binary_sensor",
        name,
        {"device_class": "presence"},
        {"state": _switch(room is not None), "person": name, "room": room, "held_by": held_by},
    )
    yield Entity(
        f"person_{person_id}_room",
        "sensor",
        f"{name} room",
        {"icon": "mdi:home-account"},
        {"state": AWAY if room is None else as_state(room), "person": name, "room": room},
    )


def _room(room: Room, runner: Runner) -> Iterator[Entity]:
    key = room_key(room.name)
    held_by = runner.occupancy(room.name)[0].held_by
    available = held_by is not None or _can_tell_if_empty(room, runner)
    yield Entity(
        f"{key}_occupied",
        "binary_sensor",
        f"{room.name} occupied",
        {"device_class": "occupancy"},
        {
            "state": _switch(held_by is not None) if available else None,
            "available": available,
            "held_by": held_by,
            "room": room.name,
        },
    )
    yield Entity(
        f"{key}_occupants",
        "sensor",
        f"{room.name} occupants",
        {"icon": "mdi:account-group"},
        occupants(runner.present(room.name)) | {"room": room.name},
    )
    yield Entity(
        f"{key}_last_speaker",
        "sensor",
        f"{room.name} last speaker",
        {"icon": "mdi:account-voice"},
        _speaker(runner.last_speech(room.name, inf)) | {"room": room.name},
    )
    if room.wyoming_port:
        yield Entity(
            f"{key}_command_speaker",
            "sensor",
            f"{room.name} command speaker",
            {"icon": "mdi:microphone-message"},
            _speaker(runner.last_command(room.name)) | {"room": room.name},
            fleeting=True,
        )
    for sensor in runner.sensors(room.name):
        yield Entity(
            f"{key}_{sensor.sensor}",
            "binary_sensor",
            f"{room.name} {sensor.sensor}",
            {"device_class": "connectivity", "entity_category": "diagnostic"},
            {
                "state": _switch(sensor.state.delivers),
                "status": sensor.state,
                "room": room.name,
                "sensor": sensor.sensor,
            },
        )


def _can_tell_if_empty(room: Room, runner: Runner) -> bool:
    """Lights must not go off on quiet people because a camera failed, though a microphone works."""
    if runner.control.paused:
        return False
    working = {sensor.sensor for sensor in runner.sensors(room.name) if sensor.state.delivers}
    if room.camera or room.occupancy_topic:
        return Modality.FACE.sensor in working or runner.reading(room.name) is False
    if room.microphone:
        return bool(working)
    deaf = {f.room for f in runner.health.faults() if f.component is Component.SATELLITE}
    return room.wyoming_port is not None and room.name not in deaf


def occupants(entries: Sequence[Presence]) -> dict[str, object]:
    people = sorted(entry.person for entry in entries if entry.person is not None)
    unknown = sum(entry.count for entry in entries if entry.person is None)
    state = ", ".join([*map(as_state, people), *[UNKNOWN] * bool(unknown)]) or NOBODY
    if len(state) > _MAX_STATE_LENGTH:
        state = state[: _MAX_STATE_LENGTH - 1] + "…"
    return {"state": state, "people": people, "unknown": unknown, "count": len(people) + unknown}


def _speaker(speech: Speech | None) -> dict[str, object]:
    if speech is None:
        return {"state": NOBODY, "person": None}
    return {
        "state": UNKNOWN if speech.person is None else as_state(speech.person),
        "person": speech.person,
        "confidence": speech.confidence,
        "likely": speech.likely,
        "likely_confidence": speech.likely_confidence,
        "last_seen": speech.last_seen,
        "sighting": speech.sighting,
    }


def _switch(on: bool) -> str:
    return "ON" if on else "OFF"
