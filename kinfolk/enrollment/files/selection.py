"""Decides which face, or which voice, of each file is the person's. It never guesses."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from kinfolk.arbiter.recognition.clustering import Cluster, LeaderClustering
from kinfolk.arbiter.recognition.likeness import Thresholds, centroid
from kinfolk.arbiter.recognition.prominence import main_of
from kinfolk.arbiter.vectors import unit
from kinfolk.enrollment.roster import Mismatch, Roster
from kinfolk.values import Capture
from kinfolk.words import Modality

File = TypeVar("File")

_MAIN_VOTE = 1.5
"""A file that is plainly about a cluster counts for more than one that it merely appears in."""
_CLEAR_LEAD = 0.1
"""Two clusters of one file that are closer than this in likeness cannot be told apart."""


@dataclass
class Offer:
    """The faces, or the voices, of one file that could be the person."""

    clusters: list[Cluster[Capture]] = field(default_factory=list)
    main: Cluster[Capture] | None = None
    """The one that the file is plainly about, if there is one."""
    companions: list[Cluster[Capture]] = field(default_factory=list)
    """Those beside the main one who are more than bystanders."""
    turned: list[Cluster[Capture]] = field(default_factory=list)
    """The faces that are seen from the side."""
    files: int = 1
    """How many it stands for. One face can show that the speech of several is one person's."""


@dataclass
class Choice(Generic[File]):
    chosen: dict[File, Cluster[Capture]] = field(default_factory=dict)
    mismatches: dict[File, Mismatch] = field(default_factory=dict)
    """Files whose main cluster the roster rules out."""
    refusal: Mismatch | None = None
    """Set when the files as a whole are of somebody whom the roster rules out."""
    decided: bool = False
    """False when nothing says which of several people is meant."""


def choose(offers: Mapping[File, Offer], roster: Roster, modality: Modality) -> Choice[File]:
    """The person is whoever is like their own samples or, with none, is in the most files.

    A member is never the person, unless the person is a twin and the files offer nobody else.
    """
    if not any(offer.clusters for offer in offers.values()):
        return Choice()
    batch = _Batch(offers, replace(roster, twin=False), modality)
    choice = batch.choose(twin=roster.twin)
    refusal = choice.refusal
    if roster.twin and refusal and refusal.member and not refusal.contested:
        return _Batch(offers, roster, modality).choose(twin=False)
    return choice


class _Batch(Generic[File]):
    """Every cluster of every file, as the rows of a few arrays."""

    def __init__(self, offers: Mapping[File, Offer], roster: Roster, modality: Modality) -> None:
        self._offers, self._roster, self._modality = offers, roster, modality
        self._thresholds = Thresholds.of(modality, roster.calibrations[modality])
        self._same = self._thresholds.across_files
        entries = [(file, cluster) for file, offer in offers.items() for cluster in offer.clusters]
        self._clusters = [cluster for _, cluster in entries]
        self._main = np.array([cluster is offers[file].main for file, cluster in entries])
        self._companion = np.array([c in offers[file].companions for file, c in entries])
        self._turned = np.array([c in offers[file].turned for file, c in entries])
        self._votes = np.where(self._main, _MAIN_VOTE, 1.0) * [offers[f].files for f, _ in entries]
        self._files = np.repeat(np.arange(len(offers)), [len(o.clusters) for o in offers.values()])
        self._centroids = np.array([cluster.centroid for cluster in self._clusters])
        self._mismatches = [roster.mismatch(modality, centroid) for centroid in self._centroids]
        self._possible = np.array([mismatch is None for mismatch in self._mismatches])
        rivals = [roster.nearest_member(modality, c)[1] for c in self._centroids]
        self._rivals = np.array(-1.0 if roster.twin else rivals)
        """How like a member each is."""
        self._ruled_out = {
            file: mismatch
            for (file, cluster), mismatch in zip(entries, self._mismatches, strict=True)
            if mismatch and cluster is offers[file].main
        }

    def choose(self, twin: bool) -> Choice[File]:
        """With `twin`, a cluster that is like a member counts if it is more like the person."""
        roster, choice, possible = self._roster, Choice(mismatches=self._ruled_out), self._possible
        if roster.held(self._modality):
            likeness = np.array([roster.likeness(self._modality, c) for c in self._centroids])
        elif not isinstance(person := self._newcomer(), np.ndarray):
            return replace(choice, refusal=person)
        else:
            likeness = _likeness_to(person, self._centroids)
            if twin:
                possible = likeness > [m.likeness if m else -np.inf for m in self._mismatches]
        if self._modality is Modality.FACE:
            possible = likeness > self._rivals
        choice.decided = True
        chosen = self._best_of_each_file(likeness, possible & (likeness >= self._same))
        if self._modality is Modality.FACE:
            chosen = self._grown(chosen)
        files = list(self._offers)
        choice.chosen = {files[self._files[i]]: self._clusters[i] for i in sorted(chosen)}
        choice.mismatches = {f: m for f, m in self._ruled_out.items() if f not in choice.chosen}
        if not choice.chosen:
            choice.refusal = next(iter(choice.mismatches.values()), None)
        return choice

    def _best_of_each_file(
        self, likeness: NDArray[np.float64], among: NDArray[np.bool_]
    ) -> list[int]:
        best = []
        for file in np.unique(self._files[among]):
            here = np.flatnonzero(among & (self._files == file)).tolist()
            first, *rest = sorted(here, key=lambda entry: -likeness[entry])
            if all(self._leads(first, second, likeness) for second in rest[:1]):
                best.append(first)
        return best

    def _grown(self, chosen: list[int]) -> list[int]:
        """Add the faces of other ages and angles, the likest first.

        Average linkage falls as a person's photos grow more varied. The cosine to their mean does
        not, and each photo that joins brings the mean nearer to the next. A profile is less like
        everybody, so it needs less.
        """
        roster, centroids = self._roster, self._centroids
        calibration = roster.calibrations[Modality.FACE]
        own = [centroid([face], calibration) for face in roster.held(Modality.FACE)]
        needed = np.where(self._turned, self._same, self._thresholds.same_member)
        while True:
            mean = np.mean([*own, *centroids[chosen]], axis=0)
            settled = np.isin(self._files, self._files[chosen])
            margins = centroids @ unit(mean) - needed
            fits = ~settled & (margins >= 0) & (centroids @ mean > self._rivals)
            if not (best := self._best_of_each_file(margins, fits)):
                return chosen
            chosen = [*chosen, max(best, key=margins.__getitem__)]

    def _leads(self, best: int, second: int, likeness: NDArray[np.float64]) -> bool:
        lead = likeness[best] - likeness[second]
        return bool(self._votes[best] > self._votes[second] or lead >= _CLEAR_LEAD)

    def _newcomer(self) -> NDArray[np.bool_] | Mismatch | None:
        """Mark the clusters of the person, or say which member the files are of instead."""
        top = self._most_voted(np.ones_like(self._possible))
        if top is None:
            return self._most_voted(self._possible)
        whole = self._centroids[top].mean(axis=0)
        if (refusal := self._roster.mismatch(self._modality, whole)) is None:
            return top
        # A poor picture of the member matches their samples badly, but their other files well.
        others = self._possible & (_likeness_to(top, self._centroids) < self._same) & ~top
        person = self._most_voted(others)
        alone = np.bincount(self._files)[self._files] == 1
        if person is not None and self._main[person].any() and person.sum() >= alone[top].sum():
            return person
        return replace(refusal, contested=bool((self._main | self._companion)[others].any()))

    def _most_voted(self, among: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
        """Mark the person with the most votes. A tie or a mere appearance is None."""
        # Two clusters of one file were told apart already, or stand side by side in a photo.
        files, centroids = self._files, self._centroids
        # The most typical lead, so that the order of the files decides nothing.
        typical = np.argsort(-centroids @ centroids.sum(axis=0))
        people = LeaderClustering[int](self._same, lambda a, b: files[a] == files[b]).fit(
            Cluster(centroids[i], self._votes[i], [i]) for i in typical if among[i]
        )
        top = main_of({p: p.weight for p in people if p.weight >= _MAIN_VOTE}, ratio=1)
        return np.isin(np.arange(len(among)), top.members) if top else None


def _likeness_to(group: NDArray[np.bool_], centroids: NDArray[np.float32]) -> NDArray[np.float64]:
    """Compare each cluster with the rest of the group, so that none vouches for itself."""
    sums = centroids @ centroids[group].sum(axis=0) - group * np.square(centroids).sum(axis=1)
    others = group.sum() - group
    return np.where(others > 0, sums / np.maximum(others, 1), 1.0).astype(np.float64)
