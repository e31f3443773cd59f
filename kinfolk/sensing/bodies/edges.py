"""A small copy of the picture that keeps its edges and drops its light."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.vision.geometry import grown
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.values import Box

Levels: TypeAlias = NDArray[np.float32]
Mask: TypeAlias = NDArray[np.uint8]
"""1 or 0 for each pixel of a thumbnail."""

_LOG = np.log(np.arange(256, dtype=np.float32) + 24)
"""Light multiplies, so a logarithm makes it a sum. The offset keeps noise in the dark small."""
_BROAD_PX = 7
_MIN_CHANGE, _CHANGE_TIMES_NOISE, _STRONGER = 0.055, 7, 0.2
DARK_LEVEL, STIR_LEVELS = 30, 5
GAP_PX = 9
_SLIDE_PX = 2
_PULL = 0.8
"""What sliding a box by its own width costs, as a share of the most that it could hold."""


@dataclass(frozen=True, eq=False)
class Thumbnail:
    grey: Grey

    @cached_property
    def edges(self) -> Levels:
        """Homomorphic filtering: lamps, daylight and soft shadows are broad, and are taken out."""
        levels = np.asarray(cv2.LUT(self.grey, _LOG), np.float32)
        return levels - np.asarray(cv2.blur(levels, (_BROAD_PX, _BROAD_PX)), np.float32)

    @cached_property
    def is_dark(self) -> bool:
        return count(self.grey > DARK_LEVEL) < 0.02 * self.grey.size


def changes(before: Levels, now: Levels) -> Mask:
    """Return where an edge has come or gone. One that only grew stronger or fainter has not."""
    difference = np.asarray(cv2.absdiff(before, now), np.float32)
    sample = difference[::5, ::5].ravel()
    noise = float(np.partition(sample, middle := len(sample) // 2)[middle])
    excess = cv2.scaleAdd(np.abs(before + now), -_STRONGER, difference)
    changed = (excess > max(_MIN_CHANGE, _CHANGE_TIMES_NOISE * noise)).view(np.uint8)
    neighbours = cv2.boxFilter(changed, -1, (3, 3), normalize=False)
    return np.asarray(changed & (neighbours >= 3), np.uint8)


def count(mask: NDArray[Any]) -> int:
    return int(np.count_nonzero(mask))


def correlation(before: Levels, now: Levels, box: Box) -> float:
    """Return how alike two pictures are inside a box, up to 1, allowing for a little sway."""
    wide = part(now, box)
    if min(wide.shape) <= 2 * _SLIDE_PX + 1:
        return 0.0
    inner = part(before, box)[_SLIDE_PX:-_SLIDE_PX, _SLIDE_PX:-_SLIDE_PX]
    return float(cv2.matchTemplate(wide, inner, cv2.TM_CCORR_NORMED).max())


def finds(before: Levels, box: Box, now: Levels, place: Box) -> float:
    """Return the best correlation of what was in the middle of a box with any part of a place."""
    middle = Box(box.x + 0.15 * box.width, box.y, 0.7 * box.width, 0.8 * box.height)
    wanted, searched = part(before, middle), part(now, grown(place, 0.3))
    if not all(
        3 < small <= large for small, large in zip(wanted.shape, searched.shape, strict=True)
    ):
        return 0.0
    return float(cv2.matchTemplate(searched, wanted, cv2.TM_CCORR_NORMED).max())


def core_likeness(before: Levels, now: Levels, box: Box) -> float:
    """Return the correlation of the upper or the lower half of a body, whichever has changed least.

    The sides of a body's box are left out, because they show the room.
    """
    x, width, height = box.x + 0.2 * box.width, 0.6 * box.width, box.height / 2
    halves = (Box(x, box.y + share * box.height, width, height) for share in (0, 0.5))
    return max(correlation(before, now, half) for half in halves)


def part(pixels: NDArray[Any], box: Box) -> NDArray[Any]:
    """Return a view of what lies inside both the picture and the box."""
    left, top = max(math.floor(box.x), 0), max(math.floor(box.y), 0)
    right, bottom = math.ceil(box.x + box.width), math.ceil(box.y + box.height)
    return pixels[top : max(bottom, 0), left : max(right, 0)]


def blobs(mask: Mask) -> list[Box]:
    """Return the boxes round a mask's parts, largest first. Parts within GAP_PX are one."""
    joined = cv2.dilate(mask, np.ones((GAP_PX, GAP_PX), np.uint8))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = []
    for x, y, width, height in map(cv2.boundingRect, outlines):
        left, top, *size = cv2.boundingRect(mask[y : y + height, x : x + width])
        boxes.append(Box(x + left, y + top, *size))
    return sorted(boxes, key=lambda box: -box.area)


def densest(mask: Mask, box: Box) -> Box:
    """Slide a box to where it holds the most of a mask, and no further than it must."""
    rows, columns = mask.shape
    width, height = min(math.ceil(box.width), columns), min(math.ceil(box.height), rows)
    sums = np.asarray(cv2.integral(mask))
    held = (
        sums[height:, width:]
        - sums[:-height, width:]
        - sums[height:, :-width]
        + sums[:-height, :-width]
    )
    pull = _PULL * held.max() / width
    down, across = np.indices(held.shape)
    top, left = np.unravel_index(
        (held - pull * np.hypot(across - box.x, down - box.y)).argmax(), held.shape
    )
    return Box(float(left), float(top), box.width, box.height)
