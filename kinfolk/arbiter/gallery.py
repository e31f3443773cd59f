"""The household in one modality: who an embedding is, and how surely."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kinfolk.arbiter.odds import MIN_LEAD, RULED_OUT, rank
from kinfolk.arbiter.svm import Machines
from kinfolk.arbiter.vectors import unit, without
from kinfolk.calibration import Calibration
from kinfolk.values import Reference, Rejection, Vector, Verdict
from kinfolk.words import Origin

CALIBRATED_PEOPLE = 5
"""The household that the weights are fitted on. A larger one shares the same prior out."""
CONFUSED_LEAD = 2 * MIN_LEAD
"""The wider margin between members who are easily confused."""
SURE_MARGIN = 0.25
"""A teacher's cosine over the runner-up's, as a share of what a sure cosine lacks of one."""
SPEECH_RANGE_S = (0.5, 6.0)
"""The lengths that the weights are fitted on."""


@dataclass(frozen=True, eq=False)
class Gallery:
    calibration: Calibration
    people: tuple[str, ...]
    shared: Vector
    means: Vector
    anchors: Vector
    """Each person's mean without what was learned. Zero if nothing of theirs is enrolled."""
    counts: NDArray[np.int_]
    machines: Machines
    rejected: Vector
    rejected_as: NDArray[np.int_]

    @classmethod
    def fit(
        cls,
        references: Sequence[Reference],
        rejections: Sequence[Rejection],
        calibration: Calibration,
        strangers: Vector | None = None,
    ) -> "Gallery":
        """Fit on one reference or more, all of one modality."""
        people = tuple(sorted({reference.person_id for reference in references}))
        column = {person: i for i, person in enumerate(people)}
        size = references[0].embeddings.shape[1]
        shared = np.array(calibration.shared, np.float32).reshape(-1, size)

        copies = [len(reference.embeddings) for reference in references]
        rows = without(shared, np.vstack([reference.embeddings for reference in references]))
        owners = np.array([column[reference.person_id] for reference in references])
        owns = owners == np.arange(len(people))[:, None]
        # Simulated copies serve the SVM alone: in a mean they make a noisy room's people alike.
        originals = rows[np.cumsum(copies) - copies]
        means = unit(owns @ originals)
        anchors = unit((owns & [r.origin is not Origin.LEARNED for r in references]) @ originals)

        rejections = [rejection for rejection in rejections if rejection.person_id in column]
        rejected = without(shared, np.array([r.embedding for r in rejections]).reshape(-1, size))
        rejected_as = np.array([column[r.person_id] for r in rejections], dtype=int)
        seen = rows[:0] if strangers is None else without(shared, strangers.reshape(-1, size))
        # A visitor who has since enrolled is a stranger no longer.
        seen = seen[(seen @ anchors.T < calibration.name_similarity).all(axis=1)]

        pool = np.vstack([rows, rejected, seen]).astype(np.float32)
        sides = [
            (
                np.pad(own, (0, len(pool) - len(own))),
                np.concatenate([~own, rejected_as == i, np.ones(len(seen), bool)]),
            )
            for i, own in enumerate(np.repeat(owns, copies, axis=1))
        ]
        machines = Machines.fit(pool, sides)
        counts = np.bincount(owners)
        return cls(
            calibration, people, shared, means, anchors, counts, machines, rejected, rejected_as
        )

    def features(self, embeddings: Vector, speech_s: ArrayLike) -> NDArray[np.float32]:
        """Return probes × people × the terms of `Weights`, in their order. A face has 0 s."""
        probes = without(self.shared, embeddings)
        lengths_s = np.reshape(speech_s, (-1, 1))
        shortness = (lengths_s > 0) / lengths_s.clip(*SPEECH_RANGE_S)
        removed = np.linalg.norm(embeddings @ self.shared.T, axis=1, keepdims=True)
        similarities, decisions = probes @ self.means.T, self.machines.decide(probes)
        terms = 1.0, similarities, decisions, 1 / self.counts, shortness, removed
        return np.stack(np.broadcast_arrays(*terms), axis=-1, dtype=np.float32)

    def judge(self, embeddings: Vector, speech_s: ArrayLike = 0.0) -> list[Verdict]:
        """Return a verdict for each row."""
        probes = without(self.shared, embeddings)
        similarities = probes @ self.means.T
        evidence = self.features(embeddings, speech_s) @ astuple(self.calibration.weights)
        evidence -= math.log(max(len(self.people) / CALIBRATED_PEOPLE, 1))
        # Ruled out: whoever said "not me" of something more like this than they are themselves.
        bar = np.maximum(similarities[:, self.rejected_as], self.calibration.same_similarity)
        rows, rejections = np.nonzero(probes @ self.rejected.T > bar)
        evidence[rows, self.rejected_as[rejections]] = RULED_OUT
        scores = evidence.tolist(), similarities.tolist(), (probes @ self.anchors.T).tolist()
        return list(map(self._verdict, *scores))

    def confusions(self) -> list[tuple[str, str, float]]:
        """Return the pairs who are easily confused, with the cosine between their means."""
        similarities = self.means @ self.means.T
        pairs = np.argwhere(np.triu(similarities >= self.calibration.name_similarity, k=1))
        return [(self.people[a], self.people[b], float(similarities[a, b])) for a, b in pairs]

    def _verdict(
        self, evidence: list[float], similarities: list[float], anchored: list[float]
    ) -> Verdict:
        log_odds = dict(zip(self.people, evidence, strict=True))
        ranking = rank(log_odds)
        best = self.people.index(ranking.best_id)
        named = self.calibration.named.passes(ranking.confidence, similarities[best])
        named = named and ranking.lead >= self._lead_needed(best, ranking.runner_up_id)
        # Guard 1: learned samples never vouch for further ones.
        own, gate = anchored.pop(best), self.calibration.sure
        clear = own - max(anchored, default=0) >= SURE_MARGIN * (1 - gate.similarity)
        return Verdict(
            person_id=ranking.best_id if named else None,
            confidence=ranking.confidence,
            sure=named and clear and gate.passes(ranking.confidence, own),
            nearest_id=ranking.best_id,
            similarity=similarities[best],
            log_odds=log_odds,
        )

    def _lead_needed(self, best: int, runner_up_id: str | None) -> float:
        if runner_up_id is None:
            return MIN_LEAD
        likeness = self.means[best] @ self.means[self.people.index(runner_up_id)]
        return CONFUSED_LEAD if likeness >= self.calibration.name_similarity else MIN_LEAD
