"""A balanced one-against-rest RBF-SVM for each person, all evaluated with one kernel matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from kinfolk.arbiter.vectors import unit
from kinfolk.values import Vector

GAMMA = 0.5
PENALTY = 3.0
BACKGROUND = 48
"""Seeded random directions, which give a household of one something to be told from."""
MAX_EXAMPLES = 96
"""Of each kind. It keeps a refit linear in the number of people."""


@dataclass(frozen=True, eq=False)
class RbfSvms:
    support: Vector
    weights: NDArray[np.float32]
    """Support vectors × people."""
    intercepts: NDArray[np.float32]

    @classmethod
    def fit(
        cls, rows: Vector, sides: Sequence[tuple[NDArray[np.bool_], NDArray[np.bool_]]]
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
            machine = SVC(kernel="rbf", gamma=GAMMA, C=PENALTY, class_weight="balanced")
            machine.fit(pool[chosen], np.arange(len(chosen)) < len(own))
            weights[chosen[machine.support_], column] = machine.dual_coef_[0]
            intercepts[column] = machine.intercept_[0]
        used = weights.any(axis=1)
        return cls(pool[used], weights[used], intercepts)

    def decide(self, probes: Vector) -> NDArray[np.float32]:
        """Return the decision values, probes × people."""
        kernel = np.exp(2 * GAMMA * (probes @ self.support.T - 1))
        return np.asarray(kernel @ self.weights + self.intercepts, dtype=np.float32)
