"""Tells a dead camera, which repeats its last picture, from a still room.

A living sensor has noise. An encoder may hide that, but not in a key frame. A dead camera may go on
drawing its clock, which is small and lies near the top or the bottom.
"""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.events import Pixels
from kinfolk.sensing.vision.pixels import Grey

DEAD_AFTER_S = 10.0
_CHECK_EVERY_S = 1.0
_BLACK = 32
"""An unlit room or a closed shutter clips to black, and shows nobody who is not there."""
_BLOCK_PX = 16
"""A macroblock, which an encoder either repeats exactly or not at all."""
_CLOCK_BAND = 0.2
"""The share of the height, at the top and at the bottom, in which a clock is expected."""
_CLOCK_AREA = 0.06
"""The share of the picture that a clock may change."""
_DETAIL_LEVELS, _MIN_DETAILED = 4.0, 0.1
"""Flat blocks lose their noise even in a key frame. Only those with this deviation are evidence,
and this share of the blocks must have it."""
_MOVED_LEVELS = 8
"""A block's mean change above this is more than quantisation makes."""
_REPEATED, _NOISY = 0.4, 0.05
"""The shares of exactly repeated blocks that begin and end the suspicion of re-encoding."""

Blocks: TypeAlias = NDArray[np.bool_]


class Repeats:
    def __init__(self) -> None:
        self._exact, self._reencoded = _ExactRepeats(), _ReencodedRepeats()

    def is_dead(self, pixels: Pixels, at_s: float, key_frame: bool, after_predicted: bool) -> bool:
        """`after_predicted` says that the stream had predicted frames since the last picture."""
        exact = self._exact.is_dead(pixels, at_s, key_frame)
        # MJPEG, with key frames alone, can repeat most blocks of a living picture.
        return self._reencoded.is_dead(pixels, at_s, key_frame and after_predicted) or exact


class _ExactRepeats:
    """Nothing but a clock changes by a single level."""

    def __init__(self) -> None:
        self._picture: Grey | None = None
        self._changed_s = float("-inf")
        self._key_since = False
        self._telling: bool | None = None

    def is_dead(self, pixels: Pixels, at_s: float, key_frame: bool) -> bool:
        if at_s - self._changed_s < _CHECK_EVERY_S:
            return False
        picture = pixels.grey()
        if not self._repeats(picture):
            self._picture, self._changed_s, self._key_since = picture, at_s, False
            self._telling = None
            return False
        self._key_since |= key_frame
        if not self._key_since or at_s - self._changed_s < DEAD_AFTER_S:
            return False
        if self._telling is None:
            self._telling = bool(_detailed(picture).any())
        # Beside a clock, a bare wall is no evidence.
        return self._telling or np.array_equal(picture, np.asarray(self._picture))

    def _repeats(self, picture: Grey) -> bool:
        first = self._picture
        if first is None or first.shape != picture.shape or picture.max() < _BLACK:
            return False
        return _is_clock(np.not_equal(picture, first))


class _ReencodedRepeats:
    """H.264 predicts each block from its neighbours, so a clock disturbs a key frame far from it.

    Yet many blocks come out exactly as in the key frame before, which under noise hardly any do.
    """

    def __init__(self) -> None:
        self._key_frame: Grey | None = None
        self._suspected_s = 0.0
        self._first: Grey | None = None
        self._checked_s = float("-inf")
        self._dead = False

    def is_dead(self, pixels: Pixels, at_s: float, key_frame: bool) -> bool:
        if key_frame:
            self._compare(pixels.grey(), at_s)
        if self._first is not None and (self._dead or at_s - self._checked_s >= _CHECK_EVERY_S):
            self._checked_s = at_s
            if _has_moved(pixels.grey(), self._first):
                self._first, self._dead = None, False
        return self._dead

    def _compare(self, picture: Grey, at_s: float) -> None:
        last, self._key_frame = self._key_frame, picture
        repeated = 0.0 if last is None else _repeated_share(picture, last)
        if repeated < _NOISY:
            self._first, self._dead = None, False
        elif repeated >= _REPEATED:
            if self._first is None:
                self._first, self._suspected_s = picture, at_s
            self._dead = at_s - self._suspected_s >= 2 * DEAD_AFTER_S


def _middle(rows: int) -> slice:
    band = int(_CLOCK_BAND * rows)
    return slice(band, rows - band)


def _is_clock(changed: NDArray[np.bool_]) -> bool:
    """Whether the changed pixels or blocks are no more than a clock's."""
    in_middle = changed[_middle(len(changed))].any()
    return not in_middle and int(np.count_nonzero(changed)) <= _CLOCK_AREA * changed.size


def _block_means(levels: NDArray[np.generic]) -> NDArray[np.float32]:
    rows, columns = (side // _BLOCK_PX for side in levels.shape)
    whole = levels[: rows * _BLOCK_PX, : columns * _BLOCK_PX].astype(np.float32)
    if not whole.size:
        return whole
    return np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), np.float32)


def _detailed(picture: Grey) -> Blocks:
    """Mark the blocks in the middle that have detail, or none if they are too few to judge by."""
    variance = _block_means(np.square(picture, dtype=np.float32)) - _block_means(picture) ** 2
    detailed = np.zeros(variance.shape, np.bool_)
    middle = _middle(len(variance))
    detailed[middle] = variance[middle] > _DETAIL_LEVELS**2
    enough = detailed.sum() >= _MIN_DETAILED * detailed[middle].size
    return detailed if enough else np.zeros_like(detailed)


def _repeated_share(picture: Grey, last: Grey) -> float:
    if picture.shape != last.shape or not (detailed := _detailed(picture)).any():
        return 0.0
    return float((_block_means(picture != last) == 0)[detailed].mean())


def _has_moved(picture: Grey, first: Grey) -> bool:
    if picture.shape != first.shape:
        return True
    return not _is_clock(_block_means(cv2.absdiff(picture, first)) > _MOVED_LEVELS)
