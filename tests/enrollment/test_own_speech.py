import numpy as np
import pytest

from kinfolk.arbiter.recognition.clustering import Cluster
from kinfolk.enrollment.files.own_speech import Witness, own_speech
from kinfolk.values import Capture
from tests.support.rosters import roster
from tests.support.vectors import CALIBRATIONS, CLIP, VOICE, World

KIM, OTHER = Cluster(np.zeros(1)), Cluster(np.zeros(1))
TALKS, UNSEEN, SILENT = Witness(KIM), Witness(), Witness(None, frozenset([KIM]))


def kept(*pieces):
    """Each is a speaker, their cosine to the usual voice, and what was seen."""
    world = World()
    seen = {
        Capture(CLIP, world.sample(name, VOICE, cosine), name): (witness, KIM)
        for name, cosine, witness in pieces
    }
    own = own_speech(seen, roster(CALIBRATIONS))
    return [piece in own for piece in seen]


def test_lively_turns_that_the_lips_say_are_kept_though_they_are_little_alike():
    assert all(kept(*[("kim", 0.55, TALKS)] * 4))


def test_a_listener_who_seems_to_talk_does_not_bring_in_the_speaker():
    assert kept(*[("kim", 0.85, TALKS)] * 3, ("ben", 0.85, TALKS)) == [True] * 3 + [False]


def test_synchrony_tells_the_person_from_a_television_that_they_chat_under():
    in_step = Witness(KIM, in_synchrony=True)
    pieces = [("kim", 0.85, in_step)] * 3 + [("television", 0.85, TALKS)] * 4
    assert kept(*pieces) == [True] * 3 + [False] * 4


def test_a_voice_from_behind_the_camera_is_not_the_silent_face_s():
    assert not any(kept(*[("ben", 0.85, SILENT)] * 3))


@pytest.mark.parametrize(
    ("witness", "cosine", "expected"),
    [(UNSEEN, 0.5, True), (UNSEEN, 0.2, False), (Witness(OTHER), 0.5, False), (SILENT, 0.85, True)],
)
def test_other_speech_needs_more_likeness_the_more_the_picture_speaks_against_it(
    witness, cosine, expected
):
    assert kept(*[("kim", 0.85, TALKS)] * 6, ("kim", cosine, witness))[-1] is expected
