"""Tunes each method on some people, and measures it on the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE

from kinfolk.embeddings.interface import Model, Networks
from kinfolk.errors import UnavailableError
from kinfolk.lab.comparison.results import Figures, MethodResult
from kinfolk.lab.comparison.splits import CLEAN, CONDITIONS, Household, Split
from kinfolk.lab.measures import equal_error_rate, recognition_at, roc
from kinfolk.lab.methods.defaults import embedder, model_of
from kinfolk.lab.methods.interface import Array, Enrolled, Method, Scorer, Trainer, Tuned
from kinfolk.lab.methods.remembering import cpu_s, remembered
from kinfolk.values import Clip
from kinfolk.words import Modality

GROWTH_PEOPLE = (2, 5, 10, 20)
_MAP_PEOPLE = 10


@dataclass(frozen=True, eq=False)
class Trials:
    """Scores as trials × members."""

    members: Array
    truth: Array
    strangers: Array

    @classmethod
    def run(
        cls, train: Trainer, households: Sequence[Household], condition: str, strangers: bool = True
    ) -> "Trials":
        own, truth, others = [], [], []
        for household in households:
            score = train(household.enrolled)
            for position, member in enumerate(household.members):
                own += [score(probe) for probe in member.probes[condition]]
                truth += [position] * len(member.probes[condition])
            for stranger in household.strangers if strangers else ():
                others += [score(probe) for probe in stranger.probes[condition]]
        size = len(households[0].members)
        return cls(np.reshape(own, (-1, size)), np.array(truth), np.reshape(others, (-1, size)))

    def best_scores(self) -> tuple[Array, Array]:
        """Return the members' and the strangers'. A wrong name, or a tie, scores minus infinity."""
        best = self.members.max(axis=1)
        leaders = self.members == best[:, None]
        right = leaders[np.arange(len(best)), self.truth] & (leaders.sum(axis=1) == 1)
        return np.where(right, best, -np.inf), self.strangers.max(axis=1)

    @property
    def accuracy(self) -> float:
        return float(np.isfinite(self.best_scores()[0]).mean())

    def confidence(self, scores: Array) -> Array:
        """Return the chance that each score is a member's own, going by these trials."""
        return np.asarray(self._logistic.predict_proba(scores[:, None])[:, 1])

    @cached_property
    def _logistic(self) -> LogisticRegression:
        own = np.arange(self.members.shape[1]) == self.truth[:, None]
        scores = np.append(self.members, self.strangers)[:, None]
        truth = np.append(own, np.zeros_like(self.strangers, bool))
        return LogisticRegression(C=10 / scores.var(), class_weight="balanced").fit(scores, truth)


class Contest:
    def __init__(self, split: Split, networks: Networks, speakernet: Model[Clip] | None) -> None:
        self._split, self.networks, self.speakernet = split, networks, speakernet
        self._tuned: dict[Method, Tuned] = {}

    def tuned(self, method: Method) -> Tuned:
        """Choose the setting that best names members and refuses strangers, in clean trials."""
        if method not in self._tuned:
            households = self._split.tuning.households()
            candidates = ((key, _sparing(train)) for key, train in method.candidates(self).items())
            tried = (
                (key, train, Trials.run(train, households, CLEAN)) for key, train in candidates
            )
            setting, train, trials = max(
                tried, key=lambda t: t[2].accuracy - equal_error_rate(*t[2].best_scores())
            )
            self._tuned[method] = Tuned(setting, train, trials.accuracy, trials.confidence)
        return self._tuned[method]

    def measure(self, method: Method) -> MethodResult:
        result = MethodResult(method.name, method.family, method.modalities, method.published)
        if missing := set(method.modalities) - set(self._split.modalities):
            return replace(result, skipped=f"This corpus has no {missing.pop()}s to measure.")
        try:
            tuned = self.tuned(method)
        except UnavailableError as error:
            return replace(result, skipped=str(error))
        households = self._split.testing.households()
        began_s = cpu_s()
        scorers = {h.enrolled: tuned.train(h.enrolled) for h in households}
        training_s = (cpu_s() - began_s) / len(households)
        conditions = {c: self._figures(tuned.train, scorers, c) for c in CONDITIONS}
        return replace(result, setting=tuned.setting, training_s=training_s, conditions=conditions)

    def maps(self) -> dict[str, list[tuple[float, float, int]]]:
        """Lay out the clean trials of a few test people, for each network."""
        models = {
            f"Kinfolk's {m}s": (m, model_of(self.networks, m)) for m in self._split.modalities
        }
        if self.speakernet and Modality.VOICE in self._split.modalities:
            models["SpeakerNet's voices"] = Modality.VOICE, self.speakernet
        people = self._split.testing.members[:_MAP_PEOPLE]
        shown = Enrolled(tuple(person.enrolled + person.probes[CLEAN] for person in people))
        maps = {}
        for title, (modality, model) in models.items():
            rows, owners = shown.rows(embedder(modality, model))
            points = TSNE(perplexity=min(30, len(rows) // 4), random_state=0).fit_transform(rows)
            maps[title] = [
                (round(x, 2), round(y, 2), int(owner))
                for (x, y), owner in zip(points.tolist(), owners, strict=True)
            ]
        return maps

    def _figures(self, train: Trainer, scorers: dict[Enrolled, Scorer], condition: str) -> Figures:
        testing = self._split.testing
        began_s = cpu_s()
        trials = Trials.run(scorers.__getitem__, testing.households(), condition)
        spent_s = cpu_s() - began_s
        members, strangers = trials.best_scores()
        curve = roc(members, strangers)
        sizes = [size for size in GROWTH_PEOPLE if size <= len(testing.members)]
        return Figures(
            trials.accuracy,
            recognition_at(members, strangers),
            len(members),
            len(strangers),
            {
                size: Trials.run(train, [testing.household(0, size)], condition, False).accuracy
                for size in sizes
            },
            1000 * spent_s / (len(members) + len(strangers)),
            list(zip(curve.strangers_accepted.round(4), curve.recognised.round(4), strict=True)),
        )


def _sparing(train: Trainer) -> Trainer:
    """A fusion asks its parts again for what they have already worked out."""
    return remembered(lambda enrolled: remembered(train(enrolled)))
