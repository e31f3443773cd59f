"""Small grey copies of a face, frame by frame: what continuity, life and talking are read from."""

from dataclasses import dataclass

import cv2

from kinfolk.sensing.vision.geometry import cut_upright, shrink
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.values import Box, Landmarks

PATCH_PX = 96
PATCH_TIMES = 1.6
"""A patch's side, in sides of its face."""

_SKETCH_PX = 24
_INNER = slice(5, _SKETCH_PX - 5)


@dataclass(frozen=True, eq=False)
class FacePatch:
    at_s: float
    region: Box
    angle: float
    """The face's roll, which is undone in `grey`."""
    grey: Grey
    landmarks: Landmarks | None = None
    """In the frame's pixels, if the detector ran on this frame."""


def take_patch(at_s: float, grey: Grey, region: Box, angle: float) -> FacePatch:
    return FacePatch(at_s, region, angle, cut_upright(grey, region, PATCH_PX, angle))


def sketch(patch: FacePatch) -> Grey:
    """So small that noise and the movement of lips hardly show."""
    return shrink(patch.grey, _SKETCH_PX, _SKETCH_PX)


def unlikeness(before: Grey, now: Grey) -> float:
    """Return 0 for sketches of the same face, whatever the light and wherever it has slid to."""
    return (
        1 - cv2.minMaxLoc(cv2.matchTemplate(now, before[_INNER, _INNER], cv2.TM_CCOEFF_NORMED))[1]
    )


def has_stirred(before: Grey, now: Grey) -> bool:
    return cv2.norm(before, now, cv2.NORM_INF) > 8


def has_moved(before: Grey, now: Grey) -> bool:
    return cv2.norm(before, now, cv2.NORM_L1) > 8 * before.size
