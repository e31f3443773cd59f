"""Turns and scales a face so that its landmarks lie where a network expects them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from kinfolk.values import Crop, Landmarks, Picture

_ARCFACE_SIDE_PX = 112
_ARCFACE_X = (38.2946, 73.5318, 56.0252, 41.5493, 70.7299)
_ARCFACE_Y = (51.6963, 51.5014, 71.7366, 92.3655, 92.2041)
_ARCFACE = np.column_stack([_ARCFACE_X, _ARCFACE_Y])
_AXIS = np.array([[1, 1, 0, 0, 0], [0, 0, 0, 1, 1]], np.float32) / 2
"""From five landmarks to the middle of the eyes and that of the mouth."""
_PROFILE_AXIS = (_AXIS @ _ARCFACE - (56, 70)) * 0.95 + (56, 68)
"""Where those lie in a profile: a little smaller and higher, which keeps the chin in."""
_PROFILE_NOSE_ASIDE = 0.2
"""In distances between the eyes. Lowering it embeds more faces twice."""


@dataclass(frozen=True)
class HeadPose:
    """In distances from eyes to mouth."""

    nose_aside: float
    nose_down: float
    eyes_apart: float

    @classmethod
    def of(cls, landmarks: Landmarks) -> "HeadPose":
        eyes, mouth = _AXIS @ landmarks @ [1, 1j]
        down = mouth - eyes if abs(mouth - eyes) >= 1 else 1j
        nose, across = (landmarks[2] @ [1, 1j] - eyes) / down, landmarks[1] - landmarks[0]
        return cls(abs(nose.imag), nose.real, float(np.linalg.norm(across) / abs(down)))

    @property
    def is_profile(self) -> bool:
        return bool(self.nose_aside >= _PROFILE_NOSE_ASIDE * self.eyes_apart)


def standard_face(crop: Crop, side_px: int = _ARCFACE_SIDE_PX) -> Picture:
    """Align to ArcFace's template, which most face networks since expect."""
    return align(crop, _ARCFACE * (side_px / _ARCFACE_SIDE_PX), side_px)


def standard_profile(crop: Crop) -> Picture:
    """Align by the line from eyes to mouth, whose length a turn of the head leaves as it is."""
    ends = np.asarray(_AXIS @ crop.landmarks, np.float32)
    return align(Crop(crop.pixels, ends), _PROFILE_AXIS, _ARCFACE_SIDE_PX)


def align(crop: Crop, template: ArrayLike, side_px: int) -> Picture:
    """Fit a similarity transform by least squares: with points as complex numbers, a line."""
    found, wanted = crop.landmarks @ [1, 1j], np.asarray(template) @ [1, 1j]
    (turn, shift), *_ = np.linalg.lstsq(np.column_stack([found, np.ones_like(found)]), wanted)
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    return np.asarray(cv2.warpAffine(crop.pixels, matrix, (side_px, side_px)), np.uint8)
