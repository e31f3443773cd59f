import numpy as np
import pytest

from kinfolk.sources.live.children.pace import Attention, Pace


def admitted(times_s, resting=False):
    pace = Pace()
    return sum(
        pace.admits(at_s, Attention.REST if resting else Attention.WATCH) for at_s in times_s
    )


@pytest.mark.parametrize(
    ("rate", "resting", "kept"),
    [(30, False, 30), (120, False, 35), (25, True, 8.3), (30, True, 7.5), (5, True, 5)],
)
def test_no_more_frames_a_second_are_handed_over_than_are_of_use(rate, resting, kept):
    assert admitted(np.arange(100 * rate) / rate, resting) / 100 == pytest.approx(kept, abs=0.1)


def test_frames_that_come_in_pairs_or_after_a_jump_back_are_kept():
    times_s = np.repeat(np.arange(50) * 0.08, 2)
    assert admitted([*times_s, *times_s]) == 200
