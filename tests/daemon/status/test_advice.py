from dataclasses import replace

import pytest

from kinfolk.daemon.status.advice import advise_home, advise_room
from kinfolk.daemon.status.meter import FrameRate
from kinfolk.daemon.status.report import (
    CameraFigures,
    Condition,
    FaceFigures,
    PeopleFigures,
    RoomStatus,
    Sensor,
    SpeechFigures,
)
from kinfolk.results import Person
from kinfolk.sensing.events import SensorState
from kinfolk.settings import Room

HALL = Room(name="hall", camera="rtsp://camera.lan/sub", microphone="rtsp://camera.lan/sub")
ADA = Person("1", "Ada", faces=5, voices=6, speech_s=25, learned=0)
GOOD = RoomStatus(
    room="hall",
    health=Condition.WORKING,
    sensors=tuple(Sensor("hall", s, "", SensorState.WORKING) for s in ("camera", "microphone")),
    camera=CameraFigures(640, 360, 15, False, 15),
    people=PeopleFigures(100, 5, 0.9, 0.6, 0, 150),
    faces=FaceFigures(60, 70, 0.1, 0, 0.3),
    speech=SpeechFigures(50, 0.8, 0, 0.1, 0.1, 0),
    commands=SpeechFigures(20, 0.9, 0, 0, 0.1, 0),
    has_sounded=True,
)
UNNAMED = {"named": 0.2}
FACELESS = {"named": 0.0, "with_face": 0.05}


def advice(room=HALL, members=(ADA,), **changes):
    for key, change in changes.items():
        if isinstance(change, dict):
            changes[key] = replace(getattr(GOOD, key), **change)
    return {a.topic: a.text for a in advise_room(replace(GOOD, **changes), room, members)}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"faces": {"views": 14, "width_px": 22, "small": 1}},
        {"faces": {"width_px": 36, "small": 0.9}},
        {"faces": {"dark": 1, "turned": 1}},
        {"faces": {"turned": 1}, "people": UNNAMED | {"visits": 1}},
        {"people": UNNAMED},
        {"people": {"with_face": 0.05}},
        {"people": FACELESS | {"visits": 1}},
        {"people": FACELESS | {"views": 29, "body_px": 30}},
        {"camera": {"dark": True}},
        {"camera": {"frames_per_s": 5, "resting": True, "full_frames_per_s": None}},
        {"camera": {"full_frames_per_s": 5}, "room": Room(name="hall", camera="default")},
        {"silent_s": 8 * 3600},
        {"speech": UNNAMED | {"heard": 19}},
        {"speech": UNNAMED | {"short": 0.6}},
        {"speech": {"heard": 3, "clipped": 1}},
        {"commands": UNNAMED | {"heard": 7}},
        {"commands": UNNAMED, "speech": UNNAMED, "members": [replace(ADA, voices=0)]},
        {"faces": {"width_px": 22, "small": 1}, "speech": UNNAMED, "sensors": ()},
    ],
    ids=str,
)
def test_nothing_is_advised_without_harm_and_evidence(changes):
    assert advice(**changes) == {}


SMALL = {"faces": {"width_px": 22, "small": 1}}


@pytest.mark.parametrize(
    ("changes", "topic", "words"),
    [
        (SMALL, "small_faces", "Faces in hall are 22 px wide: use the camera's larger stream"),
        (SMALL | {"camera": {"width_px": 1280}}, "small_faces", "wide: move the camera"),
        (SMALL | {"room": Room(name="hall", camera="0")}, "small_faces", "wide: move the camera"),
        ({"faces": {"width_px": 36, "small": 0.9}, "people": UNNAMED}, "small_faces", "36 px"),
        ({"faces": {"dark": 0.8}, "people": UNNAMED}, "dark", "put a light on"),
        ({"faces": {"turned": 0.8}, "people": UNNAMED}, "turned_away", "head height"),
        ({"people": FACELESS | {"body_px": 60}}, "distant_people", "larger stream"),
        ({"people": FACELESS, "camera": {"width_px": 1920}}, "distant_people", "found: move the"),
        ({"people": FACELESS | {"in_the_dark": 0.9}}, "dark_room", "too dark"),
        ({"people": FACELESS}, "no_faces", "seldom their faces"),
        ({"camera": {"full_frames_per_s": 5}}, "few_frames", "5 frames a second"),
        ({"silent_s": 20, "has_sounded": False}, "silent", "muted"),
        ({"silent_s": 13 * 3600}, "silent", "muted"),
        ({"speech": UNNAMED | {"clipped": 0.5}}, "clipping", "gain"),
        ({"speech": UNNAMED | {"television": 0.7}}, "television", "20% of the speech"),
        ({"speech": UNNAMED}, "speech_unnamed", "through that room's microphone"),
        ({"speech": UNNAMED | {"noisy": 0.8}}, "speech_unnamed", "away from noise"),
        ({"commands": UNNAMED}, "commands_unnamed", "through that room's satellite"),
        ({"commands": UNNAMED | {"short": 0.7}}, "commands_unnamed", "a few words more"),
    ],
)
def test_each_fault_gets_its_own_advice_and_no_other(changes, topic, words):
    given = advice(**changes)
    assert list(given) == [topic]
    assert words in given[topic]


def test_a_home_is_told_only_of_what_its_rooms_could_use():
    def topics(rooms, people):
        return [each.topic for each in advise_home(rooms, people)]

    mute, faceless = replace(ADA, voices=0), replace(ADA, faces=0)
    assert topics([], []) == ["no_room", "nobody_enrolled"]
    assert topics([HALL], [ADA]) == []
    assert topics([Room(name="attic")], [mute]) == ["no_sensor"]
    assert topics([HALL], [mute, faceless]) == ["no_face", "no_voice"]
    assert topics([Room(name="hall", camera="0")], [mute]) == []


def test_frames_that_were_not_asked_for_are_not_held_against_the_camera():
    rate = FrameRate()
    for frame in range(100):
        rate.note(frame / 5, is_full=False)
    assert (rate.now, rate.full) == (5, None)
    for frame in range(120):
        rate.note(20 + frame / 10, is_full=True)
    for frame in range(100):
        rate.note(32 + frame / 5, is_full=False)
    assert (rate.now, rate.full) == (5, 10)
