"""The screens in one camera's picture."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kinfolk.sensing.screens import quadrilaterals as quads
from kinfolk.sensing.screens.playback import Playback
from kinfolk.sensing.screens.quadrilaterals import Corners, Mask
from kinfolk.sensing.vision.geometry import shrink
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.settings import Region
from kinfolk.values import Box


@dataclass(frozen=True)
class Screen:
    id: str
    corners: Corners


class ScreenFinder:
    def __init__(self) -> None:
        self.screens: tuple[Screen, ...] = ()
        """Replaced whole, and only when it changes."""
        self._playback = Playback()
        self._shape: tuple[int, ...] = (1, 1)
        self._at_s = -math.inf
        self._before: Grey | None = None
        self._cuts: list[Corners] = []
        self._masks: dict[tuple[int, int], Mask] = {}

    def see(self, at_s: float, grey: Grey, ignore: Sequence[Region], people: Sequence[Box]) -> None:
        """`people` may include figures on a screen that is not found yet."""
        if 0 <= at_s - self._at_s < 0.24:
            return
        self._at_s, self._shape = at_s, grey.shape
        places = [*(screen.corners for screen in self.screens), *map(quads.of_region, ignore)]
        self._playback.see(at_s, grey, places, [quads.of_box(box, grey.shape) for box in people])
        before, self._before = self._before, shrink(grey, 128, 96)
        if before is not None:
            self._find(before, self._before)

    def covers(self, box: Box) -> bool:
        """Say whether a box of pixels lies, all but wholly, on a found screen."""
        corners = quads.of_box(box, self._shape)
        return any(quads.share_on(corners, screen.corners) >= 0.85 for screen in self.screens)

    def mask(self, rows: int, columns: int) -> Mask:
        """Return the cells of such a grid over the picture that found screens touch."""
        if (shape := (rows, columns)) not in self._masks:
            mask = self._masks[shape] = np.zeros(shape, bool)
            for screen in self.screens:
                mask |= quads.touched(screen.corners, shape)
        return self._masks[shape]

    def was_playing(self, from_s: float, to_s: float) -> bool:
        """Say whether a screen or an ignored region showed moving pictures for most of a span."""
        return self._playback.was_playing(from_s, to_s)

    def _find(self, before: Grey, after: Grey) -> None:
        changed = cv2.absdiff(before, after) > 8
        if not 0.01 < changed.mean() < 0.5:
            return
        changed = cv2.medianBlur(changed.view(np.uint8), 3).view(bool)
        if not (corners := quads.enclosing(changed)):
            return
        inside = quads.filled(corners, changed.shape)
        if inside.mean() < 0.01 or changed[inside].mean() < 0.8:
            return
        if any(quads.share_on(corners, screen.corners) > 0.5 for screen in self.screens):
            return
        again = sum(quads.share_on(corners, other) > 0.9 for other in self._cuts)
        self._cuts = [*self._cuts[-15:], corners]
        if again >= 2 or np.mean(before[inside] < 30) > 0.95:
            name = hashlib.sha256(repr(corners).encode()).hexdigest()[:8]
            self.screens, self._masks = (*self.screens[-7:], Screen(name, corners)), {}
