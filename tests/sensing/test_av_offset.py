import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.sensing.active_speaker.av_offset import LAGS_S, AvOffset


def pair_at(lag_s):
    return 12 * np.exp(-(((LAGS_S - lag_s) / 0.05) ** 2)) - 4.5


def taught(*lags_s):
    offset = AvOffset()
    for lag_s in lags_s:
        offset.learn(pair_at(lag_s))
    return offset


@given(st.floats(-0.4, 1.5))
def test_two_true_pairs_find_any_lag(lag_s):
    assert taught(lag_s, lag_s).offset_s == pytest.approx(lag_s, abs=0.04)


@given(st.lists(st.floats(-0.4, 1.5), max_size=4))
def test_no_belief_about_the_lag_favours_a_pair_that_has_no_evidence(lags_s):
    assert taught(*lags_s).weigh(np.zeros(len(LAGS_S))) <= 1e-9


def test_known_lag_helps_pairs_at_that_lag_and_hinders_others():
    known, unknown = taught(0.1, 0.1), AvOffset()
    assert known.weigh(pair_at(0.1)) > unknown.weigh(pair_at(0.1))
    assert known.weigh(pair_at(-0.2)) < unknown.weigh(pair_at(-0.2))


def test_saved_offset_comes_back_and_is_replaced_when_stale():
    offset = AvOffset(taught(*[0.2] * 100).saved())
    assert offset.offset_s == pytest.approx(0.2, abs=0.02)
    for _ in range(2):
        offset.learn(pair_at(1.2))
    assert offset.offset_s == pytest.approx(1.2, abs=0.02)


def test_offset_that_keeps_being_confirmed_is_checked_less_often_but_never_left_alone():
    def spared(offset):
        return next(n for n in range(100) if offset.wants_evidence())

    assert 0 < spared(taught(*[0.2] * 3)) < spared(taught(*[0.2] * 30)) <= 16
    assert spared(taught(*[0.2] * 30, 1.2)) == 0


def test_reconnection_makes_it_unknown_and_eager():
    offset = taught(0.2, 0.2, 0.2)
    assert not offset.wants_evidence()
    offset.doubt()
    assert offset.offset_s is None
    assert offset.wants_evidence()


@pytest.mark.parametrize("saved", [[], [0.1], [float("nan")] * len(LAGS_S), [0] * len(LAGS_S)])
def test_unusable_saved_offset_is_unknown(saved):
    assert AvOffset(saved).offset_s is None
