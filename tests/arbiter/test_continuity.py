import math
from dataclasses import replace

import numpy as np
import pytest

from kinfolk.arbiter.learning.continuity import HOLD_S, MAX_HELD, TrackLessons
from kinfolk.values import Box, Crop, Look, Track
from kinfolk.words import Flaw, Origin
from tests.support.vectors import CROP, FACE, World, fit

SURE, HARD = 0.95, 0.6
BOX = Box(0, 0, 100, 100)
IN_COLOUR = replace(CROP, pixels=np.full((4, 4, 3), (90, 120, 180), np.uint8))
GREY = Crop(np.full((4, 4, 3), 120, np.uint8), CROP.landmarks)


class Camera:
    def __init__(self):
        self.world, self.lessons, self.at_s = World(), TrackLessons("hall"), 0
        self.galleries = self.world.galleries("ada", "bea")

    def look(self, name, cosine, flaws=(), crop=IN_COLOUR, **pose):
        self.at_s += 1
        embedding = self.world.sample(name, FACE, cosine)
        return Look(self.at_s, BOX, crop, embedding, frozenset(flaws), **pose)

    def profile(self, name="ada"):
        return self.look(name, HARD, frontal=False, profile=True)

    def follow(self, *looks, alive=True, denied=None):
        id = next(self.world.ids)
        for count in range(1, len(looks) + 1):
            track = Track(id, 0, self.at_s, BOX, looks[:count][-5:], alive)
            verdicts = self.galleries.judge_faces([track], denied and {id: denied})
            self.lessons.see([track], verdicts, self.galleries, "camera")

    def learned(self):
        return [(x.person_id, x.capture.media) for x in self.lessons.release(math.inf)]


@pytest.fixture
def camera():
    return Camera()


@pytest.mark.parametrize("sure_first", [True, False])
@pytest.mark.parametrize(
    "condition",
    [{"frontal": False}, {"flaws": [Flaw.FAR]}, {"flaws": [Flaw.DARK]}, {"crop": GREY}],
    ids=["turned", "small", "dark", "grey"],
)
def test_a_sure_look_teaches_a_hard_one_of_its_track(camera, condition, sure_first):
    looks = [camera.look("ada", SURE), camera.look("ada", HARD, **condition)]
    hard = looks[1]
    camera.follow(*(replace(x, at_s=i) for i, x in enumerate(looks[:: 1 if sure_first else -1])))
    [lesson] = camera.lessons.release(math.inf)
    assert (lesson.person_id, lesson.taught_by, lesson.room) == ("ada", FACE, "hall")
    assert lesson.capture.embedding is hard.embedding


@pytest.mark.parametrize(
    "condition",
    [{}, {"flaws": [Flaw.CUT_OFF]}, {"flaws": [Flaw.FAR], "frontal": False}],
    ids=["clear", "cut off", "misaligned"],
)
def test_a_look_with_no_excuse_or_no_worth_is_not_learned(camera, condition):
    camera.follow(camera.look("ada", SURE), camera.look("ada", HARD, **condition))
    assert not camera.learned()


def test_a_sure_look_teaches_no_other_track(camera):
    camera.follow(camera.look("ada", SURE))
    camera.follow(camera.profile())
    assert not camera.learned()


@pytest.mark.parametrize("other", ["bea", "visitor"])
def test_a_track_that_changes_hands_teaches_nothing_more(camera, other):
    camera.follow(camera.look("ada", SURE), camera.profile(other), camera.profile(other))
    assert not camera.learned()


def test_a_look_alike_seen_clearly_ends_the_teaching(camera):
    camera.world.resemble("sister", "ada", 0.75)
    sure, clear = camera.look("ada", SURE), camera.look("sister", 0.4)
    camera.follow(sure, clear, camera.look("sister", 0.8, frontal=False))
    assert not camera.learned()


def test_a_barely_sure_look_does_not_teach(camera):
    barely = camera.look("ada", 0.645)
    assert camera.galleries.judge_looks([barely]).sure
    turned = replace(camera.profile(), embedding=camera.world.near(barely.embedding, 0.8))
    camera.follow(barely, turned)
    assert not camera.learned()


@pytest.mark.parametrize("doubt", [{"alive": False}, {"denied": "ada"}])
def test_a_portrait_or_a_rejected_face_teaches_nothing(camera, doubt):
    camera.follow(camera.look("ada", SURE), camera.profile(), **doubt)
    assert not camera.learned()


def test_learned_samples_vouch_for_no_further_ones(camera):
    learned = camera.world.references("changed", 20, [FACE], Origin.LEARNED)
    references = [*camera.galleries.references, *(replace(r, person_id="ada") for r in learned)]
    camera.galleries = fit(references)
    camera.follow(camera.look("changed", SURE), camera.profile("changed"))
    camera.follow(camera.look("ada", SURE), camera.profile("changed"))
    assert not camera.learned()


def test_lessons_wait_are_bounded_and_go_with_their_person(camera):
    camera.follow(camera.look("ada", SURE), *(camera.profile() for _ in range(30)))
    camera.follow(camera.look("bea", SURE), camera.profile("bea"))
    assert not camera.lessons.release(HOLD_S)
    camera.lessons.forget("bea")
    due = camera.lessons.release(camera.at_s + HOLD_S)
    assert [lesson.person_id for lesson in due] == ["ada"] * MAX_HELD
    assert not camera.learned()
