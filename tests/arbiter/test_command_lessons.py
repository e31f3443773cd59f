from dataclasses import replace

import pytest

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.learning.policy import Reason
from kinfolk.values import Encounter
from kinfolk.words import Flaw, Origin
from tests.support.vectors import SOURCES, VOICE, World, fit


@pytest.fixture
def world():
    return World()


def consider(galleries, utterance, command=True):
    return Arbiter(galleries).consider(Encounter("hall", (), utterance, command=command), SOURCES)


def test_a_sure_command_teaches_its_own_voice(world):
    [lesson] = consider(world.galleries("ada", "bea"), world.utterance("ada")).lessons
    assert (lesson.person_id, lesson.capture.modality, lesson.taught_by) == ("ada", VOICE, VOICE)


def test_other_speech_with_no_face_teaches_nothing(world):
    galleries, sure = world.galleries("ada", "bea"), world.utterance("ada")
    only_named = world.utterance("ada", 0.55)
    assert galleries.judge_voice(only_named).person_id == "ada"
    assert consider(galleries, only_named).reason is Reason.NEITHER_SURE
    assert consider(galleries, sure, command=False).reason is Reason.NO_FACE
    for flaw in Flaw.SHORT, Flaw.MIXED, Flaw.BACKGROUND:
        assert consider(galleries, replace(sure, flaws={flaw})).reason is Reason.FLAWED


def test_learned_commands_vouch_for_no_further_ones(world):
    world.resemble("cousin", "ada", 0.55)
    learned = world.references("cousin", 20, [VOICE], Origin.LEARNED)
    learned = [replace(reference, person_id="ada") for reference in learned]
    galleries, cousin = fit(world.references("ada") + learned), world.utterance("cousin")
    assert galleries.judge_voice(cousin).person_id == "ada"
    assert consider(galleries, cousin).reason is Reason.NEITHER_SURE
