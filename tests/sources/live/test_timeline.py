import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.sources.live.timeline import Timeline

TRUE_S = 5000 + np.arange(0, 600, 0.04)
JITTER_S = np.random.default_rng(0).exponential(0.03, len(TRUE_S))
SETTLED = TRUE_S > 5005


def stamps(stream_s, arrived_s):
    timeline = Timeline()
    in_order_s = np.maximum.accumulate(arrived_s)
    return np.array([timeline.stamp(*pair) for pair in zip(stream_s, in_order_s, strict=True)])


@pytest.mark.parametrize("drift", [-5e-4, 0, 5e-4])
def test_jitter_and_drift_stay_out_of_the_stamps(drift):
    error_s = stamps((TRUE_S - 5000) * (1 + drift), TRUE_S + JITTER_S) - TRUE_S
    assert np.abs(error_s[SETTLED]).max() < 0.015


def test_a_burst_after_a_short_hold_up_keeps_its_true_times():
    arrived_s = np.where((TRUE_S > 5100) & (TRUE_S < 5101.5), 5101.5, TRUE_S)
    assert np.abs(stamps(TRUE_S, arrived_s) - TRUE_S).max() < 1e-6


def test_time_spent_suspended_is_skipped_at_once():
    true_s = TRUE_S + 3600 * (TRUE_S > 5100)
    assert np.abs(stamps(TRUE_S, true_s) - true_s).max() < 1e-6


@pytest.mark.parametrize("jump_s", [-4000, -1, 1, 4000])
def test_a_jump_in_the_cameras_own_clock_changes_nothing(jump_s):
    assert np.abs(stamps(TRUE_S + jump_s * (TRUE_S > 5100), TRUE_S) - TRUE_S).max() < 1e-6


def test_lost_samples_are_made_up_for_within_seconds():
    kept = (TRUE_S < 5100) | (TRUE_S > 5100.5)
    error_s = stamps(TRUE_S[: kept.sum()], TRUE_S[kept]) - TRUE_S[kept]
    assert np.abs(error_s[TRUE_S[kept] > 5103]).max() < 1e-6


@given(st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(0, 10)), min_size=1))
def test_stamps_never_run_backwards_or_lie_in_the_future(events):
    stream_s, gaps_s = np.transpose(events)
    stamped_s = stamps(stream_s, np.cumsum(gaps_s))
    assert (np.diff(stamped_s) >= 0).all()
    assert (stamped_s <= np.cumsum(gaps_s) + 1e-6).all()
