"""A balanced one-against-rest RBF-SVM for each person, all evaluated with one kernel matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kinfolk.arbiter.vectors import unit
from kinfolk.values import Vector

GAMMA = 0.5
PENALTY = 3.0
BACKGROUND = 48
"""Seeded random directions, which give a household of one something to be told from."""
MAX_EXAMPLES = 96
"""Of each kind. It keeps a refit linear in the number of people."""
_TOLERANCE = 2e-3
"""Of a margin. LIBSVM stops within half of this, and the rest is for rounding."""

Solution: TypeAlias = NDArray[np.float32]
"""The dual coefficient of each example, and last the intercept. It holds no embedding."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """One person's examples."""

    examples: Vector
    own: int
    """The first so many are the person."""

    @property
    def is_own(self) -> NDArray[np.bool_]:
        return np.arange(len(self.examples)) < self.own

    @property
    def class_weights(self) -> NDArray[np.float64]:
        """Of the others and of the person, so that both sides weigh the same."""
        return len(self.examples) / (2 * np.bincount(self.is_own))

    def solution(self, support: NDArray[Any], coefficients: Vector, intercept: float) -> Solution:
        solution = np.zeros(len(self.examples) + 1, np.float32)
        solution[support], solution[-1] = coefficients, intercept
        return solution

    def is_solved_by(self, solution: Solution) -> bool:
        """Check the Karush-Kuhn-Tucker conditions, which only this set's own machine meets."""
        if len(solution) != len(self.examples) + 1 or not np.isfinite(solution).all():
            return False
        weights, signs = solution[:-1], np.where(self.is_own, 1, -1)
        used = weights != 0
        decisions = _kernel(self.examples, self.examples[used]) @ weights[used] + solution[-1]
        beyond = signs * decisions - 1
        shares = signs * weights / (PENALTY * self.class_weights[self.is_own.astype(int)])
        return bool(
            abs(weights.sum()) < _TOLERANCE
            and ((shares >= 0) & (shares < 1 + 1e-6)).all()
            and (beyond[used] < _TOLERANCE).all()
            and (beyond[shares < 1 - 1e-6] > -_TOLERANCE).all()
        )


Solver: TypeAlias = Callable[[TrainingSet], Solution]


def solve(training: TrainingSet) -> Solution:
    """Fit in this process. The first call takes a second and 100 MB, to import scikit-learn."""
    from sklearn.svm import SVC

    machine = SVC(kernel="rbf", gamma=GAMMA, C=PENALTY, class_weight="balanced")
    machine.fit(training.examples, training.is_own)
    return training.solution(machine.support_, machine.dual_coef_[0], machine.intercept_[0])


@dataclass(frozen=True, eq=False)
class RbfSvms:
    support: Vector
    weights: NDArray[np.float32]
    """Support vectors × people."""
    intercepts: NDArray[np.float32]

    @classmethod
    def fit(
        cls,
        rows: Vector,
        sides: Sequence[tuple[NDArray[np.bool_], NDArray[np.bool_]]],
        solver: Solver,
    ) -> "RbfSvms":
        """Fit a machine for each pair of masks: the rows that are the person, and those not."""
        background = unit(np.random.default_rng(0).normal(size=(BACKGROUND, rows.shape[1])))
        pool = np.vstack([rows, background])
        weights = np.zeros((len(pool), len(sides)), np.float32)
        intercepts = np.zeros(len(sides), np.float32)
        for column, (is_own, is_other) in enumerate(sides):
            own, others = np.flatnonzero(is_own), np.flatnonzero(is_other)
            if len(own) > MAX_EXAMPLES:
                own = np.random.default_rng(0).choice(own, MAX_EXAMPLES, replace=False)
            nearest = others[np.argsort(-(rows @ rows[own].mean(axis=0))[others])[:MAX_EXAMPLES]]
            chosen = np.concatenate([own, nearest, np.arange(len(rows), len(pool))])
            solution = solver(TrainingSet(pool[chosen], len(own)))
            weights[chosen, column], intercepts[column] = solution[:-1], solution[-1]
        used = weights.any(axis=1)
        return cls(pool[used], weights[used], intercepts)

    def decide(self, probes: Vector) -> NDArray[np.float32]:
        """Return the decision values, probes × people."""
        decisions = _kernel(probes, self.support) @ self.weights + self.intercepts
        return np.asarray(decisions, dtype=np.float32)


def _kernel(rows: Vector, columns: Vector) -> NDArray[np.float32]:
    """For unit vectors."""
    return np.asarray(np.exp(2 * GAMMA * (rows @ columns.T - 1)))
