"""Finding screens, telling when they play, and forgetting them."""

import av
import cv2
import numpy as np
import pytest

from kinfolk.sensing.screens import quadrilaterals as quads
from kinfolk.sensing.screens.finder import FinderParameters, ScreenFinder
from kinfolk.values import Box
from tests.support.screens import (
    HEIGHT,
    TELEVISION,
    WIDTH,
    blank,
    filmed,
    pasted,
    programme,
    room,
    shot,
    switched_on,
    television,
    watch,
)

UPRIGHT = quads.of_region((0.1, 0.2, 0.17, 0.3))
DOOR = quads.of_region((0.2, 0.15, 0.28, 0.65))
ON_IT = Box(0.7 * WIDTH, 0.2 * HEIGHT, 30, 30)


def playing(at_s):
    return television(programme(at_s))


def off(_at_s):
    return television(blank())


def dissolving(at_s):
    number, share = int(at_s // 5), min(at_s % 5, 1)
    return television(share * shot(number) + (1 - share) * shot(max(number - 1, 0)))


def watched_by_somebody(at_s):
    return cv2.circle(playing(at_s), (round(0.7 * WIDTH), round(0.47 * HEIGHT)), 22, 70, -1)


def in_the_dark(at_s):
    picture = programme(at_s)
    return television(picture, wall=room() * (0.1 + picture.mean() / 600))


def takes(at_s):
    """A shape that jumps from one side of a picture to the other."""
    return cv2.circle(blank(0), (40 + 80 * int(at_s // 3 % 2), 60), 36, 1, -1)


def partly_out(at_s):
    return television(programme(at_s), quads.of_region((0.7, 0.12, 0.45, 0.4)))


def shifted(picture, across):
    return np.roll(picture, round(across * WIDTH), axis=1)


@pytest.fixture
def finder():
    """One that has found the television, in its first 8 s."""
    finder = ScreenFinder()
    assert watch(finder, playing, 0, 8)
    return finder


@pytest.mark.parametrize(
    ("scene", "corners", "within_s"),
    [
        (playing, TELEVISION, 7),
        (watched_by_somebody, TELEVISION, 7),
        (in_the_dark, TELEVISION, 7),
        (partly_out, quads.of_region((0.7, 0.12, 0.3, 0.4)), 7),
        (lambda t: pasted(room(), programme(t)), TELEVISION, 7),
        (lambda t: television(shot(1, t) if t > 2 else blank()), TELEVISION, 4),
        (lambda t: television(shot(1, t + t // 3) + 60 * takes(t)), TELEVISION, 8),
        (lambda t: television(shot(int(t // 5))), TELEVISION, 11),
        (dissolving, TELEVISION, 13),
        (lambda t: television(shot(int(t // 5)), UPRIGHT), UPRIGHT, 16),
    ],
    ids=["cuts", "hidden", "dark", "out", "bare", "on", "takes", "photos", "dissolves", "upright"],
)
def test_a_screen_is_found_whole(scene, corners, within_s):
    finder = ScreenFinder()
    watch(finder, scene, 0, within_s)
    (screen,) = finder.screens
    assert quads.likeness(screen.corners, corners) > 0.8


def test_a_photo_frame_that_changes_every_ten_minutes_is_found():
    finder = ScreenFinder()
    for number in 1, 2:
        watch(finder, lambda t: television(shot(int(t // 600))), 600 * number - 3, 600 * number + 3)
    assert len(finder.screens) == 1


def test_a_body_that_was_guessed_from_a_face_on_a_screen_does_not_hide_it():
    guessed = Box(0.6 * WIDTH, 0.1 * HEIGHT, 0.3 * WIDTH, 0.9 * HEIGHT)
    assert watch(ScreenFinder(), switched_on, 0, 4, people=[guessed])


def test_a_screen_grows_when_more_of_it_is_used():
    def narrow(at_s):
        bars = blank(110)
        bars[:, 25:135] = programme(at_s)[:, 25:135]
        return pasted(room(), bars)

    finder = ScreenFinder()
    watch(finder, narrow, 0, 8)
    (part,) = finder.screens
    watch(finder, lambda t: pasted(room(), programme(t)), 8, 17)
    (whole,) = finder.screens
    assert quads.share_on(TELEVISION, part.corners) < 0.75
    assert (whole.id, quads.share_on(TELEVISION, whole.corners) > 0.85) == (part.id, True)


def lamp(at_s):
    return room() * (0.3 + pasted(0 * room(), blank(1)) * (at_s // 2 % 3) / 3)


def curtain(at_s):
    x, y = np.meshgrid(np.arange(160), np.linspace(0, 1, 120))
    return television(130 + 50 * np.sin((x + 15 * y * np.sin(2 * at_s + x / 50)) / 6))


def whole(picture):
    return cv2.resize(picture, (WIDTH, HEIGHT))


NO_SCREENS = {
    "lights": lambda t: room() * (1, 0.1, 0.5)[int(t // 2) % 3],
    "lamp": lamp,
    "curtain": curtain,
    "door": lambda t: pasted(room(), shot(int(t // 2), t) if t // 2 % 2 else shot(0), DOOR),
    "doorway": lambda t: pasted(room(), shot(1, t) if t // 3 % 2 else blank(), DOOR),
    "visitors": lambda t: pasted(room(), shot(int(t // 2), t)) if t // 2 % 2 else room(),
    "takes": lambda t: pasted(room(), shot(1, t + t // 3) + 12 * (t // 3 % 2)),
    "hand-held": lambda t: shifted(room(), 0.1 * np.sin(t) + 0.05 * (t // 3)),
    "edited": lambda t: whole(programme(t)),
    "letterbox": lambda t: pasted(0 * room(), programme(t), quads.of_region((0, 0.2, 1, 0.6))),
    "windowbox": lambda t: pasted(0 * room(), programme(t), quads.of_region((0.2, 0.25, 0.6, 0.5))),
    "halves": lambda t: pasted(room(), programme(t), quads.of_region((0.5, 0, 0.5, 1))),
    "quarters": lambda t: pasted(room(), programme(t), quads.of_region((0.5, 0.5, 0.5, 0.5))),
}


@pytest.mark.parametrize("name", NO_SCREENS)
def test_other_changes_are_no_screen(name):
    assert watch(ScreenFinder(), NO_SCREENS[name], 0, 16, fps=4) is None


def test_what_lies_on_a_screen_is_covered_and_masked(finder):
    assert finder.covers(ON_IT)
    assert not finder.covers(Box(0.7 * WIDTH, 0.3 * HEIGHT, 30, 100))
    assert finder.mask(2, 2).tolist() == [[False, True], [False, False]]


def test_screens_are_the_same_object_while_nothing_changes(finder):
    screens, mask = finder.screens, finder.mask(6, 8)
    watch(finder, playing, 8, 20)
    assert finder.screens is screens
    assert finder.mask(6, 8) is mask


def test_another_size_and_jumps_in_time_keep_a_screen(finder):
    screens = finder.screens
    for from_s, size in (1000, (640, 480)), (3, (160, 120)), (20, (3, 2)), (30, (640, 480)):
        for at_s, grey in filmed(playing, from_s, from_s + 3):
            finder.see(at_s, cv2.resize(grey, size), [(0, 0, 0.001, 0.001)], [Box(-9, -9, 0, 0)])
    assert finder.screens == screens
    assert finder.covers(Box(2 * ON_IT.x, 2 * ON_IT.y, 60, 60))


def test_only_moving_pictures_are_playing(finder):
    watch(finder, playing, 8, 12)
    watch(finder, off, 12, 18, noise=6)
    watch(finder, dissolving, 18, 30)
    assert finder.was_playing(9, 11)
    assert not any(finder.was_playing(at_s, at_s + 1) for at_s in range(13, 30))


@pytest.mark.parametrize("height", [0.12, 0.7])
def test_somebody_who_moves_before_a_dark_screen_is_not_playing(finder, height):
    def scene(at_s):
        return cv2.circle(off(at_s), (round(ON_IT.x + 15 + 6 * np.sin(3 * at_s)), 63), 9, 180, -1)

    watch(finder, scene, 8, 16, people=[Box(ON_IT.x, ON_IT.y, 30, height * HEIGHT)])
    assert not finder.was_playing(11, 16)


def test_a_paused_picture_plays_on_for_a_few_seconds(finder):
    watch(finder, playing, 8, 11)
    watch(finder, lambda _: playing(11), 11, 22)
    assert finder.was_playing(13, 15)
    assert not finder.was_playing(18, 20)


def test_a_drawn_region_plays_too():
    finder = ScreenFinder()
    watch(finder, lambda t: television(shot(1, t)), 0, 5, ignore=[(0.55, 0.1, 0.4, 0.4)])
    assert not finder.screens
    assert finder.was_playing(1, 5)


@pytest.mark.parametrize(
    ("scene", "noise", "people"),
    [
        (lambda t: off(t) * 0.04 + 15, 12, []),
        (lambda t: 255 - off(t), 6, []),
        (lambda _: whole(shot(3)), 2, [Box(0, 0, WIDTH, HEIGHT)]),
    ],
    ids=["lights off", "night mode", "somebody at the lens"],
)
def test_a_screen_outlasts_what_is_no_move(finder, scene, noise, people):
    screens = finder.screens
    watch(finder, scene, 8, 200, noise=noise, people=people, fps=0.25)
    assert finder.screens == screens


def test_a_nudged_camera_forgets_its_screens(finder):
    watch(finder, lambda t: shifted(off(t), 0.05), 8, 22, fps=2)
    assert finder.screens == finder.memory.screens == finder.memory.landmarks == ()


def test_another_view_sets_the_screens_aside_before_they_are_forgotten(finder):
    screens = finder.screens
    watch(finder, lambda _: room(1), 8, 28, fps=2)
    assert finder.screens == ()
    watch(finder, off, 28, 30)
    assert finder.screens == screens
    watch(finder, lambda _: room(1), 30, 170, fps=0.5)
    assert finder.memory.screens == ()


def test_remembered_screens_hold_from_the_first_frame_and_only_in_their_view(finder):
    same, other = ScreenFinder(finder.memory), ScreenFinder(finder.memory)
    assert watch(same, off, 0, 1) == 0
    assert watch(other, lambda _: room(1), 0, 1) is None


def test_no_landmark_lies_on_a_person_or_a_screen():
    finder, person = ScreenFinder(), Box(0, 0, 0.3 * WIDTH, HEIGHT)
    watch(finder, playing, 0, 14, people=[person])
    (screen,), landmarks = finder.screens, finder.memory.landmarks
    assert 30 < len(landmarks) < 160
    assert not any(x < 0.3 or screen.holds(x, y) for x, y, _ in landmarks)


def test_a_screen_that_was_taken_away_is_forgotten_and_one_that_is_off_is_not(finder):
    watch(finder, off, 8, 700, fps=0.125)
    assert finder.screens
    watch(finder, lambda _: room(), 700, 1400, fps=0.125)
    assert not finder.memory.screens


def test_idle_hours_add_up_across_restarts(finder):
    parameters = FinderParameters(max_idle_h=2, still_check_every_s=300)
    for screens in 1, 0:
        finder = ScreenFinder(finder.memory, parameters=parameters)
        watch(finder, off, 0, 4500, fps=1 / 300)
        assert len(finder.screens) == screens


def test_a_dismissed_screen_is_not_found_again_until_that_is_taken_back(finder):
    screens, fresh = finder.screens, ScreenFinder(dismissed=finder.screens)
    assert watch(fresh, playing, 0, 10) is None
    finder.dismiss(screens)
    assert not finder.covers(ON_IT)
    finder.dismiss(())
    assert finder.screens == screens


def test_the_number_of_screens_is_bounded(finder):
    finder = ScreenFinder(finder.memory, parameters=FinderParameters(max_screens=1))
    laptop = quads.of_region((0.1, 0.55, 0.3, 0.3))
    watch(finder, lambda t: television(programme(t), laptop, off(t)), 0, 8)
    (screen,) = finder.screens
    assert screen.holds(0.25, 0.7)


def played(*files):
    finder, start_s = ScreenFinder(), 0
    for file in files:
        with av.open(str(file)) as recording:
            for frame in recording.decode(video=0):
                finder.see(start_s + frame.time, frame.to_ndarray(format="gray"), (), ())
        start_s += frame.time + 0.04
    return finder


@pytest.mark.slow
def test_a_home_video_is_on_a_screen_and_the_stranger_beside_it_is_not(data):
    finder = played(data / "cases/tv-then-stranger.mkv")
    (screen,) = finder.screens
    assert screen.region == pytest.approx((0.724, 0.083, 0.24, 0.325), abs=0.01)
    assert finder.was_playing(30, 38)


@pytest.mark.slow
@pytest.mark.parametrize(
    "pattern",
    ["homes/**/*.mp4", "meetings/*.mp4", "deepfaketimit/fc*/*.mp4", "sitcom/members/joey/*.mp4"],
)
def test_real_footage_has_no_screen(data, pattern):
    assert played(*sorted(data.glob(pattern))).memory.screens == ()
