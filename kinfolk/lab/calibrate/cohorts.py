"""Cohorts: the voices that need more evidence than others, and how much more."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinfolk.calibration import Calibration, Cohort
from kinfolk.lab.calibrate.trials import Trial, draw_trials
from kinfolk.lab.corpus.subjects import Subject

HOUSEHOLDS = 720
"""A few pairs of people are much alike, and few households would meet them by luck."""
_DOUBTS = [tenths / 10 for tenths in range(41)]


def with_cohort(
    calibration: Calibration,
    corpora: Sequence[Sequence[Subject]],
    usual: Sequence[Subject],
    strangers_named: float,
) -> Calibration:
    """Add the cohort of these corpora, with the least doubt that keeps their strangers out."""
    own, others = (
        np.mean([t.embedding for s in subjects for t in s.enrolled], axis=0, dtype=float)
        for subjects in ([s for corpus in corpora for s in corpus], usual)
    )
    direction = own - others
    cohort = Cohort(tuple(direction.round(4).tolist()), round(direction @ (own + others) / 2, 4))

    def doubting(doubt: float) -> Calibration:
        return replace(calibration, cohorts=(*calibration.cohorts, replace(cohort, doubt=doubt)))

    needed = 0
    for subjects in corpora:
        trials = [t.longest_strangers() for t in draw_trials(subjects, doubting(0), HOUSEHOLDS)]
        full = max(len(trial.gallery.people) for trial in trials)
        trials = [t for t in trials if len(t.gallery.people) == full and len(t.owners)]

        def is_enough(doubt: float, trials: Sequence[Trial] = trials) -> bool:
            named = [bool(v.person_id) for t in trials for v in t.verdicts(doubting(doubt))]
            return sum(named) <= strangers_named * len(named)

        needed = bisect_left(_DOUBTS, True, needed, len(_DOUBTS) - 1, key=is_enough)
    return doubting(_DOUBTS[needed])
