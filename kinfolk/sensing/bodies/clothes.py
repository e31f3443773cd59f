"""Re-identification by the colours of somebody's top and trousers, for after a crossing."""

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.vision.geometry import cut
from kinfolk.values import Box, Picture

Clothes = NDArray[np.float32]

_SAMPLED_PX = 12


def clothes_in(picture: Picture, body: Box) -> Clothes:
    """Return the median CIELAB colours of the upper and the lower middle of a body's box."""
    x, y = body.x + 0.3 * body.width, body.y + 0.2 * body.height
    middle = Box(x, y, max(0.4 * body.width, 2), max(0.6 * body.height, 2))
    small = cut(picture, middle, 2 * _SAMPLED_PX / max(middle.width, middle.height))
    levels = np.asarray(cv2.resize(small, (_SAMPLED_PX, 2 * _SAMPLED_PX)), np.float32) / 255
    bands = np.asarray(cv2.cvtColor(levels, cv2.COLOR_BGR2Lab), np.float32).reshape(2, -1, 3)
    return np.asarray(np.median(bands, axis=1), np.float32)


def difference(one: Clothes, other: Clothes) -> float:
    """In ΔE. Lightness counts half, since it changes from one end of a room to the other."""
    return float(np.linalg.norm((one - other) * (0.5, 1, 1), axis=1).mean())
