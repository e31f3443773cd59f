"""When a camera counts as moved: its landmarks must stay away, as they may only be hidden."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kinfolk.sensing.screens.landmarks import (
    PARAMETERS,
    Directions,
    ViewMatch,
    compare,
    directions,
    find_landmarks,
)
from kinfolk.sensing.screens.memory import Corners, Landmarks
from kinfolk.sensing.screens.quadrilaterals import filled
from kinfolk.sensing.vision.pixels import Grey


@dataclass(frozen=True)
class ViewParameters:
    moved_after_s: dict[ViewMatch, float] = field(
        default_factory=lambda: {
            ViewMatch.SHIFTED: 8.0,
            ViewMatch.OTHER: 120.0,
            ViewMatch.PARTLY: 900.0,
        }
    )
    """Of each such view, holding still. Lowering them takes somebody before the lens for a move."""
    foreign_after_s: float = 8.0
    """Of another view, until the screens are set aside. Raising it hides people for longer."""
    first_step_s: float = 4.0
    """For which a view is taken to have lasted when it is first seen."""
    settling_s: float = 60.0
    """For which new landmarks give way to a fuller set, as when somebody steps aside."""
    renew_every_s: float = 6 * 3600.0
    """So that the landmarks follow the furniture. Each renewal is a write to the store."""


class ViewWatch:
    def __init__(self, landmarks: Landmarks = (), parameters: ViewParameters | None = None) -> None:
        self._parameters = parameters or ViewParameters()
        self.landmarks = landmarks
        self.view = ViewMatch.UNCLEAR
        self.is_foreign = False
        """The camera shows another view just now, though it may not have moved."""
        self._was_same = not landmarks
        self._earlier: Directions | None = None
        self._moved = self._other_s = 0.0
        self._age_s = self._parameters.settling_s if landmarks else 0.0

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

        def steady() -> Landmarks:
            if earlier is None or earlier.shape != now.shape:
                return ()
            return find_landmarks(earlier, now, hidden)

        self._age_s += watched_s
        if self.view is ViewMatch.SAME:  # Whatever has happened may have happened just now.
            watched_s = min(watched_s, parameters.first_step_s)
        view = self.view = compare(self.landmarks, now, hidden)
        if view is ViewMatch.SAME:
            self._was_same, self.is_foreign, self._moved, self._other_s = True, False, 0, 0
        elif view is not ViewMatch.UNCLEAR:
            if view is ViewMatch.SHIFTED or len(steady()) >= len(self.landmarks) / 3:
                self._moved += watched_s / parameters.moved_after_s[view]
                self._other_s += watched_s * (view is ViewMatch.OTHER)
            # Remembered screens have no benefit of the doubt, as in a replay from another camera.
            is_unproven = not self._was_same and view is not ViewMatch.PARTLY
            self.is_foreign |= is_unproven or self._other_s >= parameters.foreign_after_s
        if len(self.landmarks) < PARAMETERS.min_count:
            self._renew(steady(), PARAMETERS.min_count)
        elif view is ViewMatch.SAME and self._age_s < parameters.settling_s:
            self._renew(steady(), 1.2 * len(self.landmarks))
        elif view is ViewMatch.SAME and self._age_s >= parameters.renew_every_s:
            self._renew(steady(), 0.8 * len(self.landmarks))
        return self._moved >= 1

    def _renew(self, landmarks: Landmarks, least: float) -> None:
        if len(landmarks) >= least:
            self.landmarks, self._age_s = landmarks, 0
