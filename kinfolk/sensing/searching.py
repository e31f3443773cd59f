"""Where and when to search a camera's frames for new faces: only where the picture changed."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import FaceDetector
from kinfolk.sensing.finding import distinct, find_close_up, find_in
from kinfolk.sensing.geometry import shrink, whole
from kinfolk.sensing.pixels import Grey
from kinfolk.values import Box, Detection

_CELLS = 80 * 60
_MARGIN_CELLS = 6
_MIN_CHANGE = 6
"""In grey levels. A cell averages enough pixels to bring a sensor's noise well below this."""
_WATCH_EVERY_S = 0.075
_QUICK_EVERY_S, _QUICK_PIXELS = (0.15, 0.4), 288 * 216
"""The second interval is for a change that goes on and brings nobody, such as a television."""
_FINE_EVERY_S, _FINE_PIXELS = (0.6, 2.5), 800 * 600
"""The second interval is for when somebody is in view already."""
_ALL_EVERY_S = 20.0
_BLOT = np.ones((3, 3), np.uint8)


class Searcher:
    """A quick search follows any sizeable change. A fine one, for distant faces, comes later."""

    def __init__(self, detector: FaceDetector) -> None:
        self._detector = detector
        self._seen: NDArray[np.uint8] | None = None
        self._unsearched = np.zeros((0, 0), np.uint8)
        self._watched_s = self._quick_s = self._fine_s = self._all_s = -np.inf
        self._in_vain = 0

    def search(
        self, at_s: float, grey: Grey, skipped: Sequence[Box], eager: bool
    ) -> list[Detection]:
        """Changes inside `skipped` are no reason to search. The answer may hold known faces."""
        if at_s - self._watched_s < _WATCH_EVERY_S:
            return []
        self._watched_s = at_s
        cell_px = (whole(grey).area / _CELLS) ** 0.5
        columns, rows = (max(round(n / cell_px), 1) for n in grey.shape[::-1])
        cells = shrink(np.asarray(cv2.resize(grey, (4 * columns, 4 * rows))), columns, rows)
        changed = self._changed(cells)
        for box in skipped:
            x, y = max(round(box.x / cell_px), 0), max(round(box.y / cell_px), 0)
            right, bottom = (box.x + box.width) / cell_px, (box.y + box.height) / cell_px
            changed[y : max(round(bottom), 0), x : max(round(right), 0)] = 0
        faces = []
        blots = np.asarray(cv2.erode(changed, _BLOT), np.uint8)
        if not blots.any():
            self._in_vain = 0
        elif at_s - self._quick_s >= _QUICK_EVERY_S[self._in_vain > 4]:
            self._quick_s, self._in_vain = at_s, self._in_vain + 1
            faces += self._find(grey, blots, _QUICK_PIXELS)
            self._note(cells, changed)
        if at_s - self._all_s >= _ALL_EVERY_S:
            self._all_s, self._unsearched[:] = at_s, 1
        if at_s - self._fine_s >= _FINE_EVERY_S[not eager]:
            self._note(cells, changed)
            if self._unsearched.any():
                self._fine_s = at_s
                faces += self._find(grey, self._unsearched, _FINE_PIXELS)
                if eager and self._unsearched.mean() > 0.25:
                    faces += find_close_up(grey, self._detector)
                self._unsearched[:] = 0
        return distinct(faces)

    def hurry(self) -> None:
        """A face was lost, so search everywhere soon."""
        self._all_s, self._in_vain = -np.inf, 0

    def _changed(self, cells: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if self._seen is None:
            self._seen, self._unsearched = cells, np.ones_like(cells)
            return np.ones_like(cells)
        return (cv2.absdiff(cells, self._seen) > _MIN_CHANGE).view(np.uint8)

    def _note(self, cells: NDArray[np.uint8], changed: NDArray[np.uint8]) -> None:
        assert self._seen is not None
        np.copyto(self._seen, cells, where=changed.view(bool))
        self._unsearched |= cv2.erode(changed, _BLOT[:2, :2])

    def _find(self, grey: Grey, cells: NDArray[np.uint8], budget_pixels: int) -> list[Detection]:
        x, y, width, height = cv2.boundingRect(cells)
        margin = max(_MARGIN_CELLS, max(width, height) // 4)
        cell = np.divide(grey.shape[::-1], cells.shape[::-1])
        left, top = (np.maximum((x - margin, y - margin), 0) * cell).astype(int).tolist()
        corner = np.minimum((x + width + margin, y + height + margin), cells.shape[::-1])
        right, bottom = (corner * cell).astype(int).tolist()
        region = Box(left, top, right - left, bottom - top)
        finest = min(1.0, (_FINE_PIXELS / whole(grey).area) ** 0.5)
        return find_in(
            grey, self._detector, region, min(finest, (budget_pixels / region.area) ** 0.5)
        )
