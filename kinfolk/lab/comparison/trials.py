"""A method's scores in some households, and how far its figures could move with other people."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.linear_model import LogisticRegression

from kinfolk.lab.comparison.splits import Household
from kinfolk.lab.measures import recognition_at
from kinfolk.lab.methods.interface import Array, Trainer

_REDRAWS = 400


@dataclass(frozen=True, eq=False)
class Trials:
    scores: Array
    """Trials × members."""
    truth: Array
    """The member's position in the household, or -1 for a stranger."""
    people: Array
    """Who was tried, by a number that holds in every household."""

    @classmethod
    def run(
        cls, train: Trainer, households: Sequence[Household], condition: str, strangers: bool = True
    ) -> "Trials":
        everyone = [*households[0].members, *households[0].strangers]
        rows = []
        for household in households:
            score, members = train(household.enrolled), household.members
            for subject in everyone if strangers else members:
                whose = (
                    members.index(subject) if subject in members else -1,
                    everyone.index(subject),
                )
                rows += [(score(probe), *whose) for probe in subject.probes[condition]]
        return cls(*map(np.array, zip(*rows, strict=True)))

    def best_scores(self) -> tuple[Array, Array]:
        """Return the members' and the strangers'. A wrong name, or a tie, scores minus infinity."""
        best, member = self.scores.max(axis=1), self.truth >= 0
        leaders = self.scores == best[:, None]
        right = leaders[np.arange(len(best)), self.truth] & (leaders.sum(axis=1) == 1)
        return np.where(right, best, -np.inf)[member], best[~member]

    @property
    def accuracy(self) -> float:
        return float(np.isfinite(self.best_scores()[0]).mean())

    def redrawn(self) -> Array:
        """Return recognition at 1% with the people drawn again, many times (a bootstrap).

        One person's trials are alike, and recur in many households, so people are drawn whole.
        The draws are the same for any method in the same households.
        """
        (members, strangers), member = self.best_scores(), self.truth >= 0
        count = self.people.max() + 1
        draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, _REDRAWS)
        return np.array(
            [
                recognition_at(members.repeat(times[member]), strangers.repeat(times[~member]))
                for times in draws[:, self.people]
                if times[member].any() and times[~member].any()
            ]
        )

    def confidence(self, scores: Array) -> Array:
        """Return the chance that each score is a member's own, going by these trials."""
        return np.asarray(self._logistic.predict_proba(scores[:, None])[:, 1])

    @cached_property
    def _logistic(self) -> LogisticRegression:
        own = np.arange(self.scores.shape[1]) == self.truth[:, None]
        logistic = LogisticRegression(C=10 / self.scores.var(), class_weight="balanced")
        return logistic.fit(self.scores.reshape(-1, 1), own.ravel())


def likely_range(redrawn: Array) -> tuple[float, float]:
    """Return the middle 95%."""
    low, high = np.quantile(redrawn, [0.025, 0.975]).round(4).tolist()
    return low, high
