"""Whether the camera has moved, by the direction of the room's strongest edges.

The landmarks are all that is stored about a view: a place and an angle for each of at most some
150 points, with no grey levels. Points on people and on screens are left out.
"""

import enum
import math
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.screens.levels import quantile
from kinfolk.sensing.screens.memory import Landmarks
from kinfolk.sensing.screens.quadrilaterals import Mask
from kinfolk.sensing.vision.pixels import Grey

Directions: TypeAlias = NDArray[np.complex64]
"""Each cell's gradient with its angle doubled, so that an edge and its negative are alike."""


@dataclass(frozen=True)
class LandmarkParameters:
    block_cells: int = 11
    """Each block gives one landmark at most. Smaller ones would begin to make a drawing."""
    min_gradient: float = 6.0
    """In grey levels across two cells. Raising it makes dim rooms count as too dark to judge."""
    noise_times: float = 6.0
    """An edge must also be this many times the lower quartile. Lowering it admits night's noise."""
    min_count: int = 12
    """Of landmarks in view. With fewer, chance decides."""
    same: float = 0.45
    """The mean agreement of a view that stayed. Raising it takes new furniture for a move."""
    other: float = 0.25
    """Below this, the view is another one. Raising it takes night mode for a move."""
    min_shift_cells: int = 3
    max_shift_cells: int = 24
    """Raising it costs its square in time, while a view is in doubt."""
    shift_margin: float = 0.2
    """By which a shifted view must agree better. Raising it misses small moves."""


PARAMETERS = LandmarkParameters()


class ViewMatch(enum.Enum):
    SAME = enum.auto()
    SHIFTED = enum.auto()
    OTHER = enum.auto()
    """Another view, or something large before the lens."""
    PARTLY = enum.auto()
    """Too few of the landmarks are there, but more than chance gives."""
    UNCLEAR = enum.auto()
    """Too dark or too hidden to say."""


def directions(thumbnail: Grey) -> Directions:
    x, y = cv2.spatialGradient(cv2.GaussianBlur(thumbnail, (3, 3), 0))
    gradient = (x.astype(np.float32) + 1j * y.astype(np.float32)) / 4
    return np.asarray(gradient**2 / (np.abs(gradient) + 1e-3), np.complex64)


def find_landmarks(earlier: Directions, now: Directions, hidden: Mask) -> Landmarks:
    """Take the strongest edge of each block, among those that are the same at both times."""
    strength = np.minimum(np.abs(earlier), np.abs(now))
    least = max(PARAMETERS.min_gradient, PARAMETERS.noise_times * quantile(strength, 0.25))
    strength[hidden | (np.abs(now - earlier) > strength / 2)] = 0
    (rows, columns), side = now.shape, PARAMETERS.block_cells
    found = []
    for top in range(1, rows - side, side):
        for left in range(1, columns - side, side):
            down, across = divmod(
                int(strength[top : top + side, left : left + side].argmax()), side
            )
            if strength[y := top + down, x := left + across] >= least:
                degrees = round(math.degrees(np.angle(now[y, x])) / 2) % 180
                found.append((round((x + 0.5) / columns, 3), round((y + 0.5) / rows, 3), degrees))
    return tuple(found)


def compare(landmarks: Landmarks, now: Directions, hidden: Mask) -> ViewMatch:
    if len(landmarks) < PARAMETERS.min_count:
        return ViewMatch.UNCLEAR
    (rows, columns), (across, down, degrees) = now.shape, np.array(landmarks).T
    x, y = (across * columns).astype(int), (down * rows).astype(int)
    visible = ~hidden[y, x]
    if visible.sum() < max(PARAMETERS.min_count, len(landmarks) / 3):
        return ViewMatch.UNCLEAR
    x, y, turn = x[visible], y[visible], np.exp(-2j * np.radians(degrees[visible]))
    strength = np.abs(now)
    units = now / (strength + PARAMETERS.min_gradient / 3)
    agreement = float(np.mean((units[y, x] * turn).real))
    if agreement > 1 - 1.25 * PARAMETERS.shift_margin:
        return ViewMatch.SAME
    reach = PARAMETERS.max_shift_cells
    padded, side = np.pad(units, reach), 2 * reach + 1
    shifted = np.zeros((side, side), np.float32)
    for top, left, back in zip(y, x, (turn / len(x)).astype(np.complex64), strict=True):
        shifted += (padded[top : top + side, left : left + side] * back).real
    near = slice(reach + 1 - PARAMETERS.min_shift_cells, reach + PARAMETERS.min_shift_cells)
    unmoved = shifted[near, near].max()
    if shifted.max() > max(
        unmoved + PARAMETERS.shift_margin / 2, agreement + PARAMETERS.shift_margin, PARAMETERS.same
    ):
        return ViewMatch.SHIFTED
    if unmoved >= PARAMETERS.same:
        return ViewMatch.SAME
    is_clear = len(find_landmarks(now, now, hidden)) >= 0.5 * len(x)
    if not is_clear:
        return ViewMatch.UNCLEAR
    return ViewMatch.OTHER if agreement < PARAMETERS.other else ViewMatch.PARTLY
