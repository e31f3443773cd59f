"""Telling unnamed faces or voices apart, by leader clustering with average linkage.

Each newcomer joins the cluster that it is most like, if that reaches a threshold, and otherwise
leads a new one. Callers bring the threshold and their cannot-link constraints.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product, starmap
from typing import Generic, TypeVar

import numpy as np

from kinfolk.arbiter.recognition.likeness import centroid
from kinfolk.calibration import Calibration
from kinfolk.values import Capture, Vector

DUPLICATE_SIMILARITY = 0.97
"""Above this, two captures are one photo or clip saved twice."""

Member = TypeVar("Member")


@dataclass(eq=False)
class Cluster(Generic[Member]):
    """One face or one voice."""

    centroid: Vector
    weight: float = 0.0
    """How much of it there was: looks at a face, seconds of a voice."""
    members: list[Member] = field(default_factory=list)


def singleton(capture: Capture, calibration: Calibration) -> Cluster[Capture]:
    return Cluster(centroid([capture], calibration), capture.speech_s or 1.0, [capture])


def assign(
    linkages: Mapping[Member, float],
    threshold: float,
    may_join: Callable[[Member], bool] = lambda cluster: True,
) -> Member | None:
    """Return the cluster that a newcomer joins, given its likeness to each, or None to lead one."""
    near = (cluster for cluster, linkage in linkages.items() if linkage >= threshold)
    return max(filter(may_join, near), key=linkages.__getitem__, default=None)


class LeaderClustering(Generic[Member]):
    def __init__(
        self,
        threshold: float,
        cannot_link: Callable[[Member, Member], bool] = lambda one, other: False,
    ) -> None:
        self.clusters: list[Cluster[Member]] = []
        """The heaviest first."""
        self._threshold, self._cannot_link = threshold, cannot_link

    def find(self, new: Cluster[Member]) -> Cluster[Member] | None:
        return assign(
            {known: float(known.centroid @ new.centroid) for known in self.clusters},
            self._threshold,
            lambda known: not any(starmap(self._cannot_link, product(new.members, known.members))),
        )

    def add(self, new: Cluster[Member]) -> Cluster[Member]:
        """Return the cluster that it has joined, or now leads."""
        if home := self.find(new):
            home.weight += new.weight
            home.centroid += (new.centroid - home.centroid) * (new.weight / home.weight)
            home.members += new.members
        else:
            self.clusters.append(home := Cluster(new.centroid.copy(), new.weight, [*new.members]))
        self.clusters.sort(key=lambda known: -known.weight)
        return home

    def fit(self, singletons: Iterable[Cluster[Member]]) -> list[Cluster[Member]]:
        """Cluster all at once. The weightiest are the most telling, so they go first and lead."""
        for new in sorted(singletons, key=lambda new: -new.weight):
            self.add(new)
        return self.clusters


def varied(captures: Sequence[Capture], count: int, keep: int = 0) -> list[Capture]:
    """Thin to `count` by dropping the later of the two most alike. The first `keep` stay."""
    if len(captures) <= count:
        return list(captures)
    embeddings = np.array([capture.embedding for capture in captures])
    alike = embeddings @ embeddings.T
    alike[np.tril_indices_from(alike)] = -np.inf
    alike[:, :keep] = -np.inf
    kept = set(range(len(captures)))
    while len(kept) > count:
        later = int(alike.max(axis=0).argmax())
        kept.remove(later)
        alike[later, :] = alike[:, later] = -np.inf
    return [captures[index] for index in sorted(kept)]


def without_duplicates(captures: Iterable[Capture], held: Sequence[Capture] = ()) -> list[Capture]:
    """Return those that repeat neither one another nor one that is held. All of one modality."""
    seen = list(held)
    for capture in captures:
        if all(other.embedding @ capture.embedding < DUPLICATE_SIMILARITY for other in seen):
            seen.append(capture)
    return seen[len(held) :]
