"""Arithmetic on embeddings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinfolk.values import Track, Vector


def unit(rows: NDArray[Any]) -> Vector:
    """Scale a vector, or each row, to length one."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-9), dtype=np.float32)


def without(directions: Vector, rows: Vector) -> Vector:
    """Take orthogonal directions out of a vector or of each row, by their squared lengths."""
    return unit(rows - rows @ directions.T @ directions) if directions.size else rows


def pooled(track: Track) -> Vector:
    """A track's centroid: the mean of its good looks, or failing those of them all."""
    looks = [look for look in track.looks if not look.flaws] or track.looks
    return unit(np.mean([look.embedding for look in looks], axis=0))
