"""Tells a dead camera, which repeats its last picture, from a still room."""

import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.events import Pixels

DEAD_AFTER_S = 10.0
_CHECK_EVERY_S = 1.0
_BLACK = 32
"""An unlit room or a closed shutter clips to black, and shows nobody who is not there."""


class Repeats:
    """A living sensor has noise. An encoder may hide that, but not in a key frame."""

    def __init__(self) -> None:
        self._picture: NDArray[np.uint8] | None = None
        self._changed_s = float("-inf")
        self._key_since = False

    def is_dead(self, pixels: Pixels, at_s: float, key_frame: bool) -> bool:
        if at_s - self._changed_s < _CHECK_EVERY_S:
            return False
        picture = pixels.grey()
        same = self._picture is not None and np.array_equal(picture, self._picture)
        if not same or picture.max() < _BLACK:
            self._picture, self._changed_s, self._key_since = picture, at_s, False
            return False
        self._key_since |= key_frame
        return self._key_since and at_s - self._changed_s >= DEAD_AFTER_S
