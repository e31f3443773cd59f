"""Estimating a face's roll (its in-plane rotation) from the detector's scores at each angle.

The detector draws nearly upright landmarks whatever the roll, and faces aligned by such landmarks
all resemble one another. Its score does fall off evenly to both sides of the true angle, so the
roll is the centroid of the strongest lobe of scores round the circle.
"""

import math
from collections import deque
from dataclasses import dataclass
from statistics import mode

import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import FaceDetector
from kinfolk.sensing.vision.detection import find_at_angles
from kinfolk.sensing.vision.geometry import turn_between
from kinfolk.values import Box, Detection, Picture

LEEWAY_DEGREES = 12
"""A roll this near the usual one is within the estimate's own error."""
_VIEW_PX = 128
"""At this size the true lobe is narrow, and the false one of an upside-down face is low."""
_STEP_DEGREES = 30.0
_TURNS = np.arange(-6, 6) * _STEP_DEGREES
_FINE_TURNS = np.array([-35.0, -15.0, 15.0, 35.0])
_LOBE_DEGREES = 45
_RIVAL_DEGREES = 90
_FLOOR_SCORE, _SHARPNESS = 0.5, 6
_SNAP_DEGREES, _NEARBY_DEGREES = 6, 22
_HIGH_LOBE_SCORE = 0.85
_TRUE_LOBE = 0.0065
"""Nine in ten upright faces reach this weight, and about one in a thousand at a wrong angle."""
_LEVEL_SCORE, _LEVEL_LEAN, _LEAN_DEGREES = 0.91, -1.0, 3.5
"""Of LFW's faces about 7 in 10 pass upright, 1 in 100 at a roll of 25 to 45°, and none beyond."""
_SAME_SCORE = 0.02
_REMEMBERED_FACES, _UPRIGHT_DEGREES = 8, 60


@dataclass(frozen=True)
class Roll:
    angle: float
    best: Detection
    """The face at the angle where it scored most."""
    rival: float
    """The weight of the best lobe a quarter turn or more away, as a share of this one's."""


def estimate_roll(
    picture: Picture, detector: FaceDetector, box: Box, usual: float, view_px: int = _VIEW_PX
) -> Roll | None:
    """Return None if there is no face here at any angle."""
    angles = usual + _TURNS
    faces = find_at_angles(picture, detector, box, view_px, angles.tolist())
    weights = _weights(faces)
    lobes = weights + (np.roll(weights, 1) + np.roll(weights, -1)) / 2
    peak = int(lobes.argmax())
    turns = (_TURNS - _TURNS[peak] + 180) % 360 - 180
    inside = weights * (abs(turns) <= _LOBE_DEGREES)
    if (best := faces[int(inside.argmax())]) is None or not inside.any():
        return None
    angle = float(angles[peak] + np.average(turns, weights=inside))
    rival = lobes[abs(turns) >= _RIVAL_DEGREES].max() / lobes[peak]
    return Roll(turn_between(angle, 0), best, float(rival))


def refine_roll(picture: Picture, detector: FaceDetector, box: Box, angle: float) -> float:
    """Take the centroid again, from views that lie evenly round an estimate."""
    angles = (angle + _FINE_TURNS).tolist()
    weights = _weights(find_at_angles(picture, detector, box, _VIEW_PX, angles))
    refined = angle + (float(np.average(_FINE_TURNS, weights=weights)) / 2 if weights.any() else 0)
    level = quarter_turn(refined)
    return level if abs(turn_between(refined, level)) < _SNAP_DEGREES else turn_between(refined, 0)


def nearby_roll(
    picture: Picture, detector: FaceDetector, face: Detection, followed: bool
) -> float | None:
    """Find the roll from three views round a detection's angle. None means that all must be tried.

    A face that was not `followed` to this angle could be upside down, so its lobe must be high.
    """
    if not followed and face.score < _HIGH_LOBE_SCORE:
        return None
    turns = np.array([-_STEP_DEGREES, 0, _STEP_DEGREES])
    angles = (face.angle + turns).tolist()
    weights = _weights(find_at_angles(picture, detector, face.box, _VIEW_PX, angles))
    if not weights[1] or not (followed or weights.sum() + weights.max() >= 2 * _TRUE_LOBE):
        return None
    shift = float(np.average(turns, weights=weights))
    if abs(shift) <= LEEWAY_DEGREES:
        return face.angle
    return (
        refine_roll(picture, detector, face.box, face.angle + shift)
        if abs(shift) < _NEARBY_DEGREES
        else None
    )


def quarter_turn(angle: float) -> int:
    return round(angle / 90) % 4 * 90


def is_plainly_level(face: Detection) -> bool:
    """Whether one detection shows that its angle is right. Most upright, clear faces pass."""
    return face.score >= _LEVEL_SCORE and abs(_lean(face) - _LEVEL_LEAN) <= _LEAN_DEGREES


def has_same_roll(face: Detection, earlier: Detection) -> bool:
    alike = abs(face.score - earlier.score) <= _SAME_SCORE
    return (
        alike and face.angle == earlier.angle and abs(_lean(face) - _lean(earlier)) <= _LEAN_DEGREES
    )


class CameraRoll:
    """The quarter turn at which a camera's faces usually are, and so at which it is searched."""

    def __init__(self) -> None:
        self.angle = 0
        self._recent: deque[int] = deque(maxlen=_REMEMBERED_FACES)

    @property
    def is_known(self) -> bool:
        return bool(self._recent)

    def note(self, angle: float) -> None:
        """One upright face outweighs any number of people who lie down."""
        upright = abs(turn_between(angle, 0)) < _UPRIGHT_DEGREES
        self._recent.appendleft(0 if upright else quarter_turn(angle))
        self.angle = 0 if 0 in self._recent else mode(self._recent)


def _lean(face: Detection) -> float:
    """Return the degrees by which the landmarks lean in their view: about a third of the truth."""
    x, y = face.landmarks[3:].mean(axis=0) - face.landmarks[:2].mean(axis=0)
    return turn_between(math.degrees(math.atan2(-x, y)), face.angle)


def _weights(faces: list[Detection | None]) -> NDArray[np.float64]:
    scores = np.array([face.score if face else _FLOOR_SCORE for face in faces])
    return np.asarray((scores - _FLOOR_SCORE) ** _SHARPNESS)
