"""Turns and scales a face so that its landmarks lie where a network expects them."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from kinfolk.head_pose import EYES_AND_MOUTH
from kinfolk.values import Crop, Picture

_ARCFACE_SIDE_PX = 112
_ARCFACE_X = (38.2946, 73.5318, 56.0252, 41.5493, 70.7299)
_ARCFACE_Y = (51.6963, 51.5014, 71.7366, 92.3655, 92.2041)
_ARCFACE = np.column_stack([_ARCFACE_X, _ARCFACE_Y])
_PROFILE_AXIS = (EYES_AND_MOUTH @ _ARCFACE - (56, 70)) * 0.95 + (56, 68)
"""Where a profile's eyes and mouth go: a little nearer together, and higher."""


def standard_face(crop: Crop, side_px: int = _ARCFACE_SIDE_PX) -> Picture:
    """Align to ArcFace's template, which most face networks since expect."""
    return align(crop, _ARCFACE * (side_px / _ARCFACE_SIDE_PX), side_px)


def standard_profile(crop: Crop) -> Picture:
    """Align by the line from eyes to mouth, whose length a turn of the head leaves as it is."""
    ends = np.asarray(EYES_AND_MOUTH @ crop.landmarks, np.float32)
    return align(Crop(crop.pixels, ends), _PROFILE_AXIS, _ARCFACE_SIDE_PX)


def align(crop: Crop, template: ArrayLike, side_px: int) -> Picture:
    """Fit a similarity transform by least squares: with points as complex numbers, a line."""
    found, wanted = crop.landmarks @ [1, 1j], np.asarray(template) @ [1, 1j]
    (turn, shift), *_ = np.linalg.lstsq(np.column_stack([found, np.ones_like(found)]), wanted)
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    return np.asarray(cv2.warpAffine(crop.pixels, matrix, (side_px, side_px)), np.uint8)
