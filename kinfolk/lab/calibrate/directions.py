"""The directions of an embedding that tell of age or conditions, and not of who it is."""

from collections.abc import Sequence

import numpy as np

from kinfolk.lab.corpus.subjects import CHILD_YEARS, Life, Subject
from kinfolk.values import Vector

AGE_BANDS_YEARS = ((0, 4), (5, CHILD_YEARS))
"""Infants and older children are each alike in a way of their own."""
MIN_PAIRS_A_DIRECTION = 20
CHILD_DIRECTIONS = 4
"""What children's voices have in common, and the main ways in which they fall into types."""


def shared_directions(
    subjects: Sequence[Subject], lives: Sequence[Life], count: int, common: Sequence[Vector] = ()
) -> tuple[tuple[float, ...], ...]:
    """Return each age band's mean, the `count` main effects of degrading, and last `common`."""
    directions: list[Vector] = []
    for first, last in AGE_BANDS_YEARS:
        photos = (photo for life in lives for photo in zip(life.takes, life.years, strict=True))
        if band := [take.embedding for take, years in photos if first <= years <= last]:
            directions.append(np.mean(band, axis=0))
    probes = (probe for subject in subjects for file in subject.later for probe in file)
    if effects := [p.take.embedding - p.original.embedding for p in probes if p.original]:
        count = min(count, len(effects) // MIN_PAIRS_A_DIRECTION, len(effects[0]) // 8)
        directions += list(np.linalg.svd(np.array(effects), full_matrices=False).Vh[:count])
    directions += common
    if not directions:
        return ()
    orthonormal = np.linalg.qr(np.array(directions, float).T).Q.T
    return tuple(map(tuple, orthonormal.round(4).tolist()))


def common_to(subjects: Sequence[Subject], count: int = 1) -> list[Vector]:
    """Return the main directions of people's means. The first is what they all share."""
    return list(np.linalg.svd(means_of(subjects), full_matrices=False).Vh[:count])


def means_of(subjects: Sequence[Subject]) -> Vector:
    own = ([*s.enrolled, *(p.take for file in s.later for p in file)] for s in subjects)
    return np.array([np.mean([t.embedding for t in takes], axis=0) for takes in own if takes])
