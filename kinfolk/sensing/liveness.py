"""Telling a person from a picture of one, by movement that a flat picture cannot make.

Noise, compression and light change a picture too, but not in the way that a shift of its edges
does. A picture in a hand, or seen by a shaking camera, does shift, but all of a piece.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.glimpses import Glimpse
from kinfolk.values import Box

Edges: TypeAlias = NDArray[np.float32]

_SIDE, _RIM, _BLOCKS = 48, 4, 4
_INSIDE = np.pad(np.ones((_SIDE - 2 * _RIM,) * 2, np.uint8), _RIM)
_FEATURES = np.pad(np.ones((2, 2), bool), 1)

_MOVED_SHARE = 0.36
"""Of a change, the share that a shift explains. Noise gives about 0.1, and harsh light or
compression up to 0.3. Half of the people who sit still for a camera pass this within 160 ms."""
_CHANCE_SHARE = 0.1
_FLAT_LEFTOVER = 0.2
"""Of a movement, what is left when the best movement of a plane is taken out."""
_FLAT_LEFTOVER_PX = 0.08
"""What compression alone leaves over."""
_HAND_PX = 0.18
"""Below this a real head moves all of a piece too, and a hand is seldom so steady."""
_GESTURE_PX, _GESTURE_TIMES = 0.4, 4

_NEW_S, _EVERY_S, _SURE_EVERY_S = 1.0, 0.3, 5.0
_ANCHOR_S = 2.0
_DOUBT_A_SECOND, _MAX_DOUBT = 0.3, 2.5
_SURE_SIGNS, _MAX_SIGNS = 4, 12
_HOLD_S = 4.0
"""Times the cube of the signs of life: a fluke lasts seconds, and a sleeper two hours."""


class Liveness:
    def __init__(self) -> None:
        self.alive = False
        self._anchor: tuple[float, Box, Edges] | None = None
        self._first_s = self._checked_s = self._sign_s = self._flat_s = -math.inf
        self._signs = 0
        self._doubt = 0.0
        """How many signs it would take to outweigh the stillness seen so far."""

    def see(self, glimpse: Glimpse) -> None:
        at_s = glimpse.at_s
        if self._anchor is None:
            self._first_s = self._checked_s = at_s
        elif at_s - self._checked_s < self._interval_s(at_s):
            return
        self._doubt = min(self._doubt + _DOUBT_A_SECOND * (at_s - self._checked_s), _MAX_DOUBT)
        self._checked_s = at_s
        if self.alive and at_s - self._sign_s > _HOLD_S * self._signs**3:
            self.alive, self._signs = False, 0
        now = _edges(glimpse)
        if self._anchor and self._anchor[1] == glimpse.region:
            lively = _is_lively(
                self._anchor[2], now, self._signs >= _SURE_SIGNS, at_s - self._flat_s < _NEW_S
            )
            if lively is not None:
                self._count(at_s, lively)
            elif at_s - self._anchor[0] < _ANCHOR_S:
                return
        self._anchor = at_s, glimpse.region, now

    def _interval_s(self, at_s: float) -> float:
        if not self.alive and at_s - self._first_s < _NEW_S:
            return 0
        return _SURE_EVERY_S if self._signs == _MAX_SIGNS else _EVERY_S

    def _count(self, at_s: float, lively: bool) -> None:
        if not lively:
            self._flat_s = at_s
            return
        self._doubt = max(self._doubt - 1, -1)
        if self._doubt < 0 or self._signs >= _SURE_SIGNS:
            self.alive, self._sign_s = True, at_s
            self._signs = min(self._signs + 1, _MAX_SIGNS)


@dataclass(frozen=True)
class _Change:
    """Between two pictures, block by block, in squared levels."""

    total: Edges
    shifted: Edges
    detail: Edges

    @property
    def shift_px(self) -> float:
        beyond_chance = self.shifted.sum() - _CHANCE_SHARE * self.total.sum()
        return math.sqrt(max(float(beyond_chance / self.detail.sum()), 0))

    @property
    def has_moved(self) -> bool:
        return bool(
            np.average(self.shifted / self.total, weights=np.sqrt(self.detail)) > _MOVED_SHARE
        )

    @property
    def is_gesture(self) -> bool:
        """A blink or a word: the eyes or the mouth changed, and nothing round them did."""
        strong = self.total > _GESTURE_PX**2 * self.detail
        alone = self.total > _GESTURE_TIMES * self.total[~_FEATURES].max()
        return bool((strong & alone & _FEATURES).any())


def _is_lively(before: Edges, now: Edges, trusted: bool, was_flat: bool) -> bool | None:
    """Return None if nothing moved, and False if it moved as a flat picture does."""
    change = _compare(before, now)
    if not change.has_moved:
        return change.is_gesture or None
    if trusted:
        return True
    leftover_px = _compare(before, _aligned(now, before)).shift_px
    if leftover_px > _FLAT_LEFTOVER_PX + 0.05 * min(change.shift_px, 1):
        return True
    if change.shift_px > _HAND_PX and leftover_px < _FLAT_LEFTOVER * change.shift_px:
        return False
    return None if was_flat else True


def _edges(glimpse: Glimpse) -> Edges:
    """Logarithms make light something added, which is taken out with all else that is broad."""
    small = cv2.resize(glimpse.grey.astype(np.float32), (_SIDE, _SIDE))
    levels = np.log(cv2.GaussianBlur(small, (0, 0), 0.9) + 8)
    return np.asarray(levels - cv2.GaussianBlur(levels, (0, 0), 2), np.float32)


def _compare(before: Edges, now: Edges) -> _Change:
    """In each block, fit the difference by a change of contrast and then by a shift."""
    mean = (before + now) / 2
    terms = np.array([mean, *np.gradient(mean), now - before])[:, _RIM:-_RIM, _RIM:-_RIM]
    size = terms.shape[1] // _BLOCKS
    blocks = terms.reshape(4, _BLOCKS, size, _BLOCKS, size).transpose(1, 3, 0, 2, 4)
    blocks = blocks.reshape(_BLOCKS, _BLOCKS, 4, -1).astype(np.float64)
    products = blocks @ blocks.swapaxes(2, 3) + 1e-4 * np.eye(4)
    parts = np.linalg.cholesky(products)[..., 3, :] ** 2
    detail = products[..., 1, 1] + products[..., 2, 2]
    return _Change(parts[..., 1:].sum(axis=2), parts[..., 1:3].sum(axis=2), detail)


def _aligned(moved: Edges, fixed: Edges) -> Edges:
    plane = np.eye(3, dtype=np.float32)
    plane[:2, 2] = cv2.phaseCorrelate(fixed.copy(), moved.copy())[0]
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-5
    with suppress(cv2.error):  # It gives up on pictures that no plane relates.
        cv2.findTransformECC(fixed, moved, plane, cv2.MOTION_HOMOGRAPHY, stop, _INSIDE, 1)
    flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
    size = _SIDE, _SIDE
    return np.asarray(cv2.warpPerspective(moved, plane, size, None, flags, cv2.BORDER_REPLICATE))
