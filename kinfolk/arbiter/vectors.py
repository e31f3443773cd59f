"""Arithmetic on embeddings."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinfolk.values import Look, Track, Vector


def unit(rows: NDArray[Any]) -> Vector:
    """Scale a vector, or each row, to length one."""
    lengths = np.sqrt(np.vecdot(rows, rows))[..., None]
    return np.asarray(rows / np.maximum(lengths, 1e-9), dtype=np.float32)


def without(directions: Vector, rows: Vector) -> Vector:
    """Take orthogonal directions out of a vector or of each row, by their squared lengths."""
    return unit(rows - rows @ directions.T @ directions) if directions.size else rows


def pooled(track: Track) -> Vector:
    return mean_of(best_of(track.looks))


def best_of(looks: Sequence[Look]) -> Sequence[Look]:
    """The good looks, or failing those all."""
    return [look for look in looks if not look.flaws] or looks


def mean_of(looks: Sequence[Look]) -> Vector:
    return unit(reduce(np.add, [look.embedding for look in looks]))
