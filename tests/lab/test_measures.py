import numpy as np
import pytest
from scipy.stats import norm

from kinfolk.lab.measures import equal_error_rate, recognition_at, roc

STRANGERS = norm.ppf(np.linspace(0.0001, 0.9999, 5000))


def test_two_bell_curves_give_the_textbook_figures():
    assert equal_error_rate(STRANGERS + 2, STRANGERS) == pytest.approx(norm.sf(1), abs=0.002)
    expected = norm.sf(norm.isf(0.01) - 2)
    assert recognition_at(STRANGERS + 2, STRANGERS) == pytest.approx(expected, abs=0.005)


def test_a_member_taken_for_another_is_never_recognised():
    members = [9, 9, 9, -np.inf]
    assert roc(members, STRANGERS).recognised.max() == recognition_at(members, STRANGERS) == 0.75


def test_a_tie_with_every_stranger_is_not_recognition():
    assert recognition_at([1, 1], [1, 1, 1]) == 0
