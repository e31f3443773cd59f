"""Naming and learning from short commands, on scenes constructed from real clips."""

from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from kinfolk.arbiter.learning.policy import Reason
from kinfolk.files import find_files
from kinfolk.household.enrollments import enroll_files
from kinfolk.pipeline.events import Topic
from kinfolk.words import Modality
from tests.support.commands import CommandRoom, two_seconds
from tests.support.samples import video
from tests.support.scenes import read_scene
from tests.support.whole_home import FIRST, opened_home, proxied

# The sensors are never opened: the scenes take their place.
ROOMS = (
    proxied("kitchen", camera="camera.mkv", microphone="microphone.wav")[0]
    + proxied("study")[0]
    + '[wyoming]\nrecogniser = "127.0.0.1:1"\n'
)
# The corpus's own sound is this much early, which adds to the lag that a scene is given.
EARLY_S = 0.1
LAGS_S = (1.5, 0.6)
CLAIMED = ((23, 1, 2), (22, 6, 2))
"""At each lag in docs/accuracy-learning.md: true commands named and learned, false ones named."""


@contextmanager
def kitchen_of(name, data, networks, folder):
    """Enroll a person and their neighbour in the corpus. The next one's voice is the television."""
    people = sorted((data / "deepfaketimit").iterdir())
    at = [person.name for person in people].index(name)
    own, other, television = (sorted(people[(at + n) % len(people)].iterdir()) for n in range(3))
    folder.mkdir(exist_ok=True)
    with opened_home(folder, ROOMS, networks) as opened:
        for clips in (own, other):
            enroll_files(
                opened.household, clips[0].parent.name, find_files(map(str, clips[:3])), True
            )
        scenes = [two_seconds(read_scene(clip)) for clip in own[3:]]
        yield SimpleNamespace(
            opened=opened,
            near=scenes[:3],
            far=lambda seed: [s.far_field(data, seed + n) for n, s in enumerate(scenes[3:])],
            false=lambda first: [
                scene.with_audio(two_seconds(read_scene(clip)))
                for scene, clip in zip(scenes[3:], television[first:], strict=False)
            ],
        )


def learn_through_a_reconnection(name, kitchen):
    """Three commands from close by, then in turn a false one and a true one from across a room."""
    room = CommandRoom(kitchen.opened, LAGS_S[0] - EARLY_S)
    for spell, lag_s in enumerate(LAGS_S):
        counts = Counter()
        for scene in kitchen.near:
            room.command(scene)
        room.learn()
        counts["lag found"] = room.offset_s == pytest.approx(lag_s, abs=0.1)
        for pair in zip(kitchen.false(3 + 3 * spell), kitchen.far(10 * spell), strict=True):
            for kind, scene in zip(("false", "true"), pair, strict=True):
                named = room.command(scene)
                counts[f"{kind} commands"] += 1
                counts[f"{kind}: {room.outcome or 'a lesson was offered'}"] += 1
                counts[f"{kind} named"] += named == name
                counts[f"{kind} learned"] += len(room.learn())
        yield counts
        room.reconnect(LAGS_S[1] - EARLY_S)


@pytest.mark.slow
def test_true_lessons_are_learned_and_false_ones_refused_as_the_lag_changes(
    data, networks, tmp_path
):
    with kitchen_of("mccs0", data, networks, tmp_path) as kitchen:
        for counts in learn_through_a_reconnection("mccs0", kitchen):
            assert counts["lag found"]
            assert counts["true learned"] > 0
            assert counts["false learned"] == counts["false named"] == 0
        learned = [s for s in kitchen.opened.household.store.samples.all() if s.origin == "learned"]
    assert {(s.person, s.modality, s.source, s.taught_by) for s in learned} == {
        ("mccs0", Modality.VOICE, "satellite in kitchen", Modality.FACE)
    }


@pytest.mark.slow
def test_no_false_lesson_is_learned_in_six_more_kitchens(data, networks, tmp_path, report):
    totals = [Counter() for _ in LAGS_S]
    for name in ("fcft0", "fedw0", "fjre0", "mdbb0", "mmdb1", "mrgg0"):
        with kitchen_of(name, data, networks, tmp_path / name) as kitchen:
            for spell, counts in enumerate(learn_through_a_reconnection(name, kitchen)):
                totals[spell].update(counts)
    for lag_s, total in zip(LAGS_S, totals, strict=True):
        cells = {
            "Picture late by": f"{lag_s} s",
            "Lag found to within 0.1 s": f"{total['lag found']} of 6",
            "False commands named, learned": f"{total['false named']}, {total['false learned']} "
            f"of {total['false commands']}",
            "True commands named": f"{total['true named']} of {total['true commands']}",
            "Voice sure already": total[f"true: {Reason.BOTH_SURE}"],
            "Learned": total["true learned"],
            "Failed the lip-sync check": total[f"true: {Reason.NOT_TALKING}"],
        }
        report("commands", cells)
    for total, (named, learned, falsely_named) in zip(totals, CLAIMED, strict=True):
        assert total["lag found"] == 6
        assert total["true named"] >= named
        assert total["true learned"] >= learned
        assert total["false learned"] == 0
        assert total["false named"] <= falsely_named


@pytest.mark.slow
def test_a_camera_helps_and_teaches_only_in_its_own_room(data, networks, tmp_path):
    with kitchen_of("mccs0", data, networks, tmp_path) as kitchen:
        room, far = CommandRoom(kitchen.opened, 0), kitchen.far(0)
        for scene in kitchen.near[:2]:
            room.command(scene)
        room.learn()
        next_door = [room.command(scene, heard_in="study") for scene in far]
        assert all(learned.taught_by is Modality.VOICE for learned in room.learn())
        in_view = [room.command(scene) for scene in far]
        assert Modality.FACE in {learned.taught_by for learned in room.learn()}
    assert in_view.count("mccs0") > next_door.count("mccs0")


def test_a_face_is_nothing_to_a_command_in_another_room(enrolled, networks):
    with opened_home(enrolled.home.data_folder, ROOMS, networks) as opened:
        room = CommandRoom(opened, 0)
        room.command(read_scene(video(FIRST, seconds=2)), heard_in="study")
        _, speech = opened.runner.rooms["study"].last_command
    assert [entry.person for entry in room.room.present] == [FIRST]
    assert speech.modalities == (Modality.VOICE,)
    assert room.outcome in (Reason.NEITHER_SURE, Reason.CONTRADICTED)  # She is seen elsewhere.


def test_a_command_that_the_microphone_hears_too_is_told_once(enrolled, networks):
    with opened_home(enrolled.home.data_folder, ROOMS, networks) as opened:
        room, told = CommandRoom(opened, 0), []
        with opened.runner.events.listening(told.append):
            room.command(read_scene(video(FIRST, seconds=2)), also_overheard=True)
    spoken = [event.subject for event in told if event.topic is Topic.SPOKE]
    assert [(speech.person, speech.command) for speech in spoken] == [(FIRST, True)]
    assert spoken[0].modalities == (Modality.FACE, Modality.VOICE)


def test_a_satellites_lag_is_found_though_learning_is_off(enrolled, networks):
    toml = f"{ROOMS}[learning]\nenabled = false"
    with opened_home(enrolled.home.data_folder, toml, networks) as opened:
        room = CommandRoom(opened, 0.6)
        for take in range(3):
            room.command(read_scene(video(FIRST, take)).sized(320, 240))
        assert room.offset_s == pytest.approx(0.6, abs=0.1)
        assert not len(opened.runner.state.lessons)
