"""Turns and scales a face so that its landmarks lie where a network expects them."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from kinfolk.values import Crop, Picture


def align(crop: Crop, template: ArrayLike, side_px: int) -> Picture:
    """Fit a similarity transform by least squares: with points as complex numbers, a line."""
    found, wanted = crop.landmarks @ [1, 1j], np.asarray(template) @ [1, 1j]
    (turn, shift), *_ = np.linalg.lstsq(np.column_stack([found, np.ones_like(found)]), wanted)
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    return np.asarray(cv2.warpAffine(crop.pixels, matrix, (side_px, side_px)), np.uint8)
