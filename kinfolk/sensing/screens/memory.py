"""A found screen, and all that is remembered about a room's screens."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeAlias

Corners: TypeAlias = tuple[tuple[float, float], ...]
"""Four points as fractions of the picture, clockwise from the top left. One may lie outside it."""
Landmarks: TypeAlias = tuple[tuple[float, float, int], ...]
"""x and y as fractions of the picture, and the direction of the gradient from 0 to 179 degrees."""


@dataclass(frozen=True)
class Screen:
    id: str
    corners: Corners

    @property
    def region(self) -> tuple[float, float, float, float]:
        """x, y, width and height of the rectangle round it, within the picture."""
        xs, ys = ([min(max(v, 0), 1) for v in vs] for vs in zip(*self.corners, strict=True))
        x, y, right, bottom = (round(v, 3) for v in (min(xs), min(ys), max(xs), max(ys)))
        return x, y, round(right - x, 3), round(bottom - y, 3)

    def lies_on(self, places: Sequence["Screen"]) -> bool:
        """Say whether the middle of this is in one of them."""
        x, y = (sum(values) / 4 for values in zip(*self.corners, strict=True))
        return any(place.holds(x, y) for place in places)

    def holds(self, x: float, y: float) -> bool:
        sides = pairwise((*self.corners, self.corners[0]))
        return all((x1 - x0) * (y - y0) >= (y1 - y0) * (x - x0) for (x0, y0), (x1, y1) in sides)


@dataclass(frozen=True)
class ScreenMemory:
    """All that outlasts a restart."""

    screens: tuple[Screen, ...] = ()
    landmarks: Landmarks = ()
    idle_h: dict[str, int] = field(default_factory=dict)
    """By a screen's id: the whole hours of watching since it last showed anything."""
