from dataclasses import replace

import pytest

from kinfolk.arbiter.learning.gallery_update import QUOTA, plan_update
from kinfolk.arbiter.learning.policy import Reason
from kinfolk.values import Capture, Lesson, Probe, Rejection
from kinfolk.words import Modality, Origin
from tests.support.vectors import CLIP, CROP, FACE, VOICE, World, fit


def lesson(name, embedding, modality=FACE):
    capture = Capture(CROP if modality is FACE else CLIP, embedding, "sensor")
    return Lesson(name, capture, "home", 0.99, 0.5, modality.other)


def test_a_sample_that_repeats_another_is_not_learned():
    world = World()
    new = lesson("ada", world.sample("ada", FACE, 0.6))
    again = lesson("ada", world.near(new.capture.embedding, 0.95))
    evolution = plan_update(world.galleries("ada"), [new, again], {})
    assert (evolution.learned, evolution.refused) == ((new,), ((again, Reason.NOTHING_NEW),))


@pytest.mark.parametrize(("modality", "quota"), [(FACE, 10), (VOICE, 40)])
def test_only_learned_samples_count_against_the_quota(modality, quota):
    world = World()
    lessons = [lesson("ada", world.sample("ada", modality, 0.6), modality) for _ in range(60)]
    evolution = plan_update(fit(world.references("ada", 50)), lessons, {})
    assert (len(evolution.learned), evolution.dropped) == (quota, ())


@pytest.mark.parametrize("modality", Modality)
def test_the_most_redundant_learned_sample_makes_room(modality):
    world = World()
    enrolled = world.references("ada", 1, [modality]) * 2
    learned = world.references("ada", QUOTA[modality], [modality], Origin.LEARNED)
    learned[3] = replace(learned[3], embeddings=world.near(enrolled[0].embeddings[0], 0.84)[None])
    new = lesson("ada", world.sample("ada", modality, 0.6), modality)
    evolution = plan_update(fit(enrolled + learned), [new], {})
    assert (evolution.learned, evolution.dropped) == ((new,), (learned[3].sample_id,))


def test_lessons_that_would_admit_a_known_stranger_fail_the_trial_and_others_pass():
    world = World()
    galleries = world.galleries("ada", "bea")
    world.resemble("visitor", "ada", 0.45)
    poison = [lesson("ada", world.sample("visitor", FACE)) for _ in range(10)]
    sound = lesson("bea", world.sample("bea", FACE, 0.6))
    strangers = {FACE: [Probe(world.sample("visitor", FACE))]}
    evolution = plan_update(galleries, [*poison, sound], strangers)
    assert evolution.learned == (sound,)
    assert dict(evolution.refused) == dict.fromkeys(poison, Reason.FAILED_TRIAL)


def test_lessons_that_would_drown_an_enrolled_sample_fail_the_trial():
    world = World()
    poison = [lesson("ada", world.sample("visitor", VOICE), VOICE) for _ in range(30)]
    evolution = plan_update(fit(world.references("ada", 1)), poison, {})
    assert not evolution.learned
    assert {reason for _, reason in evolution.refused} == {Reason.FAILED_TRIAL}


def test_a_lesson_does_not_bring_back_someone_forgotten():
    world = World()
    late = lesson("bea", world.sample("bea", FACE))
    assert plan_update(world.galleries("ada"), [late], {}).refused == ((late, Reason.FORGOTTEN),)


@pytest.mark.parametrize("enrolled_by", [[FACE], [FACE, VOICE]])
def test_a_rejected_voice_is_not_learned_again_but_the_real_one_is(enrolled_by):
    world = World()
    rejection = Rejection("ada", VOICE, world.sample("television", VOICE))
    galleries = fit(world.references("ada", modalities=enrolled_by), [rejection])
    for speaker, learned in (("television", 0), ("ada", 1)):
        offered = lesson("ada", world.sample(speaker, VOICE, 0.7), VOICE)
        assert len(plan_update(galleries, [offered], {}).learned) == learned
