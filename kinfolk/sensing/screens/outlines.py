"""Tests of a quadrilateral against a thumbnail, and the search for one that a change fills."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.screens import quadrilaterals as quads
from kinfolk.sensing.screens.levels import quantile
from kinfolk.sensing.screens.memory import Corners
from kinfolk.sensing.screens.quadrilaterals import Mask
from kinfolk.sensing.vision.pixels import Grey

Levels: TypeAlias = NDArray[np.float32]

_ALONG = np.linspace(0.06, 0.94, 24, dtype=np.float32)


@dataclass(frozen=True)
class OutlineParameters:
    min_area: float = 0.011
    """Of the picture. Below this, a hand or a head is hard to tell from a quadrilateral."""
    max_area: float = 0.62
    """Raising it leaves too little of the room to show that the camera stood still."""
    max_aspect: float = 3.2
    """The longer sides over the shorter. Raising it admits the strip that a curtain uncovers."""
    max_skew_deg: float = 35.0
    """Of a corner from a right angle. Raising it admits steeper views, and more shadows."""
    changes: tuple[int, ...] = (7, 16, 36)
    """Grey levels at which a change is outlined. The higher ones shut out a screen's glow."""
    min_fill: float = 0.55
    """The share of the outline that changed. Raising it misses cuts between similar shots."""
    min_support: float = 0.62
    """The share of its edge at which the change stops dead. Raising it misses hidden screens."""
    min_side_support: float = 0.3
    """The same for its worst side."""
    min_step: float = 6.0
    """In grey levels, for an edge. Raising it misses a dark screen's edge on a dark wall."""
    dark: int = 55
    """The brightest grey of a bezel, or of a screen that is off. Raising it admits furniture."""
    bezels: tuple[int, ...] = (24, 36, 55)
    """Grey levels at which a bezel is looked for. Each costs a labelling of the thumbnail."""
    gone_framing: float = 0.35
    gone_continuity: float = 0.6
    """Under the first, or over the second with weak edges, a screen has been taken away."""
    max_surround: float = 2.6
    """A screen's area over that of a picture that it shows between black bars."""


PARAMETERS = OutlineParameters()


def outlines_of_change(change: Levels, abrupt: Grey) -> list[tuple[Corners, float]]:
    """Return the quadrilaterals that a change fills, best first, each with its support.

    `change` is signed. `abrupt` is the part of its size that movement does not explain.
    """
    found: dict[Corners, float] = {}
    for least in PARAMETERS.changes:
        changed = cv2.medianBlur((abrupt > least).view(np.uint8), 3).view(bool)
        for cells in filter(_is_boxy, _blobs(changed)):
            corners = quads.enclosing(cells)
            if corners is None or not is_screen_shaped(corners, change.shape):
                continue
            inside = quads.filled(corners, change.shape)
            if np.mean(np.abs(change[inside]) > PARAMETERS.changes[0]) < PARAMETERS.min_fill:
                continue
            sides = _support(change, corners)
            is_even = len(sides) >= 2 and sides.min() >= PARAMETERS.min_side_support
            if is_even and sides.mean() >= PARAMETERS.min_support:
                found[corners] = float(sides.mean())
    return sorted(found.items(), key=lambda item: -item[1] * quads.area(item[0]) ** 0.25)[:3]


def is_screen_shaped(corners: Corners, shape: tuple[int, ...]) -> bool:
    if not PARAMETERS.min_area <= quads.area(corners) <= PARAMETERS.max_area:
        return False
    sides = quads.sides(corners, shape)
    directions = sides / np.maximum(np.linalg.norm(sides, axis=1, keepdims=True), 1e-6)
    cosines = np.abs((directions * directions[[1, 2, 3, 0]]).sum(axis=1))
    return bool(
        cosines.max() <= np.sin(np.radians(PARAMETERS.max_skew_deg))
        and 1 / PARAMETERS.max_aspect <= quads.aspect(corners, shape) <= PARAMETERS.max_aspect
    )


def framing(picture: Grey, corners: Corners, reach_cells: float = 2) -> float:
    """Return the share of the outline that has a straight edge along it, or that far outside it.

    The worst side has half the say, since a room has straight lines on some sides of anything.
    """
    offsets = np.arange(-2.0, reach_cells + 1)
    x, y = (_across(g / 4, corners, offsets) for g in cv2.spatialGradient(picture))
    if len(x) < 2:
        return 0.0
    sides = quads.sides(corners, picture.shape)[_in_view(corners, picture.shape)]
    cos, sin = (sides / np.linalg.norm(sides, axis=1, keepdims=True)).T[..., None, None]
    across, along = np.abs(x * sin - y * cos), np.abs(x * cos + y * sin)
    edges = (across > PARAMETERS.min_step) & (across > 3 * along)
    shares = (edges[..., 1:] | edges[..., :-1]).mean(axis=1).max(axis=1)
    return float(shares.mean() + shares.min()) / 2


def continuity(picture: Grey, corners: Corners) -> float:
    """Return the correlation of what lies just inside the outline with what lies just outside.

    A wall goes on across a line that is drawn on it, and the picture on a screen does not.
    """
    profiles = _across(picture, corners, np.array([-1.5, 1.5]))
    inner, outer = (profiles - profiles.mean(axis=1, keepdims=True)).reshape(-1, 2).T
    return float(2 * (inner @ outer) / (inner @ inner + outer @ outer + 1))


def has_gone(picture: Grey, corners: Corners) -> bool:
    """Say whether there is only room where a screen was: no edge round it, or none that parts."""
    if continuity(picture, corners) > PARAMETERS.gone_continuity:
        return framing(picture, corners, 4) < 2 * PARAMETERS.gone_framing
    return framing(picture, corners, 4) < PARAMETERS.gone_framing


def with_dark_surround(corners: Corners, picture: Grey) -> Corners:
    """Grow an outline over its black bars and its bezel, if they form a quadrilateral too."""
    inside = quads.filled(corners, picture.shape, 1)
    rim = quads.filled(corners, picture.shape, 2) & ~inside
    if not rim.any():
        return corners
    level = min(quantile(picture[rim], 0.25) + 10, PARAMETERS.dark)
    whole = _solid(inside | (picture <= level), inside)
    if not inside.sum() < whole.sum() <= PARAMETERS.max_surround * inside.sum():
        return corners
    return _fitting(whole) or corners


def blank_round(picture: Grey, changed: Mask) -> Corners | None:
    """Return the dark quadrilateral that holds these cells, if there is one."""
    if (level := quantile(picture[changed], 0.8)) > PARAMETERS.dark:
        return None
    cells = _solid(picture <= level + 12, changed)
    return _fitting(cells) if cells[changed].mean() > 0.95 else None


def within_bezel(picture: Grey, changed: Mask) -> Corners | None:
    """Return the outline of a picture that holds these cells, if a thin dark frame is round it."""
    for level in PARAMETERS.bezels:
        cells = _holding(picture > level, changed)
        if cells[[0, -1]].any() or cells[:, [0, -1]].any():
            continue
        corners = quads.enclosing(cells)
        if corners is None or not is_screen_shaped(corners, picture.shape):
            continue
        sides = _support(cells.astype(np.float32) * 255, corners)
        if sides.mean() > 0.75 and np.mean(quads.filled(corners, picture.shape)[changed]) > 0.8:
            return corners
    return None


def _solid(cells: Mask, seed: Mask) -> Mask:
    """Return the part that holds most of the seed, without a screen's cable and its stand."""
    opened = cv2.morphologyEx(cells.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    return _holding(opened > 0, seed)


def _holding(cells: Mask, seed: Mask) -> Mask:
    _, labels = cv2.connectedComponents(cells.view(np.uint8), connectivity=4)
    counts = np.bincount(labels[seed], minlength=2)[1:]
    return np.asarray((labels == counts.argmax() + 1) & counts.any())


def _fitting(cells: Mask) -> Corners | None:
    corners = quads.enclosing(cells)
    if corners is None or not is_screen_shaped(corners, cells.shape):
        return None
    return corners if cells[quads.filled(corners, cells.shape)].mean() > 0.93 else None


def _blobs(changed: Mask) -> Iterator[Mask]:
    """Yield the two largest connected changes, and then all the sizeable ones as one."""
    least = PARAMETERS.min_area * PARAMETERS.min_fill * changed.size
    if np.count_nonzero(changed) < least:
        return
    _, labels, stats, _ = cv2.connectedComponentsWithStats(changed.view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    areas[0] = 0
    for label in np.argsort(-areas)[:2]:
        if areas[label] >= max(least, areas.max() / 8):
            yield labels == label
    sizeable = areas > areas.max() / 25
    if areas[sizeable].sum() >= max(least, 1.1 * areas.max()):
        yield sizeable[labels]


def _is_boxy(cells: Mask) -> bool:
    """A quick test before the fit: the hull fills most of a rectangle, and the cells a third."""
    hull = quads.hull_of(cells)
    (width, height), area = cv2.minAreaRect(hull)[1], cv2.contourArea(hull)
    return bool(area >= 0.72 * width * height and np.count_nonzero(cells) >= 0.35 * area)


def _support(change: Levels, corners: Corners) -> Levels:
    """Return, for each side in view, the share of it at which the change stops dead."""
    profiles = _across(change, corners, np.array([-1.8, -0.9, 1.2]))
    inner, outer = profiles[..., :2], profiles[..., 2:]
    stops = (np.abs(inner - outer) > PARAMETERS.min_step) & (np.abs(inner) > 2 * np.abs(outer))
    return np.asarray(stops.any(axis=2).mean(axis=1), np.float32)


def _across(picture: NDArray[Any], corners: Corners, outwards_cells: NDArray[np.float64]) -> Levels:
    """Sample across each side that is in view. The axes are side, place along it, and offset."""
    sides = quads.sides(corners, picture.shape)
    normals = sides[:, ::-1] * (1, -1) / np.linalg.norm(sides, axis=1, keepdims=True).clip(1e-6)
    places = _along(corners, picture.shape)[:, :, None] - 0.5
    places = places + outwards_cells[:, None] * normals[:, None, None]
    x, y = places.astype(np.float32).reshape(4, -1, 2).transpose(2, 0, 1)
    samples = cv2.remap(
        picture.astype(np.float32), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(
        samples.reshape(4, len(_ALONG), -1)[_in_view(corners, picture.shape)], np.float32
    )


def _along(corners: Corners, shape: tuple[int, ...]) -> Levels:
    starts, sides = quads.points(corners, shape), quads.sides(corners, shape)
    return starts[:, None] + _ALONG[:, None] * sides[:, None]


def _in_view(corners: Corners, shape: tuple[int, ...]) -> Mask:
    """Say of each side whether most of it is clear of the picture's border."""
    along = _along(corners, shape)
    clear = ((along > 1.5) & (along < np.array(shape[::-1]) - 1.5)).all(axis=2)
    return np.asarray(clear.mean(axis=1) > 0.5)
