"""People followed through the whole pipeline, with the real networks."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.lab.media import open_path
from kinfolk.pipeline.pipeline import Pipeline, PipelineParameters
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.bodies.heads import FaceInView
from kinfolk.sensing.bodies.parameters import BodyParameters
from kinfolk.sensing.bodies.tracker import BodyTracker
from kinfolk.sensing.events import Frame, Tick
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.face_quality import look_at
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.settings import Room, Settings
from kinfolk.values import Box, Reference
from kinfolk.words import Modality, Origin
from tests.support import samples
from tests.support.scenes import read_scene
from tests.support.watching import counted

FPS = 10
RNG = np.random.default_rng(0)
WALL = cv2.GaussianBlur(
    cv2.resize(RNG.integers(90, 190, (9, 12, 3), np.uint8), (480, 360), interpolation=0), (0, 0), 1
)
COAT = cv2.resize(RNG.integers(20, 90, (14, 6, 3), np.uint8), (100, 200), interpolation=0)
HAIR = cv2.resize(RNG.integers(10, 60, (2, 12, 3), np.uint8), (80, 100), interpolation=0)
PET = cv2.resize(RNG.integers(0, 255, (3, 6, 3), np.uint8), (70, 40), interpolation=0)


@cache
def faces():
    frames = read_scene(samples.video("Ada")).frames[::2]
    return [cv2.resize(frame[20:340, 112:368], (80, 100), interpolation=3) for frame in frames]


def pasted(*parts):
    canvas = np.pad(WALL, ((0, 0), (200, 200), (0, 0)))
    for picture, x, y in parts:
        canvas[y : y + len(picture), 200 + round(x) :][:, : picture.shape[1]] = picture
    return np.ascontiguousarray(canvas[:, 200:-200])


def ada(x, head=HAIR):
    return (COAT, x, 160), (head, x + 10, 60)


class Watch:
    def __init__(self, networks, galleries, leave_after_s=3):
        parameters = PipelineParameters.of(
            Settings(), Room(name="hall", leave_after_s=leave_after_s)
        )
        perception = Perception(networks, "hall", AvOffset())
        self.pipeline = Pipeline(perception, Arbiter(galleries), {"ada": "Ada"}, None, parameters)
        self.at_s, self.told, self.times_s = 0, [], []

    def play(self, pictures, frame_s=1 / FPS):
        for picture in pictures:
            self.step(Frame(self.at_s, ArrayPixels(picture)))
            self.at_s += frame_s
        return self.told

    def step(self, event):
        for move in self.pipeline.step(event).moves:
            self.told.append(str(move.topic))
            self.times_s.append(event.at_s)

    def hold(self, picture, seconds, frame_s=1 / FPS):
        return self.play([picture] * round(seconds / frame_s), frame_s)

    def walk(self, from_x, to_x):
        return self.play(
            pasted(*ada(x)) for x in np.arange(from_x, to_x, np.sign(to_x - from_x) * 12)
        )


@pytest.fixture(scope="module")
def galleries(networks):
    photos = (cv2.imread(str(path)) for path in sorted(samples.enrollment("Ada").glob("*.jpg")))
    looks = [look_at(photo, networks)[0].embedding[None] for photo in photos]
    own = [Reference(i, "ada", Modality.FACE, Origin.ENROLLED, x) for i, x in enumerate(looks)]
    return Galleries.fit(own, (), networks.calibrations)


@pytest.fixture
def watch(networks, galleries):
    """The person detector takes a drawn coat for nobody, so faces and movement have to do."""
    return Watch(replace(networks, person_detector=None), galleries)


@pytest.fixture
def turned_away(watch):
    """Ada has walked in, shown her face, and turned her back."""
    watch.hold(WALL, 3)
    watch.walk(-100, 200)
    watch.play(pasted(*ada(200, face)) for face in faces()[:20])
    assert watch.hold(pasted(*ada(200)), 2) == HERE
    return watch


HERE = ["occupied", "arrived"]
GONE = [*HERE, "left", "vacated"]


def test_somebody_who_keeps_still_for_half_an_hour_stays_until_they_walk_out(turned_away):
    assert turned_away.hold(pasted(*ada(200)), 1800, frame_s=2.5) == HERE
    assert turned_away.pipeline.presence.present[0].held_by == "body"
    assert turned_away.walk(200, 60) == turned_away.walk(60, 490) == HERE
    assert turned_away.hold(WALL, 6) == GONE


def test_neither_the_dark_nor_a_pet_nor_a_gap_in_the_frames_ends_a_stay(turned_away):
    standing = pasted(*ada(200))
    turned_away.hold(standing // 30, 6)
    turned_away.hold(standing // 2, 6)
    turned_away.hold(standing, 1)
    turned_away.play(pasted(*ada(200), (PET, x, 315)) for x in range(-70, 490, 14))
    assert turned_away.hold(standing, 6) == HERE
    turned_away.at_s += 5
    turned_away.step(Tick(turned_away.at_s))
    turned_away.hold(standing, 1)
    assert [entry.person for entry in turned_away.pipeline.presence.present] == ["Ada"]


def test_somebody_who_left_in_the_dark_is_gone_when_the_light_returns(turned_away):
    assert turned_away.hold(WALL // 30, 6) == HERE
    assert turned_away.hold(WALL, 6) == GONE


def test_a_cut_to_another_view_ends_a_stay(turned_away):
    assert (
        turned_away.hold(np.ascontiguousarray(WALL[::-1, 20:][:, ::-1].repeat(2, 1)[:, :480]), 6)
        == GONE
    )


def test_a_cut_to_another_view_ends_a_body_though_its_faces_track_outlasts_the_cut():
    other = np.random.default_rng(1).integers(60, 200, (31, 41, 3), np.uint8)
    before, after = pasted(*ada(200)), cv2.resize(other, (480, 360))
    face = FaceInView(1, Box(220, 80, 60, 70), 0, alive=True, on_screen=False, is_in_front=False)
    tracker = BodyTracker(None, before[..., 0].copy(), 0, BodyParameters())
    hidden, counts = np.zeros(tracker.grid, np.uint8), []
    shots = [(before, [face])] * 30 + [(after, [face])] * 4 + [(after, [])] * 30
    for index, (picture, in_view) in enumerate(shots):
        tracker.see(index / FPS, picture[..., 0].copy(), picture.copy, in_view, hidden)
        counts.append(len(tracker.bodies()))
    assert (counts[29], counts[-1]) == (1, 0)


def test_a_nudged_camera_neither_ends_a_stay_nor_makes_it_last(turned_away):
    assert turned_away.hold(np.roll(pasted(*ada(200)), 9, axis=1), 6) == HERE
    turned_away.play(np.roll(pasted(*ada(x)), 9, axis=1) for x in range(200, 470, 12))
    assert turned_away.hold(np.roll(WALL, 9, axis=1), 6) == GONE


def test_somebody_who_was_there_from_the_first_frame_leaves_too(watch):
    watch.play(pasted(*ada(200, face)) for face in faces()[:30])
    assert watch.hold(pasted(*ada(200)), 25, frame_s=0.5) == HERE
    watch.walk(200, 490)
    assert watch.hold(WALL, 6) == GONE


def test_whoever_comes_in_as_a_member_goes_out_does_not_get_her_name(turned_away):
    turned_away.walk(200, -90)
    turned_away.walk(-90, 200)
    turned_away.hold(pasted(*ada(200)), 5)
    assert turned_away.pipeline.presence.present == ()


def test_light_and_a_pet_bring_nobody_to_a_room_with_a_member_s_portrait(watch):
    portrait = faces()[0], 200, 40
    for level in (1, 0.5, 0.02, 1.3, 1):
        watch.hold(cv2.convertScaleAbs(pasted(portrait), alpha=level), 2)
    assert watch.play(pasted(portrait, (PET, x, 315)) for x in range(-70, 490, 14)) == []


def test_a_portrait_gives_no_name_to_somebody_who_walks_past_it(watch):
    portrait = faces()[0], 210, 40
    watch.hold(pasted(portrait), 4)
    watch.play(pasted(portrait, *ada(x)) for x in range(-100, 490, 12))
    assert watch.hold(pasted(portrait), 6) == ["occupied", "vacated"]


def test_a_face_that_walked_in_counts_however_still_it_keeps(watch):
    watch.hold(WALL, 3)
    watch.walk(-100, 200)
    assert watch.hold(pasted(*ada(200, faces()[0])), 2) == HERE


def test_a_still_empty_room_never_runs_the_person_detector(networks, galleries):
    calls, counting = counted(networks)
    watch = Watch(counting, galleries)
    watch.play(cv2.add(WALL, RNG.integers(0, 6, WALL.shape, np.uint8)) for _ in range(50))
    assert calls["person"] == 0
    watch.walk(-100, 200)
    assert calls["person"] > 0


@pytest.mark.parametrize("has_detector", [True, False])
def test_each_real_visit_with_a_turned_back_is_one_span_and_no_stranger(
    data, networks, galleries, has_detector
):
    watch = Watch(
        networks if has_detector else replace(networks, person_detector=None), galleries, 1
    )
    with open_path(data / "homes/one-by-one.mp4") as recording:
        for event in recording.events():
            watch.step(event)
    watch.step(Tick(73))
    assert watch.told == ["occupied", "vacated"] * 3
    late_s = np.subtract(watch.times_s, (5.8, 19.5, 22.5, 44.5, 50, 69.5))
    assert (late_s >= 0).all()
    assert (late_s <= (2, 4) * 3).all()
