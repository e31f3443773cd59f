from itertools import takewhile

import cv2
import numpy as np
import pytest

from kinfolk.lab.filming import Setting, Subject, film
from kinfolk.lab.media import open_path
from kinfolk.sensing.events import Frame
from kinfolk.sensing.vision.detection import find_all
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sensing.vision.tracker import Tracker
from tests.support import samples
from tests.support.scenes import Scene, read_scene
from tests.support.watching import watch


def alive(track):
    return track.alive


@pytest.fixture(scope="module")
def portrait():
    return cv2.resize(samples.picture("Ada"), (320, 240))


def relit(picture):
    slope = np.linspace(-1, 1, picture.shape[1])[:, None]
    gains = (0.7 + 0.2 * np.sin(i / 3) + 0.1 * slope * np.sin(i / 5) for i in range(75))
    return [(picture * gain).astype(np.uint8) for gain in gains]


def swayed(picture):
    moves = (np.array([[1, 0, 12 * np.sin(i / 6)], [0, 1, 6 * np.sin(i / 9)]]) for i in range(75))
    return [cv2.warpAffine(picture, move, picture.shape[1::-1]) for move in moves]


@pytest.mark.parametrize(
    ("frames", "sigma", "crf"),
    [(lambda p: [p] * 75, 8, 20), (lambda p: [p] * 75, 3, 33), (relit, 3, 23), (swayed, 2, 18)],
    ids=["noise", "compression", "light", "sway"],
)
def test_portrait_is_seen_but_never_alive(perception, portrait, tmp_path, frames, sigma, crf):
    filmed = Scene(frames(portrait)).noisy(sigma).write(tmp_path / "wall.mkv", crf)
    watched = watch(perception, read_scene(filmed).events())
    assert watched.tracks
    assert watched.first_s(alive) is None


def test_passer_by_does_not_bring_a_portrait_to_life(perception, portrait):
    frames = [portrait.copy() for _ in range(150)]
    for x, frame in zip(range(-80, 320, 8), frames[75:], strict=False):
        frame[:, max(x, 0) : max(x + 80, 0)] = 60
    watched = watch(perception, Scene(frames).noisy().events())
    assert watched.views[-1][1]
    assert watched.first_s(alive) is None


def subject(networks, pictures):
    face = find_all(pictures[0], networks.face_detector)[0].box
    return Subject([cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in pictures], face)


@pytest.mark.parametrize("setting", [Setting.HAND, Setting.PHONE, Setting.SHAKEN, Setting.CARRIED])
def test_picture_that_moves_is_seen_but_never_alive(perception, networks, portrait, setting):
    for seed in range(2):
        watched = watch(perception, film(subject(networks, [portrait]), setting, 2, seed))
        assert watched.tracks
        assert watched.first_s(alive) is None


@pytest.mark.parametrize("setting", [Setting.SHAKEN, Setting.CARRIED])
def test_person_who_moves_as_a_picture_might_is_alive(perception, networks, setting):
    person = subject(networks, read_scene(samples.video("Ada")).lasting(3).frames)
    assert watch(perception, film(person, setting, 3, 0)).first_s(alive) is not None


def test_moving_face_is_alive(perception):
    scene = read_scene(samples.video("Ada", talking=False)).lasting(2)
    assert watch(perception, scene.events()).first_s(alive) < 1


def follow(networks, path, start_s, seconds, rate):
    with open_path(path) as media:
        frames = (event for event in media.events() if isinstance(event, Frame))
        frames = list(takewhile(lambda frame: frame.at_s < start_s + seconds + 0.1, frames))
    tracker = Tracker(networks)
    for at_s in start_s + np.arange(round(seconds * rate) + 1) / rate:
        tracker.see(Frame(at_s, next(f for f in frames if f.at_s >= at_s - 1e-6).pixels), ())
    return tracker.faces


def test_large_face_that_talks_with_the_whole_head_is_alive_within_a_second(networks, data):
    """At 15 frames a second, it changes so much that no single comparison is clear."""
    faces = follow(networks, data / "sitcom/members/sheldon/1_2423.mp4", 0, 1, 15)
    assert faces[0].liveness.alive


def test_head_that_moves_fast_is_alive_within_a_second(networks, data):
    faces = follow(networks, data / "sitcom/members/leonard/1_11055.mp4", 0.7, 1, 10)
    assert faces[0].liveness.alive


@pytest.fixture(scope="module")
def lively():
    return read_scene(samples.video("Ada")).lasting(1.2).sized(320, 240).frames


def spoilt(picture):
    """Still the same person, but too poor a match to go on with their track."""
    return cv2.flip(cv2.GaussianBlur(picture, (0, 0), 4.2), 1)


def test_life_outlasts_a_broken_track_but_only_by_seconds(perception, lively):
    watched = watch(perception, Scene(lively + [spoilt(lively[0])] * 125).events())
    later = [track for track in watched.tracks if track.id != watched.tracks[0].id]
    assert later[0].alive
    assert not later[-1].alive


def test_portrait_takes_no_life_from_its_subject_who_stood_before_it(perception, lively):
    wall = [spoilt(lively[0])] * 50
    watched = watch(perception, Scene(wall + lively + lively[::-1] + wall).events())
    assert watched.first_s(alive) is not None
    assert {track.alive for track in watched.tracks if track.first_s >= 4.4} == {False}


def test_portrait_takes_no_life_from_somebody_else(perception, lively):
    wall = [cv2.resize(samples.picture("Ben"), (320, 240))] * 25
    watched = watch(perception, Scene(lively + wall).events())
    assert watched.first_s(alive) is not None
    assert {track.alive for track in watched.tracks if track.first_s >= 1.2} == {False}


def test_people_who_sit_still_are_all_alive_soon(perception, clip):
    speakers = ("s1", "s11", "s14", "s15", "s23", "s29", "s30", "s33", "s34")
    scenes = [clip(f"grid/{speaker}/").lasting(2) for speaker in speakers]
    waits_s = [watch(perception, Scene(scene.frames).events()).first_s(alive) for scene in scenes]
    assert None not in waits_s
    assert np.median(waits_s) <= 0.28 + 1e-9  # The docs' median for people who sit still.


def test_quiet_sitter_stays_alive_for_an_hour(perception, clip):
    """Constructed: the moments before somebody speaks, to and fro, with minutes of no movement."""
    quiet = clip("grid/s1/").lasting(0.8).sized(180, 144).frames
    swaying = (quiet + quiet[::-1]) * 2
    events = [
        Frame(600 * stint + at_s, ArrayPixels(picture))
        for stint in range(6)
        for at_s, picture in [
            *((i / 25, picture) for i, picture in enumerate(swaying)),
            *((at_s, quiet[0]) for at_s in np.arange(4, 600, 2.9)),
        ]
    ]
    views = watch(perception, events).views
    assert all(track.alive for at_s, (track,) in views if at_s > 1)
