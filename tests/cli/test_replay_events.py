"""`replay --events` says what the daemon would have told, and `--debug` why it told no more."""

import numpy as np
import pytest

from tests.support import samples
from tests.support.reviewing import running
from tests.support.scenes import empty_room, joined, read_scene, side_by_side, still


def small(scene):
    return scene.sized(320, 240)


@pytest.fixture(scope="module")
def visit():
    """A second of nobody, Ada talking, then four seconds of nobody."""
    wall = empty_room(1, 320, 240)
    return joined(wall, small(read_scene(samples.video("Ada"))), wall.lasting(4))


def events(rows):
    return [row for row in rows if "event" in row]


def test_rows_are_those_of_the_daemon_dated_from_each_files_start(
    enrolled, networks, visit, tmp_path
):
    told = []
    with (
        running(networks, enrolled.home.store_file) as home,
        home.runner.events.listening(told.append),
    ):
        home.play(visit)
    live = [{"event": event.topic} | event.fields() for event in told if event.subject]
    enrolled.configure("[presence]\nleave_after_s = 2\n")
    film = visit.write(tmp_path / "visit.mkv")

    rows = events(enrolled.json("replay", "--events", "--no-learning", film, film))

    first, second = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    occupied, arrived, *spoken, left, vacated = first
    assert [(r["event"], r.get("person")) for r in (occupied, arrived, *spoken)] == [
        (r["event"], r.get("person")) for r in live
    ]
    assert occupied.keys() == live[0].keys() | {"at", "file"}
    assert arrived.keys() == live[1].keys() | {"at", "file"}
    assert (arrived["person"], vacated["event"]) == ("Ada", "vacated")
    assert 1 <= occupied["at"] <= arrived["at"] < left["at"] <= vacated["at"]
    assert 1 <= arrived["at"] < 3
    assert all(1 < row["last_seen"] < row["at"] for row in spoken)
    assert (left["event"], left["person"], left["reason"]) == ("left", "Ada", "gone")
    assert left["at"] == pytest.approx(left["last_seen"] + 2, abs=0.1)
    assert [row["at"] for row in second] == pytest.approx([row["at"] for row in first], abs=0.1)
    text = enrolled("replay", "--events", "--no-learning", film).out
    for words in "occupied (by ", "Ada left (gone)", "not occupied (gone)":
        assert f"s  home: {words}" in text


def test_no_learning_stores_nothing_and_without_events_there_are_no_rows(kinfolk, tmp_path):
    kinfolk("enroll", "Ada", *samples.enrollment("Ada").glob("*.jpg"))
    videos = [samples.video("Ada", take) for take in range(5)]
    before = kinfolk.home.store_file.read_bytes()
    rows = kinfolk.json("replay", "--no-learning", *videos)
    assert (len(rows), events(rows), "events" in rows[0]) == (5, [], False)
    assert kinfolk.home.store_file.read_bytes() == before
    assert "learned" in [row["event"] for row in events(kinfolk.json("replay", *videos))]


def test_debug_gives_the_reason_for_each_face_and_utterance_that_was_passed_over(
    enrolled, tmp_path
):
    ignored, stranger = (small(read_scene(samples.video(n, talking=False))) for n in ("Ben", "Eli"))
    portrait = small(still(samples.picture("Ada"), 1))
    television = np.pad(samples.speech("Finn", seconds=2), (0, 16_000))
    scene = side_by_side(ignored, portrait, stranger).with_audio(television)
    film = scene.write(tmp_path / "room.mkv")
    enrolled("ignore", "--add", "0,0,0.33,1")

    rows = events(enrolled.json("replay", "--events", "--debug", film))

    def reasons(third):
        faces = (row for row in rows if row["event"] == "passed_over" and row["box"])
        return [row["reason"] for row in faces if row["box"][0] // 320 == third]

    assert reasons(0) == ["the face is in an ignored region"]
    assert reasons(1) == ["the face has shown no sign of life, so it may be a picture"]
    assert reasons(2)[-1] == "the face is not enough like any member"
    speech = {row["reason"] for row in rows if row.get("modality") == "voice"}
    assert "the voice is not enough like any member" in speech
    assert "neither face nor voice was sure" in [
        r["reason"] for r in rows if r["event"] == "no_lesson"
    ]
    assert [row["at"] for row in rows] == sorted(row["at"] for row in rows)
    assert "may be a picture (most like Ada" in enrolled("replay", "--events", "--debug", film).out
    assert "passed over" not in enrolled("replay", "--events", film).out


def test_debug_says_which_face_and_which_speech_gave_a_name(enrolled):
    rows = events(enrolled.json("replay", "--events", "--debug", samples.video("Ada")))
    named = [(r["modality"], r["most_like"], bool(r["box"])) for r in rows if r["event"] == "named"]
    assert set(named) == {("face", "Ada", True), ("voice", "Ada", False)}
    assert "passed_over" not in [row["event"] for row in rows]


def test_events_need_nobody_to_be_enrolled(kinfolk):
    rows = events(kinfolk.json("replay", "--events", samples.video("Ada")))
    assert ("arrived", None) in [(row["event"], row.get("person", "")) for row in rows]
