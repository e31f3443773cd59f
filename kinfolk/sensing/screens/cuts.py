"""Shot-boundary detection inside a part of the picture, by differences between thumbnails."""

import enum
import math
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.screens import outlines
from kinfolk.sensing.screens import quadrilaterals as quads
from kinfolk.sensing.screens.layouts import is_tile
from kinfolk.sensing.screens.levels import quantile
from kinfolk.sensing.screens.memory import Corners
from kinfolk.sensing.screens.outlines import Levels
from kinfolk.sensing.screens.quadrilaterals import Mask
from kinfolk.sensing.vision.pixels import Grey

_MIN_CHANGE = outlines.PARAMETERS.changes[0]


class Kind(enum.Enum):
    CUT = enum.auto()
    """One picture replaced another at once."""
    DISSOLVE = enum.auto()
    """One still picture faded into another."""
    WIPE = enum.auto()
    """One still picture gave way to another in some other manner, as behind a blind."""
    LIGHTING_UP = enum.auto()
    """A picture appeared on a dark, blank rectangle."""
    JUMP = enum.auto()
    """A part of a picture in a bezel was replaced at once."""


@dataclass(frozen=True)
class CutParameters:
    max_gap_s: float = 1.2
    """Between two thumbnails. Across a longer gap, any movement looks like a cut."""
    dissolve_looks: int = 8
    """The thumbnails that a dissolve may span. Raising it admits doors and blinds."""
    dense_cells: int = 13
    min_density: float = 0.5
    """Of the change, less movement, in a square of `dense_cells`. Lowering it costs time."""
    min_detail: float = 5.0
    """The spread of grey levels in a picture, as opposed to a blank. Raising it misses dim ones."""
    max_blank: float = 4.0
    """The same for a screen that is off. Raising it admits dark rooms behind a hatch."""
    max_likeness: dict[Kind, float] = field(
        default_factory=lambda: {Kind.CUT: 0.6, Kind.WIPE: 0.6, Kind.JUMP: 0.92}
    )
    """The correlation between the two pictures. Raising it admits changes of light."""
    max_stir: float = 0.3
    """The share of edges that change round a cut, over the share inside it."""
    min_framing: float = 0.5
    """The share of the outline that is an edge before and after. A wall has none."""
    max_continuity: float = 0.55
    """Across the outline. Raising it admits a wall, and lowering it misses half-hidden screens."""
    min_landscape: float = 0.9
    """Width over height. Lowering it admits doorways."""
    min_aspect: float = 0.52
    """The same for an upright photo frame. Lowering it admits doors."""
    max_movement: dict[Kind, float] = field(
        default_factory=lambda: {Kind.CUT: 0.55, Kind.JUMP: 0.3, Kind.WIPE: 0.04}
    )
    """What changes in the step before or after, over what the cut does. More admits curtains."""
    max_unblended: float = 0.2
    """The part of a dissolve that no mixture explains. A blind that is half down has 0.5."""
    min_changed: float = 0.15
    """The share of the outline that changes plainly. Lowering it admits a reflection."""
    max_bezel: float = 0.09
    """Of a picture's size: how far away its edge may be in a dark shot. More admits furniture."""
    max_bars: float = 0.3
    """Of a picture's size: how far away a dark screen's edge may be. More admits dark corners."""
    edited_for_s: float = 120.0
    """For which a tile hides the cuts in it. Raising it delays a screen that looked like one."""
    max_still_cells: int = 6
    """That change in a step of a still room, as a clock's do. Raising it looks less often."""


@dataclass(frozen=True, eq=False)
class Cut:
    at_s: float
    kind: Kind
    corners: Corners
    whole: Corners
    """With the black bars and the bezel."""
    is_landscape: bool
    was_alive: bool
    """The old picture moved, or only a part of it was replaced."""
    support: float
    """The share of the outline at which the change stopped dead."""
    before: Levels
    after: Levels
    """Each picture in a few cells, with a mean of 0 and a length of 1."""
    thumbnails: tuple[Grey, Grey]
    """The whole room before and after."""

    def pictures_within(self, corners: Corners) -> list[Levels]:
        """Return `before` and `after` as another outline has them."""
        return [_sketch(thumbnail, corners)[0] for thumbnail in self.thumbnails]


class _Change(NamedTuple):
    at_s: float
    before: Grey
    after: Grey
    earlier: Grey
    later: Grey
    """The differences in the steps on either side."""


class CutDetector:
    """A cut is told one thumbnail late, when it is plain that the change did not go on."""

    def __init__(self, parameters: CutParameters | None = None) -> None:
        self._parameters = parameters or CutParameters()
        span = self._parameters.dissolve_looks
        self.looks: deque[Grey] = deque(maxlen=span + 3)
        self._steps: deque[Grey] = deque(maxlen=span + 2)
        """The difference between each thumbnail and the one before."""
        self._counts: deque[int] = deque(maxlen=span + 2)
        """Of the cells that changed in each step."""
        self._tiles: deque[tuple[float, Corners]] = deque(maxlen=12)
        """When and where a part of an edited recording cut."""
        self._at_s, self._looks_since_cut = -math.inf, span

    @property
    def is_still(self) -> bool:
        return max(self._counts, default=math.inf) < self._parameters.max_still_cells

    def see(self, at_s: float, thumbnail: Grey, known: Mask) -> Cut | None:
        """A change that stays on the `known` cells is not looked into."""
        looks, steps, counts = self.looks, self._steps, self._counts
        follows = 0 < at_s - self._at_s <= self._parameters.max_gap_s
        cut_s, self._at_s = self._at_s, at_s
        if follows and looks[-1].shape == thumbnail.shape:
            steps.append(np.asarray(cv2.absdiff(thumbnail, looks[-1]), np.uint8))
            counts.append(int(np.count_nonzero(steps[-1] > _MIN_CHANGE)))
        else:
            for held in looks, steps, counts:
                held.clear()
        looks.append(thumbnail)
        least = outlines.PARAMETERS.min_area * outlines.PARAMETERS.min_fill * thumbnail.size
        cut = None
        if len(steps) >= 3 and counts[-2] >= least / 3:
            cut = self._across(cut_s, 1, known, least) if counts[-2] >= least else None
            has_settled = counts[-2] - counts[-1] >= max(least / 3, counts[-2] / 2)
            is_new = self._looks_since_cut >= self._parameters.dissolve_looks
            if not cut and has_settled and is_new and len(steps) == steps.maxlen:
                cut = self._across(cut_s, self._parameters.dissolve_looks, known, least)
        self._looks_since_cut = 0 if cut else self._looks_since_cut + 1
        return cut

    def _across(self, at_s: float, span: int, known: Mask, least: float) -> Cut | None:
        """Look for a cut between the thumbnail before the last, and the one `span` before that."""
        before, after = self.looks[-2 - span], self.looks[-2]
        movement = np.asarray(cv2.max(self._steps[-2 - span], self._steps[-1]), np.uint8)
        abrupt = np.asarray(
            cv2.subtract(cv2.absdiff(before, after), cv2.add(movement, movement)), np.uint8
        )
        changed = abrupt > _MIN_CHANGE
        count = np.count_nonzero(changed)
        if count < least or np.count_nonzero(changed & ~known) < max(least / 4, count / 10):
            return None
        if not self._is_dense(changed, movement, span):
            return None
        change = _Change(at_s, before, after, self._steps[-2 - span], self._steps[-1])
        cut = self._outlined(change, abrupt, Kind.CUT if span == 1 else Kind.WIPE)
        if span > 1 or np.count_nonzero(plain := abrupt > 2 * _MIN_CHANGE) < least / 2:
            return cut
        # Only a part of a screen may have changed, so its own frame is looked for too.
        kind, corners = Kind.LIGHTING_UP, outlines.blank_round(before, plain)
        if corners is None:
            kind, corners = Kind.JUMP, outlines.within_bezel(after, plain)
        if corners is None or (cut and quads.area(cut.whole) > 0.7 * quads.area(corners)):
            return cut
        return self._judged(change, kind, corners, 0.0) or cut

    def _outlined(self, change: _Change, abrupt: Grey, kind: Kind) -> Cut | None:
        signed = change.after.astype(np.float32) - change.before
        for corners, support in outlines.outlines_of_change(signed, abrupt):
            if cut := self._judged(change, kind, corners, support):
                is_blend = cut.kind is Kind.WIPE and self._is_blend(corners)
                return replace(cut, kind=Kind.DISSOLVE) if is_blend else cut
        return None

    def _is_dense(self, changed: Mask, movement: Grey, span: int) -> bool:
        """A quick test that spares the search for outlines while somebody merely moves."""
        moved = movement > 2 * _MIN_CHANGE
        x, y, width, height = cv2.boundingRect(changed.view(np.uint8))
        part = slice(y, y + height), slice(x, x + width)
        surplus = changed[part].astype(np.float32) - moved[part] * np.float32(2 if span == 1 else 6)
        side = self._parameters.dense_cells
        shares = cv2.blur(surplus, (side, side), borderType=cv2.BORDER_CONSTANT)
        return bool(shares.max() >= self._parameters.min_density)

    def _judged(self, change: _Change, kind: Kind, corners: Corners, support: float) -> Cut | None:
        """Return the cut, if the change within this outline is one."""
        parameters, (at_s, before, after, earlier, _) = self._parameters, change
        inside, aspect = quads.filled(corners, after.shape, -1), quads.aspect(corners, after.shape)
        if not inside.any() or self._is_edited(change, corners) or aspect < parameters.min_aspect:
            return None
        (old, old_detail), (new, new_detail) = _sketch(before, corners), _sketch(after, corners)
        is_landscape = aspect >= parameters.min_landscape
        was_dark = quantile(before[inside], 0.9) < outlines.PARAMETERS.dark
        if was_dark and old_detail < parameters.max_blank:
            kind, old = Kind.LIGHTING_UP, np.zeros_like(old)
            fits = is_landscape and self._lights_up(change, corners, inside)
        else:
            fits = (
                kind is not Kind.LIGHTING_UP
                and old_detail >= parameters.min_detail
                and float(old @ new) <= parameters.max_likeness[kind]
                and self._replaces(change, kind, corners, inside)
            )
        if not fits or new_detail < parameters.min_detail:
            return None
        if not self._stands_alone(change, corners, inside):
            return None
        whole = outlines.with_dark_surround(corners, np.asarray(cv2.max(before, after), np.uint8))
        was_alive = kind is Kind.JUMP or _share_of(earlier, inside) * inside.sum() >= 2
        pictures = old, new, (before, after)
        return Cut(at_s, kind, corners, whole, is_landscape, bool(was_alive), support, *pictures)

    def _lights_up(self, change: _Change, corners: Corners, inside: Mask) -> bool:
        parameters = self._parameters
        reach_cells = parameters.max_bars * math.sqrt(inside.sum())
        return (
            _share_of(cv2.absdiff(change.before, change.after), inside) >= parameters.min_changed
            and outlines.framing(change.before, corners, reach_cells) >= parameters.min_framing
        )

    def _replaces(self, change: _Change, kind: Kind, corners: Corners, inside: Mask) -> bool:
        changed = _share_of(cv2.absdiff(change.before, change.after), inside)
        moved = max(_share_of(change.earlier, inside), _share_of(change.later, inside))
        return (
            changed >= self._parameters.min_changed
            and moved <= self._parameters.max_movement[kind] * changed
            and all(self._is_framed(picture, corners) for picture in (change.before, change.after))
        )

    def _is_framed(self, picture: Grey, corners: Corners) -> bool:
        bezel_cells = self._parameters.max_bezel * math.sqrt(quads.area(corners) * picture.size)
        return (
            outlines.framing(picture, corners, max(bezel_cells, 2)) >= self._parameters.min_framing
            and outlines.continuity(picture, corners) <= self._parameters.max_continuity
        )

    def _is_blend(self, corners: Corners) -> bool:
        """Say whether each thumbnail of the latest slow change is a mixture of its two ends."""
        inside = quads.filled(corners, self.looks[-1].shape, -1)
        first, *between, last = (look[inside].astype(np.float32) for look in list(self.looks)[1:-1])
        change, partial = last - first, np.array(between) - first
        rest = partial - np.outer(partial @ change / (change @ change), change)
        return bool(
            np.linalg.norm(rest, axis=1).max()
            < self._parameters.max_unblended * np.linalg.norm(change)
        )

    def _is_edited(self, change: _Change, corners: Corners) -> bool:
        if is_tile(corners, change.after):
            self._tiles.append((change.at_s, corners))
            return True
        return any(
            0 <= change.at_s - at_s < self._parameters.edited_for_s
            and quads.share_on(corners, tile) > 0.5
            for at_s, tile in self._tiles
        )

    def _stands_alone(self, change: _Change, corners: Corners, inside: Mask) -> bool:
        """Say whether the room stayed as it was, both near the outline and everywhere else."""
        stirred = _edges_changed(change.before, change.after)
        around = ~quads.filled(corners, inside.shape, 3)
        near = around & quads.filled(corners, inside.shape, 9)
        most = self._parameters.max_stir * stirred[inside].mean()
        return bool(near.any() and max(stirred[near].mean(), stirred[around].mean()) < most)


def _share_of(difference: NDArray[Any], inside: Mask) -> float:
    """Return the share of these cells that changed plainly."""
    return float(np.mean(difference[inside] > 2 * _MIN_CHANGE))


def _sketch(picture: Grey, corners: Corners) -> tuple[Levels, float]:
    """Return the rectified picture less its shading, at length 1, and its spread of grey."""
    outline = quads.points(corners, picture.shape)
    outline += 0.14 * (outline.mean(axis=0) - outline) - 0.5
    matrix = cv2.getPerspectiveTransform(outline, quads.points(quads.of_region((0, 0, 31, 23))))
    flat = cv2.warpPerspective(picture, matrix, (32, 24), borderMode=cv2.BORDER_REPLICATE)
    cells = cv2.resize(flat.astype(np.float32), (16, 12), interpolation=cv2.INTER_AREA)
    detail = (cells - cv2.GaussianBlur(cells, (0, 0), 3)).ravel()
    detail -= detail.mean()
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-3), np.float32), float(detail.std())


def _edges_changed(before: Grey, after: Grey) -> Mask:
    """Mark the edges that came, went or turned. More or less light only scales an edge."""
    old, new = (np.array(cv2.spatialGradient(p), np.float32) / 4 for p in (before, after))
    lengths = np.abs(old).sum(axis=0), np.abs(new).sum(axis=0)
    return np.asarray(np.abs(new - old).sum(axis=0) > 10 + 0.75 * np.maximum(*lengths))
