import numpy as np
import pytest

from kinfolk.lab import degrade

RNG = np.random.default_rng(0)
SOUND = RNG.normal(0, 0.1, 16_000).astype(np.float32)
LANDMARKS = np.array([(40, 40), (80, 40), (60, 62), (45, 85), (75, 85)], np.float32)


def test_far_field_keeps_the_timing_and_adds_noise_at_ten_decibels():
    late_click = np.eye(1, 800, 500, np.float32)[0]
    heard = degrade.far_field(SOUND, late_click, RNG.normal(size=5000).astype(np.float32))
    assert np.corrcoef(heard, SOUND)[0, 1] ** 2 == pytest.approx(10 / 11, abs=0.01)


def test_narrow_band_keeps_only_the_telephone_band():
    kept = np.abs(np.fft.rfft(degrade.narrow_band(SOUND)) / np.fft.rfft(SOUND))
    assert np.median(kept[600:2500]) == pytest.approx(1, abs=0.02)
    assert np.median(kept[5000:]) < 0.02


@pytest.mark.parametrize(
    ("paint", "hidden"), [(degrade.cover_eyes, [0, 1]), (degrade.mask, [2, 3, 4])]
)
def test_each_cover_hides_its_own_features(paint, hidden):
    x, y = LANDMARKS.astype(int).T
    painted = paint(np.zeros((130, 120, 3), np.uint8), LANDMARKS)
    assert np.flatnonzero(painted[y, x].any(axis=1)).tolist() == hidden
