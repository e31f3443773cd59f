"""Open-set identification in one modality: which member an embedding is, if any, and how surely."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kinfolk.arbiter.recognition.compensation import wccn_directions
from kinfolk.arbiter.recognition.scoring import (
    CALIBRATED_PEOPLE,
    CONFUSED_LEAD,
    MIN_LEAD,
    RULED_OUT,
    log_prior,
    rank,
)
from kinfolk.arbiter.recognition.svm import RbfSvms, Solver, solve
from kinfolk.arbiter.vectors import unit, without
from kinfolk.calibration import Calibration
from kinfolk.values import Reference, Rejection, Vector, Verdict
from kinfolk.words import Origin

SURE_MARGIN = 0.25
"""To teach, the best cosine must beat the second by `SURE_MARGIN * (1 - sure.similarity)`."""
CENTRE_DOUBT = 3
"""In members. The fewer others there are, the less their mean tells of the home they share."""
SPEECH_RANGE_S = (0.5, 6.0)
"""The lengths that the weights are fitted on."""


@dataclass(frozen=True, eq=False)
class Gallery:
    calibration: Calibration
    people: tuple[str, ...]
    shared: Vector
    removed: Vector
    """Nuisance directions: the shared ones, and those of this household's own conditions."""
    means: Vector
    centres: Vector
    """For each person, what the other members have in common."""
    contrasts: Vector
    """The direction of each person's mean, as seen from their centre."""
    anchors: Vector
    """Each person's centroid without what was learned. Zero if nothing of theirs is enrolled.

    Only the shared directions are removed from these, so learning does not touch them.
    """
    counts: NDArray[np.int_]
    doubts: NDArray[np.float64]
    """Taken off each person's log-odds, for their cohorts and for what they have learned."""
    machines: RbfSvms
    rejected: Vector
    rejected_as: NDArray[np.int_]
    profile_odds: NDArray[np.float64]
    """What a profile gains for each person. Their own profiles match strangers' well already."""
    cover_odds: NDArray[np.float64]
    """The further log-odds that each person's name needs with covered eyes."""

    @classmethod
    def fit(
        cls,
        references: Sequence[Reference],
        rejections: Sequence[Rejection],
        calibration: Calibration,
        solver: Solver = solve,
    ) -> "Gallery":
        """Fit on one reference or more, all of one modality."""
        people = tuple(sorted({reference.person_id for reference in references}))
        column = {person: i for i, person in enumerate(people)}
        size = references[0].embeddings.shape[1]
        shared = np.array(calibration.shared, np.float32).reshape(-1, size)

        owners = np.array([column[reference.person_id] for reference in references])
        owns = owners == np.arange(len(people))[:, None]
        learned = np.array([reference.origin is Origin.LEARNED for reference in references])
        # Simulated copies serve the SVM alone: in a mean they make people alike.
        given = np.array([r.embeddings[0] for r in references])
        samples = without(shared, given)
        beyond = [given @ cohort.direction - cohort.least for cohort in calibration.cohorts]
        anchors = unit((owns & ~learned) @ samples)
        changes = wccn_directions(samples[learned], anchors[owners[learned]])
        removed = np.vstack([shared, changes])
        counts = np.bincount(owners)
        means = (owns @ without(removed, samples) / counts[:, None]).astype(np.float32)
        centres = (means.sum(axis=0) - means) / (len(people) - 1 + CENTRE_DOUBT)

        rejections = [rejection for rejection in rejections if rejection.person_id in column]
        rejected = without(removed, np.array([r.embedding for r in rejections]).reshape(-1, size))
        rejected_as = np.array([column[r.person_id] for r in rejections], dtype=int)

        rows = [reference.embeddings for reference in references]
        pool = without(removed, np.vstack([*rows, rejected], dtype=np.float32))
        sides = [
            (np.pad(own, (0, len(rejected))), np.append(~own, rejected_as == i))
            for i, own in enumerate(np.repeat(owns, list(map(len, rows)), axis=1))
        ]
        machines = RbfSvms.fit(pool, sides, solver)
        in_cohort = np.reshape(beyond, (-1, len(given))) @ (owns & ~learned).T > 0
        doubts = [cohort.doubt for cohort in calibration.cohorts] @ in_cohort
        doubts += calibration.learned_doubt * ((owns & learned).sum(axis=1) / counts) ** 2
        return cls(
            calibration,
            people,
            shared,
            removed,
            unit(means),
            centres,
            unit(means - centres),
            anchors,
            counts,
            doubts,
            machines,
            rejected,
            rejected_as,
            calibration.profile_odds * (owns @ [1 - r.profile for r in references]) / counts,
            np.interp(owns @ calibration.covered(given) / counts, (0, 1), calibration.cover_odds),
        )

    def features(self, embeddings: Vector, speech_s: ArrayLike) -> NDArray[np.float32]:
        """Return probes × people × the terms of `Weights`, in their order. A face has 0 s."""
        probes = without(self.removed, embeddings)
        lengths_s = np.reshape(speech_s, (-1, 1))
        shortness = (lengths_s > 0) / lengths_s.clip(*SPEECH_RANGE_S)
        poorness = self._poorness(embeddings)[:, None]
        similarities, decisions = probes @ self.means.T, self.machines.decide(probes)
        contrasts = self._contrasts(probes)
        terms = 1.0, similarities, contrasts, decisions, 1 / self.counts, shortness, poorness
        return np.stack(
            np.broadcast_arrays(*terms, decisions * shortness), axis=-1, dtype=np.float32
        )

    def judge(
        self, embeddings: Vector, speech_s: ArrayLike = 0.0, profile: float = 0.0
    ) -> list[Verdict]:
        """Return a verdict for each row. `profile` is the share of its looks that are profiles."""
        probes = without(self.removed, embeddings)
        similarities = probes @ self.means.T
        evidence = self.features(embeddings, speech_s) @ astuple(self.calibration.weights)
        evidence += log_prior(len(self.people)) - log_prior(CALIBRATED_PEOPLE)
        evidence -= self.doubts
        covered = self.calibration.covered(embeddings)
        evidence += np.outer(profile * (1 - covered), self.profile_odds)
        # Ruled out: whoever said "not me" of something more like this than they are themselves.
        least = np.maximum(similarities[:, self.rejected_as], self.calibration.same_similarity)
        rows, rejections = np.nonzero(probes @ self.rejected.T > least)
        evidence[rows, self.rejected_as[rejections]] = RULED_OUT
        anchored = without(self.shared, embeddings) @ self.anchors.T
        poor = self._poorness(embeddings) > self.calibration.poor_shared
        scores = evidence, similarities, anchored, poor, covered[:, None] * self.cover_odds
        return list(map(self._verdict, *(score.tolist() for score in scores)))

    def confusions(self) -> list[tuple[str, str, float]]:
        """Return the pairs who are easily confused, with the cosine between their means."""
        similarities = self.means @ self.means.T
        pairs = np.argwhere(np.triu(similarities >= self.calibration.name_similarity, k=1))
        return [(self.people[a], self.people[b], float(similarities[a, b])) for a, b in pairs]

    def _contrasts(self, probes: Vector) -> NDArray[np.float32]:
        """The cosine between each probe and each person, both seen from that person's centre."""
        along = probes @ self.contrasts.T - (self.centres * self.contrasts).sum(axis=1)
        squared = 1 - 2 * probes @ self.centres.T + (self.centres**2).sum(axis=1)
        return np.asarray(along / np.sqrt(squared))

    def _poorness(self, embeddings: Vector) -> NDArray[np.float32]:
        return np.asarray(np.linalg.norm(embeddings @ self.shared.T, axis=1))

    def _verdict(
        self,
        evidence: list[float],
        similarities: list[float],
        anchored: list[float],
        poor: bool,
        wariness: list[float],
    ) -> Verdict:
        log_odds = dict(zip(self.people, evidence, strict=True))
        ranking = rank(log_odds)
        best = self.people.index(ranking.best_id)
        # Only the name is withheld: a covered face must still lean to a member to be learned.
        wary = rank({p: odds - wariness[best] for p, odds in log_odds.items()})
        named = self.calibration.named.passes(wary.confidence, similarities[best])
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
            poor=poor,
        )

    def _lead_needed(self, best: int, runner_up_id: str | None) -> float:
        if runner_up_id is None:
            return MIN_LEAD
        likeness = self.means[best] @ self.means[self.people.index(runner_up_id)]
        return CONFUSED_LEAD if likeness >= self.calibration.name_similarity else MIN_LEAD
