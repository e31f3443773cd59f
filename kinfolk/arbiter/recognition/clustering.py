"""Tells apart the faces, or the voices, of one file or sitting, before any of them has a name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from kinfolk.arbiter.recognition.likeness import centroid_of, speech_in
from kinfolk.calibration import Calibration
from kinfolk.values import Capture, Vector

DUPLICATE_SIMILARITY = 0.97
"""Above this, two captures are one photo or clip saved twice."""
_MAX_SUBJECTS = 16
_MAIN_RATIO = 2.0


@dataclass(eq=False)
class Cluster:
    """One face or one voice."""

    centroid: Vector
    weight: float = 0.0
    """How much of it there was: looks at a face, seconds of a voice."""
    captures: list[Capture] = field(default_factory=list)


class OnlineClustering:
    """Sorts captures into subjects as they come, and holds a bounded, varied few of each."""

    def __init__(self, calibration: Calibration, same_likeness: float, max_captures: int) -> None:
        self.subjects: list[Cluster] = []
        """The heaviest first."""
        self._same_likeness = same_likeness
        self._max_captures = max_captures
        self._calibration = calibration

    def find(self, capture: Capture) -> Cluster | None:
        centroid = centroid_of([capture], self._calibration)
        best = max(self.subjects, key=lambda known: float(known.centroid @ centroid), default=None)
        return best if best and best.centroid @ centroid >= self._same_likeness else None

    def add(self, capture: Capture) -> Cluster:
        new, weight = centroid_of([capture], self._calibration), speech_in([capture]) or 1.0
        if not (subject := self.find(capture)):
            subject = Cluster(new)
            self.subjects[_MAX_SUBJECTS - 1 :] = [subject]
        subject.weight += weight
        subject.centroid = subject.centroid + (new - subject.centroid) * (weight / subject.weight)
        subject.captures = varied([*subject.captures, capture], self._max_captures)
        self.subjects.sort(key=lambda known: -known.weight)
        return subject


def main_of(weights: Mapping[Cluster, float]) -> Cluster | None:
    """Return the subject that clearly outweighs each of the others, if one does."""
    first, second, *_ = [*sorted(weights.values(), reverse=True), 0.0, 0.0]
    clear = first > 0 and first >= _MAIN_RATIO * second
    return max(weights, key=weights.__getitem__) if clear else None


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
