"""From a detected face to a look: its crop, its embedding and its flaws."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import Networks
from kinfolk.sensing.finding import distinct, find_again, find_all
from kinfolk.sensing.geometry import cut, shared_area, side, square_around, whole
from kinfolk.values import Box, Crop, Detection, Look, Picture
from kinfolk.words import Flaw

MAX_FACES_IN_PHOTO = 100
MIN_FACE_PX = 16
"""Narrower faces get no look at all: a quarter of them go unrecognised."""

_CROP_TIMES = 1.7
_MAX_CROP_PX = 256
_SAME_FACE = 0.5
_BLANK = 128
_CLOSE_LOOK_PX = 192
_MIN_SCORE = 0.6
_CLEAR_SCORE = 0.75
"""LFW's faces score 0.91 or more, and 0.80 or more with eyes and brow covered."""
_NEAR_PX = 40
_MIN_INSIDE = 0.8
_DARK_LEVEL = 35
_BRIGHT_LEVEL = 240
_MIN_SHARPNESS = 0.19
"""LFW's faces score 0.28 to 0.48, and 0.16 when blurred by a twentieth of their width."""


def look_at(picture: Picture, networks: Networks, at_s: float = 0.0) -> list[Look]:
    """Return every face in a still picture, largest first."""
    rough = sorted(find_all(picture, networks.faces), key=lambda face: -face.box.area)
    close = (examine(picture, networks, face.box) for face in rough[:MAX_FACES_IN_PHOTO])
    faces = sorted(distinct(filter(None, close)), key=lambda face: -face.box.area)
    boxes = [face.box for face in rough]
    return [take_look(picture, networks, face, at_s, boxes) for face in faces]


def examine(picture: Picture, networks: Networks, box: Box) -> Detection | None:
    """Detect a face again at the size where its landmarks are best. Most objects fail this."""
    face = find_again(picture, networks.faces, box, _CLOSE_LOOK_PX)
    return face if face and face.score >= _MIN_SCORE and face.box.width >= MIN_FACE_PX else None


def take_look(
    picture: Picture, networks: Networks, face: Detection, at_s: float, private: Iterable[Box] = ()
) -> Look:
    """The crop may be stored, so other faces and ignored regions, the `private` boxes, go grey."""
    region = square_around(face.box, _CROP_TIMES)
    scale = min(1.0, _MAX_CROP_PX / region.width)
    landmarks = (face.landmarks - (region.x, region.y)) * scale
    crop = Crop(cut(picture, region, scale), landmarks.astype(np.float32))
    embedding = networks.face.embed(crop)

    def part(box: Box) -> tuple[slice, slice]:
        x, y = box.x - region.x, box.y - region.y
        edges = np.rint(np.array([y, y + box.height, x, x + box.width]) * scale).clip(0).astype(int)
        return slice(*edges[:2]), slice(*edges[2:])

    own = crop.pixels[part(face.box)].copy()
    for box in private:
        if shared_area(box, face.box) < _SAME_FACE * max(box.area, face.box.area):
            crop.pixels[part(box)] = _BLANK
    crop.pixels[part(face.box)] = own
    return Look(at_s, face.box, crop, embedding, _flaws(picture, face))


def _flaws(picture: Picture, face: Detection) -> frozenset[Flaw]:
    middle = square_around(face.box, 0.75)
    grey = cv2.cvtColor(cut(picture, middle, 48 / middle.width), cv2.COLOR_BGR2GRAY)
    low, high = np.percentile(grey, (25, 90))
    height, width = picture.shape[:2]
    features_inside = ((face.landmarks >= 0) & (face.landmarks < (width, height))).all()
    inside = shared_area(face.box, whole(picture)) / face.box.area
    found = {
        Flaw.DARK: high < _DARK_LEVEL,
        Flaw.BRIGHT: low > _BRIGHT_LEVEL,
        Flaw.FAR: side(face.box) < _NEAR_PX,
        Flaw.BLURRED: _sharpness(np.asarray(grey, np.float32)) < _MIN_SHARPNESS,
        Flaw.CUT_OFF: inside < _MIN_INSIDE or not features_inside,
        Flaw.DOUBTFUL: face.score < _CLEAR_SCORE,
    }
    return frozenset(flaw for flaw, present in found.items() if present)


def _sharpness(grey: NDArray[np.float32]) -> float:
    """Fine detail over coarse detail, which light and contrast do not change."""
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.6, 1.2, 4))
    return float(np.std(fine - middle) / (np.std(middle - coarse) + 1e-3))
