"""The layouts of an edited recording, whose parts cut as a screen does: bars and split screens."""

import numpy as np

from kinfolk.sensing.screens import quadrilaterals as quads
from kinfolk.sensing.screens.levels import quantile
from kinfolk.sensing.screens.memory import Corners
from kinfolk.sensing.vision.pixels import Grey

_MAX_TILES = 3
"""Across or down. With more, a real screen too often lies on the grid by chance."""
_SLACK_CELLS = 2.0
_MAX_BAR_SPREAD = 3
"""In grey levels. A bar is painted, and a real wall has shading."""


def is_tile(corners: Corners, picture: Grey) -> bool:
    """Say whether an outline lies between two bars, or fills tiles of a grid."""
    outline, size = quads.points(corners, picture.shape), np.array(picture.shape[::-1])
    low, high = outline.min(axis=0).clip(0, size), outline.max(axis=0).clip(0, size)
    if ((low < _SLACK_CELLS) & (high > size - _SLACK_CELLS)).any():
        return True
    if quads.area(corners) < 0.85 * ((high - low) / size).prod():
        return False
    (left, top), (right, bottom) = low.round().astype(int), high.round().astype(int)
    spans = (picture[top:bottom].T, left, right), (picture[:, left:right], top, bottom)
    misses = sorted(m for lines, *ends in spans for m in _off_grid(len(lines), *ends))
    # A cut between dark shots may leave one side of its tile unchanged.
    on_grid = misses[2] <= _SLACK_CELLS and misses[3] <= 4 * _SLACK_CELLS
    return on_grid or any(_is_between_bars(*span) for span in spans)


def _off_grid(length: int, first: int, last: int) -> tuple[float, float]:
    """Return how far each end is from the lines of the best grid. Thin bars do not count."""
    misses = []
    for tile in (length / count for count in range(1, _MAX_TILES + 1)):
        near, far = (end - round(end / tile) * tile for end in (first, last))
        has_bars = abs(near + far) <= _SLACK_CELLS and 0 < near <= 2.5 * _SLACK_CELLS
        misses.append((0.0, 0.0) if has_bars else (abs(near), abs(far)))
    return min(misses, key=sum)


def _is_between_bars(lines: Grey, first: int, last: int) -> bool:
    """Whether these lines are in the middle of a tile, and the rest of it is one flat grey."""
    middle = (first + last) / 2
    for tile in (len(lines) / count for count in range(1, _MAX_TILES + 1)):
        start = middle // tile * tile
        if abs(middle - start - tile / 2) <= _SLACK_CELLS:
            near, far = round(start) + 1, round(start + tile) - 1
            bars = np.concatenate([lines[near : max(first - 2, 0)], lines[last + 2 : far]])
            if bars.size and quantile(bars, 0.92) - quantile(bars, 0.08) <= _MAX_BAR_SPREAD:
                return True
    return False
