"""From a detected face to a look: its crop, its embedding and its flaws."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.cancellation import stop_if_cancelled
from kinfolk.embeddings.interface import Networks
from kinfolk.head_pose import HeadPose
from kinfolk.sensing.vision.detection import (
    distinct,
    find_again,
    find_all,
    find_all_turned,
    find_turned,
    has_finer_detail,
)
from kinfolk.sensing.vision.geometry import (
    cut,
    shared_area,
    side,
    square_around,
    turn_between,
    undo_roll,
    whole,
    with_corners,
)
from kinfolk.sensing.vision.roll import (
    LEEWAY_DEGREES,
    estimate_roll,
    is_plainly_level,
    nearby_roll,
    quarter_turn,
    refine_roll,
)
from kinfolk.values import Box, Crop, Detection, Look, Picture
from kinfolk.words import Flaw

MAX_FACES_IN_PHOTO = 100
MIN_FACE_PX = 16
"""Narrower faces get no look at all: a quarter of them go unrecognised."""

_PORTRAIT_SHARE, _SITTER_PX = 0.3, 56
"""In a portrait, turned faces are sought at the scale that makes the sitter's this large."""
_CROP_TIMES = 1.7
_MAX_CROP_PX = 256
_SAME_FACE = 0.5
_BLANK = 128
_CLOSE_LOOK_PX = 192
_MIN_SCORE = 0.6
_CLEAR_SCORE = 0.75
"""LFW's faces score 0.91 or more, and 0.80 or more with eyes and brow covered."""
_CLEAR_ROLL_SCORE = 0.85
"""Below this at every angle, the scores say little about the roll: covered eyes mislead them."""
_BEARABLE_DEGREES = 30
"""Further from the true roll, landmarks are so wrong that the embedding tells nothing."""
_MAX_RIVAL, _MAX_RIVAL_OF_USUAL = 0.75, 0.9
"""For 99 faces in 100 the next best angle weighs under 0.65 of the true one."""
_NEAR_PX = 40
_MIN_INSIDE = 0.8
_DARK_LEVEL = 35
_BRIGHT_LEVEL = 240
_MIN_SHARPNESS = 0.19
"""LFW's faces score 0.28 to 0.48, and 0.16 when blurred by a twentieth of their width."""


def look_at(picture: Picture, networks: Networks, at_s: float = 0.0) -> list[Look]:
    """Return every face in a still picture, at any angle, largest first."""
    detector = networks.face_detector
    seen: list[Detection] = []
    faces: list[Detection] = []

    def take(found: Iterable[Detection]) -> None:
        rough = sorted(distinct(found, faces), key=lambda face: -face.box.area)
        seen.extend(rough)
        for face in rough[: MAX_FACES_IN_PHOTO - len(faces)]:
            stop_if_cancelled()
            faces.extend(filter(None, [examine(picture, networks, face.box)]))

    take(find_all(picture, detector))
    if sitter := next((face for face in faces if _fills(face, picture)), None):
        take(find_turned(picture, detector, whole(picture), _SITTER_PX / side(sitter.box)))
    else:
        take(find_all_turned(picture, detector))
    if has_finer_detail(picture) and not sitter:
        # The photo may lie on its side, with faces too small for the search above.
        turns = {quarter_turn(face.angle) for face in faces} or {90, 180, 270}
        for angle in sorted(turns - {0}):
            take(find_all(picture, detector, angle))
    boxes = [face.box for face in seen]
    faces = sorted(distinct(faces), key=lambda face: -face.box.area)
    return [take_look(picture, networks, face, at_s, boxes) for face in faces]


def _fills(face: Detection, picture: Picture) -> bool:
    """Whether the picture is an upright portrait of this face."""
    least_px = max(_PORTRAIT_SHARE * max(picture.shape), _SITTER_PX)
    return not face.angle and face.score >= _CLEAR_ROLL_SCORE and side(face.box) >= least_px


def examine(picture: Picture, networks: Networks, box: Box, usual: float = 0.0) -> Detection | None:
    """Detect a face again at the angle and the size where its landmarks are best.

    Most objects fail this, and so does a face of which it is not clear which way up it is.
    `usual` is the roll that it is taken to have unless it shows otherwise.
    """
    face, detector = look_closely(picture, networks, box, usual), networks.face_detector
    if face and is_plainly_level(face) and nearby_roll(picture, detector, face, False) == usual:
        return face
    return align(picture, networks, box, usual, face)


def align(
    picture: Picture, networks: Networks, box: Box, usual: float, face: Detection | None
) -> Detection | None:
    """Try every angle. `face` is what a close look at the usual one gave."""
    roll = estimate_roll(picture, networks.face_detector, box, usual)
    turn = abs(turn_between(roll.angle, usual)) if roll else 180
    bearable = turn <= _BEARABLE_DEGREES
    if roll is None or roll.best.score < _CLEAR_ROLL_SCORE:
        return (
            face if bearable or face is None else _doubt_unless_borne_out(picture, networks, face)
        )
    if roll.rival > (_MAX_RIVAL_OF_USUAL if bearable else _MAX_RIVAL):
        return None
    if turn > LEEWAY_DEGREES:
        angle = refine_roll(picture, networks.face_detector, roll.best.box, roll.angle)
        if face is None or abs(turn_between(angle, usual)) > LEEWAY_DEGREES:
            turned = look_closely(picture, networks, roll.best.box, angle)
            return clearer(face if bearable else None, turned)
    return face


def clearer(*faces: Detection | None) -> Detection | None:
    return max(filter(None, faces), key=lambda face: face.score, default=None)


def _doubt_unless_borne_out(picture: Picture, networks: Networks, face: Detection) -> Detection:
    """Try every angle again at a larger size, where a covered face often scores better."""
    if face.score < _CLEAR_SCORE:
        return face
    roll = estimate_roll(picture, networks.face_detector, face.box, face.angle, _CLOSE_LOOK_PX)
    borne_out = roll and abs(turn_between(roll.angle, face.angle)) <= _BEARABLE_DEGREES
    return face if borne_out else replace(face, score=_MIN_SCORE)


def look_closely(picture: Picture, networks: Networks, box: Box, angle: float) -> Detection | None:
    """Detect a face again, at a roll that is known."""
    face = find_again(picture, networks.face_detector, box, _CLOSE_LOOK_PX, angle)
    wide = face and min(face.box.width, face.box.height) >= MIN_FACE_PX
    return face if face and wide and face.score >= _MIN_SCORE else None


def take_look(
    picture: Picture, networks: Networks, face: Detection, at_s: float, private: Iterable[Box] = ()
) -> Look:
    """The crop may be stored, so other faces and ignored regions, the `private` boxes, go grey."""
    square = square_around(face.box, _CROP_TIMES)
    region = with_corners(square) if face.angle else square
    scale = min(1.0, _MAX_CROP_PX / square.width)
    pixels = cut(picture, region, scale)
    landmarks = (face.landmarks - (region.x, region.y)) * scale

    def crop() -> Crop:
        if not face.angle:
            return Crop(pixels, landmarks.astype(np.float32))
        upright, matrix = undo_roll(pixels, face.angle, (round(square.width * scale),) * 2)
        return Crop(upright, (landmarks @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32))

    def part(box: Box) -> tuple[slice, slice]:
        x, y = box.x - region.x, box.y - region.y
        edges = np.rint(np.array([y, y + box.height, x, x + box.width]) * scale).clip(0).astype(int)
        return slice(*edges[:2]), slice(*edges[2:])

    embedding = networks.face_embedder.embed(crop())
    own = pixels[part(face.box)].copy()
    for box in private:
        if shared_area(box, face.box) < _SAME_FACE * max(box.area, face.box.area):
            pixels[part(box)] = _BLANK
    pixels[part(face.box)] = own
    flaws, pose = _flaws(picture, face), HeadPose.of(face.landmarks)
    return Look(at_s, face.box, crop(), embedding, flaws, pose.is_frontal, pose.is_profile)


def _flaws(picture: Picture, face: Detection) -> frozenset[Flaw]:
    middle = square_around(face.box, 0.75)
    grey = cv2.cvtColor(cut(picture, middle, 48 / middle.width), cv2.COLOR_BGR2GRAY)
    low, high = np.sort(grey, axis=None)[[grey.size // 4, grey.size * 9 // 10]]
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
