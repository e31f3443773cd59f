"""When a camera counts as moved: its landmarks must stay away, as they may only be hidden."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinfolk.sensing.screens.landmarks import (
    PARAMETERS,
    Directions,
    View,
    compare,
    directions,
    find_landmarks,
)
from kinfolk.sensing.screens.memory import Corners, Landmarks
from kinfolk.sensing.screens.quadrilaterals import filled
from kinfolk.sensing.vision.pixels import Grey


@dataclass(frozen=True)
class ViewParameters:
    shifted_for_s: float = 8.0
    """Lowering it forgets the screens of a camera that is nudged and put back."""
    other_for_s: float = 45.0
    """Of another view that holds still. Lowering it takes somebody before the lens for a move."""
    renew_every_s: float = 6 * 3600.0
    """So that the landmarks follow the furniture. Each renewal is a write to the store."""


class ViewWatch:
    def __init__(self, landmarks: Landmarks = (), parameters: ViewParameters | None = None) -> None:
        self._parameters = parameters or ViewParameters()
        self.landmarks = landmarks
        self.is_same = False
        """The latest thumbnail plainly showed the landmarks."""
        self.is_foreign = False
        """The landmarks were remembered, and the camera has so far shown only another view."""
        self._was_same = not landmarks
        self._earlier: Directions | None = None
        self._away_s = self._age_s = 0.0

    def prime(self, earlier: Grey) -> None:
        """Take an earlier thumbnail, so that the first landmarks need not wait for a second."""
        if not self.landmarks:
            self._earlier = directions(earlier)

    def has_moved(self, watched_s: float, thumbnail: Grey, passing: Sequence[Corners]) -> bool:
        """`passing` is where people and screens are. `watched_s` passed since the last call."""
        parameters, earlier = self._parameters, self._earlier
        now = self._earlier = directions(thumbnail)
        hidden = np.zeros(now.shape, bool)
        for corners in passing:
            hidden |= filled(corners, now.shape, 3)
        view = compare(self.landmarks, now, hidden)
        self.is_same = view is View.SAME
        self._was_same |= self.is_same
        if view is not View.UNCLEAR:
            self.is_foreign = not self._was_same
        self._age_s += watched_s
        steady: Landmarks = ()
        is_new = len(self.landmarks) < PARAMETERS.min_count
        may_renew = is_new or (self.is_same and not 60 < self._age_s < parameters.renew_every_s)
        if earlier is not None and earlier.shape == now.shape and (may_renew or view is View.OTHER):
            steady = find_landmarks(earlier, now, hidden)
        if may_renew and len(steady) > len(self.landmarks) * (1.2 if self._age_s <= 60 else 0.8):
            self.landmarks, self._age_s = steady, 0
        if self.is_same:
            self._away_s = 0
        elif view is View.SHIFTED:
            self._away_s += watched_s * parameters.other_for_s / parameters.shifted_for_s
        elif view is View.OTHER and len(steady) >= len(self.landmarks) / 2:
            self._away_s += watched_s
        return self._away_s >= parameters.other_for_s
