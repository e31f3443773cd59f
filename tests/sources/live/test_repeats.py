from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from kinfolk.sensing.vision.pixels import ArrayPixels, VideoPixels
from kinfolk.sources.live.repeats import DEAD_AFTER_S, Repeats
from tests.support import samples

FPS = 5


def first_dead_s(level, key_frame=lambda index: True):
    repeats = Repeats()
    for index in range(25 * 60):
        pixels = ArrayPixels(np.full((8, 8, 3), level(index), np.uint8))
        if repeats.is_dead(pixels, index / 25, key_frame(index), not key_frame(index - 1)):
            return index / 25
    return None


def test_one_picture_over_and_over_is_a_dead_camera():
    assert first_dead_s(lambda index: 100) == DEAD_AFTER_S


def test_a_still_room_whose_noise_shows_only_in_rare_key_frames_is_alive():
    assert first_dead_s(lambda index: 100 + index // 500, lambda index: index % 500 == 0) is None


def test_a_clip_that_loops_every_second_is_alive():
    assert first_dead_s(lambda index: 100 + index % 25) is None


def test_an_unlit_room_is_alive():
    assert first_dead_s(lambda index: 16) is None


def with_clock(pictures, baseline_px):
    for index, picture in enumerate(pictures):
        text = f"12:00:{index // FPS:02}"
        yield cv2.putText(picture.copy(), text, (10, baseline_px), 0, 0.6, (255, 255, 255), 2)


def through(codec, pictures):
    """Yield the frames as Kinfolk gets them from a camera with a key frame every 2 s."""
    encoder, decoder = av.CodecContext.create(codec, "w"), None
    encoder.time_base, encoder.gop_size, encoder.thread_count = Fraction(1, FPS), 2 * FPS, 1
    encoder.pix_fmt = "yuvj420p"
    if codec == "libx264":
        encoder.options = {"preset": "veryfast", "tune": "zerolatency", "qp": "28"}
    else:
        encoder.qmin = encoder.qmax = 5
    for index, picture in enumerate(pictures):
        if not decoder:
            encoder.height, encoder.width = picture.shape[:2]
            decoder = av.CodecContext.create(codec.replace("libx", "h"), "r")
        frame = av.VideoFrame.from_ndarray(picture, "bgr24").reformat(format="yuvj420p")
        frame.pts = index
        for packet in encoder.encode(frame):
            yield from decoder.decode(packet)


def dead_times_s(codec, pictures):
    repeats = Repeats()
    return [
        index / FPS
        for index, frame in enumerate(through(codec, pictures))
        if repeats.is_dead(VideoPixels(frame), index / FPS, frame.key_frame, codec != "mjpeg")
    ]


def filmed(picture, noise, seconds):
    """A scene in which nothing moves, through a sensor with that deviation."""
    rng = np.random.default_rng(0)
    grains = rng.normal(0.5, noise, (7, *picture.shape[:2], 1))
    takes = [(picture + grain).clip(0, 255).astype(np.uint8) for grain in grains]
    return [takes[index % len(takes)] for index in range(seconds * FPS)]


@pytest.mark.parametrize("codec", ["mjpeg", "libx264"])
@pytest.mark.parametrize("baseline_px", [24, 350])
def test_a_ticking_clock_does_not_keep_a_frozen_camera_alive(codec, baseline_px):
    frozen, thawed = filmed(samples.picture("Ada"), 0, 30), filmed(samples.picture("Ada", 1), 1, 2)
    dead_s = dead_times_s(codec, with_clock(frozen + thawed, baseline_px))
    assert dead_s[-25:] == [index / FPS for index in range(25 * FPS, 30 * FPS)]


@pytest.mark.parametrize("codec", ["mjpeg", "libx264"])
def test_a_person_who_sits_quite_still_under_a_clock_is_alive(codec):
    assert not dead_times_s(codec, with_clock(filmed(samples.picture("Ada"), 0.5, 30), 24))


def test_a_bare_wall_under_a_clock_is_alive():
    wall = np.full((240, 320, 3), 150, np.uint8)
    assert not dead_times_s("mjpeg", with_clock([wall] * 15 * FPS, 24))


@pytest.mark.slow
@pytest.mark.parametrize("codec", ["mjpeg", "libx264"])
def test_no_real_home_is_taken_for_a_frozen_picture(codec, data):
    for path in sorted((data / "homes").rglob("*.mp4")):
        with av.open(str(path)) as video:
            pictures = (f.to_ndarray(width=640, height=360, format="bgr24") for f in video.decode())
            assert not dead_times_s(codec, with_clock(pictures, 24)), path.name
