import numpy as np

from kinfolk.sensing.live.repeats import DEAD_AFTER_S, Repeats
from kinfolk.sensing.pixels import ArrayPixels


def first_dead_s(level, key_frame=lambda index: True):
    repeats = Repeats()
    for index in range(25 * 60):
        pixels = ArrayPixels(np.full((8, 8, 3), level(index), np.uint8))
        if repeats.is_dead(pixels, index / 25, key_frame(index)):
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
