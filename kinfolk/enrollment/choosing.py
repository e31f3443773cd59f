"""Decides which face, or which voice, of each file is the person's. It never guesses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from kinfolk.enrollment.likeness import Bars
from kinfolk.enrollment.roster import Mismatch, Roster
from kinfolk.enrollment.subjects import Subject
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

    subjects: Sequence[Subject]
    main: Subject | None


@dataclass
class Choice(Generic[File]):
    chosen: dict[File, Subject] = field(default_factory=dict)
    mismatches: dict[File, Mismatch] = field(default_factory=dict)
    """Files whose main subject the roster rules out."""
    refusal: Mismatch | None = None
    """Set when the files as a whole are of somebody whom the roster rules out."""
    decided: bool = False
    """False when nothing says which of several people is meant."""


def choose(offers: Mapping[File, Offer], roster: Roster, modality: Modality) -> Choice[File]:
    """The person is whoever is like their own samples or, with none, is in the most files."""
    choice = Choice[File]()
    same = Bars.of(modality, roster.calibrations[modality]).across_files
    entries = [(file, subject) for file, offer in offers.items() for subject in offer.subjects]
    if not entries:
        return choice
    subjects = [subject for _, subject in entries]
    votes = np.array([_MAIN_VOTE if s is offers[file].main else 1.0 for file, s in entries])
    files = np.repeat(np.arange(len(offers)), [len(offer.subjects) for offer in offers.values()])
    mismatches = [roster.mismatch(modality, subject) for subject in subjects]
    possible = np.array([mismatch is None for mismatch in mismatches])
    choice.mismatches = {
        file: mismatch
        for (file, subject), mismatch in zip(entries, mismatches, strict=True)
        if mismatch and subject is offers[file].main
    }
    portraits = np.array([subject.portrait for subject in subjects])

    if roster.held(modality):
        likeness = np.array([roster.likeness(modality, subject) for subject in subjects])
    else:
        leader = _leader(portraits, files, votes, same)
        if leader is not None:
            whole = Subject(portraits[leader].mean(axis=0))
            if refusal := roster.mismatch(modality, whole):
                return Choice(mismatches=choice.mismatches, refusal=refusal)
        elif (leader := _leader(portraits, files, votes * possible, same)) is None:
            return choice
        likeness = _likeness_to(leader, portraits)

    choice.decided = True
    for index, file in enumerate(offers):
        here = np.flatnonzero((files == index) & possible & (likeness >= same))
        best, *rest = [*sorted(here, key=lambda entry: -likeness[entry]), None]
        if best is not None and (rest[0] is None or _leads(best, rest[0], likeness, votes)):
            choice.chosen[file] = subjects[best]
    if not choice.chosen:
        choice.refusal = next(iter(choice.mismatches.values()), None)
    return choice


def _leads(
    best: int, second: int, likeness: NDArray[np.float64], votes: NDArray[np.float64]
) -> bool:
    return bool(votes[best] > votes[second] or likeness[best] - likeness[second] >= _CLEAR_LEAD)


def _leader(
    portraits: NDArray[np.float32], files: NDArray[np.int_], votes: NDArray[np.float64], same: float
) -> NDArray[np.bool_] | None:
    """Mark the subjects of the person with the most votes. A tie or a mere appearance is None."""
    groups = np.zeros(1, int)
    if len(portraits) > 1:
        distances = np.maximum(_FAR - portraits @ portraits.T, 0)
        # Two subjects of one file were told apart already, or stand side by side in a photo.
        distances[files[:, None] == files] = _FAR
        tree = linkage(squareform(distances, checks=False), "average")
        groups = fcluster(tree, _FAR - same, "distance")
    totals = np.bincount(groups, votes)
    if totals.max() < _MAIN_VOTE or (totals == totals.max()).sum() > 1:
        return None
    return np.asarray((groups == totals.argmax()) & (votes > 0))


def _likeness_to(group: NDArray[np.bool_], portraits: NDArray[np.float32]) -> NDArray[np.float64]:
    """Compare each subject with the rest of the group, so that none vouches for itself."""
    sums = portraits @ portraits[group].sum(axis=0) - group * np.square(portraits).sum(axis=1)
    others = group.sum() - group
    return np.where(others > 0, sums / np.maximum(others, 1), 1.0).astype(np.float64)
