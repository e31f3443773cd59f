"""Telling a face in front of a screen from one on it: only the first outlasts the screen's cuts."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from kinfolk.sensing.vision.geometry import clipped, cut, overlap, whole
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.values import Box

_EVERY_S, _WIDTH_PX = 0.2, 32
_CUT_LEVELS, _CUT_SHARE, _DARK_LEVEL = 20, 0.4, 45
_OUTLASTS_S = 0.5
"""The tracker can take this long to let go of a face that a cut has replaced."""


class Survivors:
    def __init__(self) -> None:
        self._cut_s: dict[int, float] = {}
        """For each face within a screen's outline, the first cut since it came."""
        self._is_dark: dict[int, bool] = {}
        self._before: dict[Box, Grey] = {}
        self._at_s = -math.inf

    def see(
        self, at_s: float, grey: Grey, screens: Sequence[Box], faces: Mapping[int, Box]
    ) -> None:
        """Take the faces that lie within the outlines of these screens. With none it is free."""
        self._is_dark = {id: dark for id, dark in self._is_dark.items() if id in faces}
        known, self._cut_s = self._cut_s, {id: s for id, s in self._cut_s.items() if id in faces}
        if faces and at_s - self._at_s < _EVERY_S:
            return
        before, self._before, self._at_s = self._before, {}, at_s
        for screen in screens:
            inside = [id for id, box in faces.items() if overlap(box, screen)]
            if not inside:
                continue
            region = Box(*clipped(screen, whole(grey)).rounded())
            now = self._before[screen] = cut(grey, region, _WIDTH_PX / region.width)
            changed = cv2.absdiff(before.get(screen, now), now) > _CUT_LEVELS
            for id in inside:
                self._is_dark[id] = bool(np.median(now) <= _DARK_LEVEL)
                cut_s = at_s if id in known and changed.mean() > _CUT_SHARE else math.inf
                self._cut_s[id] = min(cut_s, known.get(id, math.inf))

    def is_in_front(self, face_id: int, at_s: float, is_playing: bool) -> bool:
        """A screen that is dark and shows no movement is off, and so shows no face either."""
        is_off = self._is_dark.get(face_id, False) and not is_playing
        return is_off or at_s - self._cut_s.get(face_id, math.inf) >= _OUTLASTS_S
