"""Choosing the main person of a picture or a recording."""

import math
from collections.abc import Iterable, Mapping
from typing import TypeVar

from kinfolk.values import Box, Look, Track

_FACE_RATIO = 1.6**2
_OFF_CENTRE_COST = 2.0
"""A face halfway to the edge counts as half as wide."""

Key = TypeVar("Key")
Face = TypeVar("Face", Look, Track)


def prominence(box: Box, height: int, width: int) -> float:
    """Return a face's area, discounted for its distance from the middle of the picture."""
    off_px = math.hypot(2 * box.x + box.width - width, 2 * box.y + box.height - height)
    return box.area / (1 + _OFF_CENTRE_COST * off_px / max(width, height)) ** 2


def main_of(weights: Mapping[Key, float], ratio: float = 2.0) -> Key | None:
    """Return the one that outweighs each of the others by that ratio, if one does."""
    first, second, *_ = [*sorted(weights.values(), reverse=True), 0.0, 0.0]
    is_clear = first > second and first >= ratio * second
    return max(weights, key=weights.__getitem__) if is_clear else None


def main_face(faces: Iterable[Face], height: int, width: int) -> Face | None:
    """Return the only face, or one so much larger and more central that the rest are bystanders."""
    return main_of({face: prominence(face.box, height, width) for face in faces}, _FACE_RATIO)
