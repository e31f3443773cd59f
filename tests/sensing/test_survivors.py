import numpy as np

from kinfolk.sensing.screens.survivors import Survivors
from kinfolk.values import Box

SCREEN, FACE = Box(100, 50, 200, 120), Box(180, 80, 40, 50)


def shown(survivors, levels_and_ids):
    for step, (level, id) in enumerate(levels_and_ids):
        grey = np.full((360, 480), 120, np.uint8)
        grey[50:170, 100:300] = level
        survivors.see(step / 4, grey, [SCREEN], {id: FACE})
    return lambda id, is_playing=True: survivors.is_in_front(id, step / 4, is_playing)


def test_only_a_face_that_outlasts_a_cut_is_in_front_of_a_playing_screen():
    assert shown(Survivors(), [(90, 1)] * 3 + [(200, 1)] * 4)(1)
    assert not shown(Survivors(), [(90, 1)] * 3 + [(200, 2)] * 4)(2)
    assert not shown(Survivors(), [(90, 1)] * 7)(1)


def test_a_screen_is_off_only_if_it_is_both_dark_and_still():
    assert shown(Survivors(), [(10, 1)] * 2)(1, is_playing=False)
    assert not shown(Survivors(), [(10, 1)] * 2)(1, is_playing=True)
    assert not shown(Survivors(), [(90, 1)] * 2)(1, is_playing=False)
