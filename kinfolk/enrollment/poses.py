"""Which way a face is turned, and which poses a person has shown."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from kinfolk.values import Capture, Crop

_TURNED = np.array([0.15, 0.055])
"""How far the nose moves across and down, in eye distances, when a head is turned.

Among one person's press photos (LFW) the standard deviations are 0.14 and 0.03.
"""
_RESTING_LOOKS = 3


class Pose(StrEnum):
    STRAIGHT = "straight"
    LEFT = "left"
    RIGHT = "right"
    UP = "up"
    DOWN = "down"


class Poses:
    """Keeps one capture of each pose that one face shows.

    Noses differ and cameras stand above or beside a screen, so a pose is measured from where the
    face rested in its first looks.
    """

    def __init__(self) -> None:
        self.shown: dict[Pose, Capture] = {}
        self._first: list[Capture] = []

    def see(self, capture: Capture, posing: bool) -> None:
        """Talking moves the mouth as a nod does, so a turn counts only while `posing`."""
        if len(self._first) < _RESTING_LOOKS:
            self._first.append(capture)
        if len(self._first) < _RESTING_LOOKS:
            return
        *first, nose = _noses([*self._first, capture])
        resting = np.median(first, axis=0)
        straightest = np.linalg.norm((first - resting) / _TURNED, axis=1).argmin()
        self.shown.setdefault(Pose.STRAIGHT, self._first[straightest])
        if posing:
            self.shown.setdefault(_pose(nose - resting), capture)


def poses_in(captures: Sequence[Capture]) -> set[Pose]:
    """Return the poses among a person's stored faces."""
    noses = _noses(captures)
    return {_pose(nose - np.median(noses, axis=0)) for nose in noses}


def _noses(captures: Iterable[Capture]) -> list[NDArray[np.float64]]:
    """Return where each nose is from the middle of eyes and mouth, whatever the head's tilt."""
    noses = []
    for points in (c.media.landmarks for c in captures if isinstance(c.media, Crop)):
        x, y = points[1] - points[0]
        nose = points[2] - points[[0, 1, 3, 4]].mean(axis=0)
        noses.append(np.array([[x, y], [-y, x]], float) @ nose / max(x * x + y * y, 1))
    return noses


def _pose(turn: NDArray[np.float64]) -> Pose:
    across, down = turn / _TURNED
    if max(abs(across), abs(down)) < 1:
        return Pose.STRAIGHT
    if abs(across) >= abs(down):
        return Pose.LEFT if across > 0 else Pose.RIGHT  # Their left is the picture's right.
    return Pose.DOWN if down > 0 else Pose.UP
