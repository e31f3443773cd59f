import numpy as np
import pytest

from kinfolk.sensing.skim import Skim


def taken(times_s, skims=True):
    skim = Skim()
    return [at_s for at_s in times_s if skim.takes(at_s, skims)]


@pytest.mark.parametrize(("rate", "kept"), [(30, 7.5), (25, 8.3), (15, 7.5), (12, 12), (5, 5)])
def test_skimming_leaves_enough_frames_for_lips_and_does_nothing_twice(rate, kept):
    times_s = (np.arange(100 * rate) / rate).tolist()
    assert len(taken(times_s)) / 100 == pytest.approx(kept, abs=0.1)
    assert taken(taken(times_s)) == taken(times_s)
    assert taken(times_s, skims=False) == times_s


def test_frames_go_on_after_the_clock_has_jumped_back():
    times_s = (np.arange(250) / 25).tolist()
    assert taken(times_s * 2) == taken(times_s) * 2
