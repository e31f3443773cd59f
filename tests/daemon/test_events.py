"""What the daemon tells of constructed scenes, played at full speed."""

from contextlib import contextmanager

import numpy as np
import pytest

from tests.support import samples
from tests.support.reviewing import running
from tests.support.scenes import Scene, empty_room, joined, read_scene, side_by_side
from tests.support.servers import wait_for
from tests.support.turning import turned


@contextmanager
def telling(home):
    told = []
    with home.runner.events.listening(told.append):
        yield lambda topic: [event.subject for event in told if event.topic == topic]


@pytest.fixture
def home(enrolled, networks):
    with running(networks, enrolled.home.store_file) as home:
        yield home


def silent(name, take=0):
    return read_scene(samples.video(name, take, talking=False)).lasting(3)


def wall(seconds):
    return empty_room(seconds, 480, 360)


def arrivals(home, scene):
    with telling(home) as told:
        home.play(scene)
    return told("arrived")


def test_a_television_is_no_arrival_and_hides_no_stranger(home):
    television = wall(5).with_audio(samples.speech("Eli"))
    with telling(home) as told:
        home.play(television, ago_s=5)
        assert told("spoke")
        assert not told("arrived")
        home.play(silent(samples.STRANGERS[-1]))
    assert [(entry.person, entry.modalities) for entry in told("arrived")] == [(None, ("face",))]


def test_each_new_stranger_is_one_arrival_however_often_they_look_away(home):
    first, second = silent("Cleo"), silent("Eli")
    scene = joined(first, wall(2), silent("Cleo", 1), second, wall(2), first)
    assert [entry.person for entry in arrivals(home, scene)] == [None, None]


def test_a_second_stranger_beside_the_first_is_a_second_arrival(home):
    cleo = silent("Cleo")
    staying = Scene(cleo.frames + cleo.frames[::-1] + cleo.frames)
    both = side_by_side(staying, joined(wall(3), silent("Eli"), silent("Eli")))
    assert [(entry.person, entry.count) for entry in arrivals(home, both)] == [(None, 1), (None, 2)]


def test_a_members_reflection_is_no_stranger(home):
    mirrored = silent("Ada").map_frames(lambda frame: np.hstack([frame, frame[:, ::-1]]))
    assert [entry.person for entry in arrivals(home, mirrored)] == ["Ada"]


@pytest.mark.parametrize("degrees", [35, 90, 180, 240])
def test_somebody_who_comes_before_a_turned_camera_is_named(home, degrees):
    scene = joined(wall(1), silent("Ada")).map_frames(lambda frame: turned(frame, degrees))
    assert [entry.person for entry in arrivals(home, scene)] == ["Ada"]


def test_somebody_who_lies_down_beside_an_upright_person_is_named(home):
    lying = silent("Ben").map_frames(lambda frame: turned(frame, 90, whole=False))
    ada = joined(silent("Ada"), silent("Ada"))
    scene = side_by_side(ada, wall(6), joined(wall(1), lying, lying))
    assert [entry.person for entry in arrivals(home, scene)] == ["Ada", "Ben"]


def test_a_member_is_speaking_before_the_sentence_has_ended(home):
    talking = read_scene(samples.video("Ada", 1))
    with telling(home) as told:
        home.play(joined(silent("Ada"), talking.lasting(2)))
    assert not told("spoke")
    assert [(entry["person"], entry["speaking"]) for entry in home.call("presence.who")] == [
        ("Ada", True)
    ]


def test_a_rejected_sighting_loses_the_name_by_face_and_by_voice(enrolled, tmp_path):
    """The face and the voice are really Ada's, which is the hardest case for a rejection."""
    takes = (read_scene(samples.video("Ada", take)) for take in (0, 1, 2, 3, 4) * 2)
    film = joined(*takes).write(tmp_path / "ada.mkv")

    def spoken():
        return enrolled.call("presence.spoke", within_s=600)

    def heard_and_seen():
        return [e for e in enrolled.json("who") if e["modalities"] == ["face", "voice"]]

    with enrolled.daemon("--camera", film, "--microphone", film):
        (ada,) = wait_for(heard_and_seen, "Ada, seen and heard")
        enrolled("reject", ada["sighting"])
        heard = set()

        def has_spoken_thrice():
            assert "Ada" not in [entry["person"] for entry in enrolled.json("who")]
            if speech := spoken():
                assert speech["person"] is None
                heard.add(speech["last_seen"])
            return len(heard) >= 3

        wait_for(has_spoken_thrice, "three more utterances", 90)
        assert "the face and the voice taken for Ada in home" in enrolled("history").out


def present(home):
    return [entry["person"] for entry in home.call("presence.who") if entry["person"]]


@pytest.mark.parametrize("modality", ["face", "voice"])
def test_a_rejection_outlasts_a_look_away_and_other_corrections_until_it_is_undone(home, modality):
    def talk(take):
        home.play(read_scene(samples.video("Ada", take)))
        return present(home)

    assert talk(0) == ["Ada"]
    sighting = next(s for s in home.call("presence.sightings") if s["modality"] == modality)
    assert home.call("people.reject", {"id": sighting["id"]})["modalities"] == ["face", "voice"]
    home.call("people.reject", {"id": str(home.call("people.samples", {"name": "Ada"})[0]["id"])})
    home.call("learning.undo")
    assert talk(1) == []
    home.call("learning.undo")
    assert talk(2) == ["Ada"]


def test_rejecting_a_voice_with_no_face_leaves_the_utterances_round_it(home, enrolled):
    home.play(joined(*(wall(6).with_audio(samples.speech("Ada", take)) for take in range(3))))
    rejected, *others = home.call("presence.sightings")
    home.call("people.reject", {"id": rejected["id"]})
    assert home.call("presence.sightings") == others != []


def test_a_silent_member_lends_no_name_to_a_visitor_who_talks(kinfolk, data, tmp_path):
    member = sorted((data / "deepfaketimit/fjre0").iterdir())
    kinfolk("enroll", "Jo", *member[:3])
    visitor = read_scene(next((data / "deepfaketimit/felc0").glob("session2-sx306*")))
    listening = read_scene(member[4]).lasting(0.6)
    listening = Scene((listening.frames + listening.frames[::-1]) * 6)
    scene = side_by_side(visitor, listening)
    (found,) = kinfolk.json("identify", scene.write(tmp_path / "two.mkv"))
    assert "Jo" in [face["person"] for face in found["faces"]]
    assert [voice["person"] for voice in found["voices"]] == [None] * len(found["voices"]) != []


@pytest.mark.slow
def test_the_clock_offset_is_estimated_though_learning_is_off(enrolled, tmp_path):
    enrolled.configure("[learning]\nenabled = false\n")
    takes = (read_scene(samples.video("Ada", take)) for take in range(5))
    film = joined(*takes).lagging(0.2).write(tmp_path / "late.mkv")
    with enrolled.daemon("--camera", film, "--microphone", film):
        offset_s = wait_for(lambda: enrolled.call("presence.status")["rooms"][0]["clock_offset_s"])
    assert offset_s == pytest.approx(0.2, abs=0.1)


@pytest.mark.slow
def test_lagging_files_change_no_answer_about_later_ones(kinfolk, data, tmp_path):
    """The visitor sounds like Jo, so the answer turns on whether her lips are seen to match."""
    member = sorted((data / "deepfaketimit/fjre0").iterdir())
    kinfolk("enroll", "Jo", *member[:3])
    visitor = read_scene(next((data / "deepfaketimit/felc0").glob("session2-sx306*")))
    ordinary = visitor.write(tmp_path / "visitor.mkv")
    before = kinfolk.json("index", ordinary), kinfolk.json("identify", ordinary)
    assert "Jo" not in str(before)
    late = (
        read_scene(clip).lagging(1.2).write(tmp_path / f"{clip.stem}.mkv") for clip in member[:3]
    )
    kinfolk("replay", *late)
    assert (kinfolk.json("index", ordinary), kinfolk.json("identify", ordinary)) == before
