"""Masks that cut somebody out of a picture: 255 on them, and 0 elsewhere."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.lab.scenarios.labels import Point
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.values import Picture

_MIN_DIFFERENCE = 48
"""Levels in any colour. Lowering it takes in shadows, and raising it loses pale clothes."""
_MIN_BLUENESS = 0.45
"""As a share of the backdrop's. Lowering it keeps less of a shadow, and eats into dark hair."""
_SPECK = np.ones((3, 3), np.uint8)
_GAP = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


def before(empty: Picture, picture: Picture) -> Grey:
    """Difference matting against the same view with nobody in it."""
    difference = cv2.absdiff(cv2.blur(picture, (3, 3)), cv2.blur(empty, (3, 3)))
    return _largest(np.maximum.reduce(cv2.split(difference)) > _MIN_DIFFERENCE)


def before_blue(picture: Picture) -> Grey:
    """Chroma keying, for a backdrop that fills the top corners."""
    blue, _, red = cv2.split(cv2.blur(picture, (3, 3)))
    blueness = cv2.subtract(blue, red)
    return _largest(blueness < _MIN_BLUENESS * blueness[:8, [0, -1]].mean())


def inside(outline: Sequence[Point], picture: Picture) -> Grey:
    mask = np.zeros(picture.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.multiply(outline, mask.shape[::-1]).round().astype(np.int32)], 255)
    return mask


def _largest(found: NDArray[Any]) -> Grey:
    """Keep the largest blob, with its holes filled."""
    opened = cv2.morphologyEx(found.astype(np.uint8), cv2.MORPH_OPEN, _SPECK)
    closed = cv2.morphologyEx(opened, cv2.MORPH_CLOSE, _GAP)
    blobs, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    mask = np.zeros(found.shape, np.uint8)
    if blobs:
        cv2.fillPoly(mask, [max(blobs, key=cv2.contourArea)], 255)
    return np.asarray(cv2.erode(mask, _SPECK), np.uint8)
