"""Decides which face, or which voice, of each file is the person's. It never guesses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from kinfolk.arbiter.recognition.clustering import Cluster
from kinfolk.arbiter.recognition.likeness import Thresholds
from kinfolk.enrollment.roster import Mismatch, Roster
from kinfolk.words import Modality

File = TypeVar("File")

_MAIN_VOTE = 1.5
"""A file that is plainly about a subject counts for more than one that it merely appears in."""
_FAR = 2.0
"""Turns a likeness into a distance that is never negative."""
_CLEAR_LEAD = 0.1
"""Two subjects of one file that are closer than this in likeness cannot be told apart."""


@dataclass(frozen=True)
class Offer:
    """The subjects of one file that could be the person."""

    subjects: Sequence[Cluster]
    main: Cluster | None
    companions: Sequence[Cluster] = ()
    """Those beside the main one who are more than bystanders."""


@dataclass
class Choice(Generic[File]):
    chosen: dict[File, Cluster] = field(default_factory=dict)
    mismatches: dict[File, Mismatch] = field(default_factory=dict)
    """Files whose main subject the roster rules out."""
    refusal: Mismatch | None = None
    """Set when the files as a whole are of somebody whom the roster rules out."""
    decided: bool = False
    """False when nothing says which of several people is meant."""


def choose(offers: Mapping[File, Offer], roster: Roster, modality: Modality) -> Choice[File]:
    """The person is whoever is like their own samples or, with none, is in the most files.

    A member is never the person, unless the person is a twin and the files offer nobody else.
    """
    if not any(offer.subjects for offer in offers.values()):
        return Choice()
    batch = _Batch(offers, replace(roster, twin=False), modality)
    choice = batch.choose(twin=roster.twin)
    refusal = choice.refusal
    if roster.twin and refusal and refusal.member and not refusal.contested:
        return _Batch(offers, roster, modality).choose(twin=False)
    return choice


class _Batch(Generic[File]):
    """Every subject of every file, as the rows of a few arrays."""

    def __init__(self, offers: Mapping[File, Offer], roster: Roster, modality: Modality) -> None:
        self._offers, self._roster, self._modality = offers, roster, modality
        self._same = Thresholds.of(modality, roster.calibrations[modality]).across_files
        entries = [(file, subject) for file, offer in offers.items() for subject in offer.subjects]
        self._subjects = [subject for _, subject in entries]
        self._main = np.array([subject is offers[file].main for file, subject in entries])
        self._companion = np.array([s in offers[file].companions for file, s in entries])
        self._votes = np.where(self._main, _MAIN_VOTE, 1.0)
        self._files = np.repeat(np.arange(len(offers)), [len(o.subjects) for o in offers.values()])
        self._centroids = np.array([subject.centroid for subject in self._subjects])
        self._mismatches = [roster.mismatch(modality, subject) for subject in self._subjects]
        self._possible = np.array([mismatch is None for mismatch in self._mismatches])
        self._ruled_out = {
            file: mismatch
            for (file, subject), mismatch in zip(entries, self._mismatches, strict=True)
            if mismatch and subject is offers[file].main
        }

    def choose(self, twin: bool) -> Choice[File]:
        """With `twin`, a subject that is like a member counts if it is more like the person."""
        roster, choice, possible = self._roster, Choice(mismatches=self._ruled_out), self._possible
        if roster.held(self._modality):
            likeness = np.array([roster.likeness(self._modality, s) for s in self._subjects])
        elif not isinstance(person := self._newcomer(), np.ndarray):
            return replace(choice, refusal=person)
        else:
            likeness = _likeness_to(person, self._centroids)
            if twin:
                possible = likeness > [m.likeness if m else -np.inf for m in self._mismatches]
        choice.decided = True
        for index, file in enumerate(self._offers):
            here = np.flatnonzero((self._files == index) & possible & (likeness >= self._same))
            best, *rest = [*sorted(here, key=lambda entry: -likeness[entry]), None]
            if best is None:
                continue
            if rest[0] is None or _leads(best, rest[0], likeness, self._votes):
                choice.chosen[file] = self._subjects[best]
        if not choice.chosen:
            choice.refusal = next(iter(choice.mismatches.values()), None)
        return choice

    def _newcomer(self) -> NDArray[np.bool_] | Mismatch | None:
        """Mark the subjects of the person, or say which member the files are of instead."""
        leader = self._leader(np.ones_like(self._possible))
        if leader is None:
            return self._leader(self._possible)
        whole = Cluster(self._centroids[leader].mean(axis=0))
        if (refusal := self._roster.mismatch(self._modality, whole)) is None:
            return leader
        # A poor picture of the member matches their samples badly, but their other files well.
        others = self._possible & (_likeness_to(leader, self._centroids) < self._same) & ~leader
        person = self._leader(others)
        alone = np.bincount(self._files)[self._files] == 1
        if person is not None and self._main[person].any() and person.sum() >= alone[leader].sum():
            return person
        return replace(refusal, contested=bool((self._main | self._companion)[others].any()))

    def _leader(self, among: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
        return _leader(self._centroids, self._files, self._votes * among, self._same)


def _leads(
    best: int, second: int, likeness: NDArray[np.float64], votes: NDArray[np.float64]
) -> bool:
    return bool(votes[best] > votes[second] or likeness[best] - likeness[second] >= _CLEAR_LEAD)


def _leader(
    centroids: NDArray[np.float32], files: NDArray[np.int_], votes: NDArray[np.float64], same: float
) -> NDArray[np.bool_] | None:
    """Mark the subjects of the person with the most votes. A tie or a mere appearance is None."""
    groups = np.zeros(1, int)
    if len(centroids) > 1:
        distances = np.maximum(_FAR - centroids @ centroids.T, 0)
        # Two subjects of one file were told apart already, or stand side by side in a photo.
        distances[files[:, None] == files] = _FAR
        tree = linkage(squareform(distances, checks=False), "average")
        groups = fcluster(tree, _FAR - same, "distance")
    totals = np.bincount(groups, votes)
    if totals.max() < _MAIN_VOTE or (totals == totals.max()).sum() > 1:
        return None
    return np.asarray((groups == totals.argmax()) & (votes > 0))


def _likeness_to(group: NDArray[np.bool_], centroids: NDArray[np.float32]) -> NDArray[np.float64]:
    """Compare each subject with the rest of the group, so that none vouches for itself."""
    sums = centroids @ centroids[group].sum(axis=0) - group * np.square(centroids).sum(axis=1)
    others = group.sum() - group
    return np.where(others > 0, sums / np.maximum(others, 1), 1.0).astype(np.float64)
