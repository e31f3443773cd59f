"""Where and when to search a camera's frames for new faces: only where the picture changed."""

import math
from collections.abc import Iterable
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import FaceDetector
from kinfolk.sensing.vision.detection import close_up_scope, distinct, find_in, find_turned
from kinfolk.sensing.vision.geometry import overlap, shrink, whole
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.sensing.vision.roll import CameraRoll
from kinfolk.values import Box, Detection

Cells: TypeAlias = NDArray[np.uint8]

_CELLS = 80 * 60
_MARGIN_CELLS = 6
_MIN_CHANGE = 6
"""In grey levels. A cell averages enough pixels to bring a sensor's noise well below this."""
_TURNED_PIXELS, _QUICK_PIXELS, _FINE_PIXELS = 224 * 168, 288 * 216, 800 * 600
_TILE_WIDTH_PX, _TILE_HEIGHT_PX, _TILE_OVERLAP_PX = 256, 192, 32
"""A whole frame's buffers are so large that they take fresh pages, and twice the time."""
_WATCH_EVERY_S, _QUICK_EVERY_S, _ALL_EVERY_S = 0.075, 0.15, 20.0
_SPARSE_S = 0.11
_RESTLESS_EVERY_S = {True: 0.3, False: 1.0}
_FINE_EVERY_S = {True: 1.0, False: 3.0}
"""By whether the room is empty."""
_RESTLESS_FOR_S = 5.0
_MOUNTINGS = (270, 180, 90)
_MAX_TURNED_BACKOFF = 4
"""Times the wait for a fine search, while searches at other angles keep finding nothing."""


class MotionSearch:
    """A quick search follows a sizeable change. A fine one, for distant faces, comes later.

    Places that keep changing, such as a talker's shoulders or a television, are searched less.
    Both look for faces at the camera's own angle. A change that neither explains is then searched
    at every other angle. Until a first face shows which way up the camera is, fine searches try
    the other ways in turn.
    """

    def __init__(self, detector: FaceDetector, grey: Grey, camera: CameraRoll) -> None:
        self._detector, self._camera = detector, camera
        self._cell_px = math.sqrt(grey.size / _CELLS)
        self._rows, self._columns = (max(round(n / self._cell_px), 1) for n in grey.shape)
        self._seen = self._cells(grey)
        self._unsearched = np.ones_like(self._seen)
        self._changed_s = np.full(self._seen.shape, -math.inf)
        self._watched_s = self._quick_s = self._fine_s = self._all_s = self._turned_s = -math.inf
        self._unexplained = np.zeros_like(self._seen)
        self._backoff = 1
        self._offered_s, self._is_sparse = math.inf, False
        self.stirred_s = -math.inf
        """When any of the picture last differed from what had been searched."""
        self._angle = camera.angle
        self._mountings_tried, self._mounting_due_s = 0, -math.inf

    def search(
        self, at_s: float, grey: Grey, skipped: Iterable[Box], empty: bool
    ) -> list[Detection]:
        """Changes inside `skipped` are no reason to search. The answer may hold known faces."""
        # A camera that has been handing over few frames sends one out of turn at a sudden change.
        was_sparse, self._is_sparse = self._is_sparse, at_s - self._offered_s >= _SPARSE_S
        self._offered_s = at_s
        if at_s - self._watched_s < _WATCH_EVERY_S and not (was_sparse and empty):
            return []
        self._watched_s = at_s
        cells = self._cells(grey)
        changed = (cv2.absdiff(cells, self._seen) > _MIN_CHANGE).view(np.uint8)
        if changed.any():
            self.stirred_s = at_s
        for box in skipped:
            changed[self._cells_of(box)] = 0
        if at_s - self._all_s >= _ALL_EVERY_S or self._angle != self._camera.angle:
            self._all_s, self._unsearched[:], self._angle = at_s, 1, self._camera.angle
        faces = []
        quick = self._is_quick_due(at_s, blots := _at_least(changed, 3), empty)
        fine = at_s - self._fine_s >= _FINE_EVERY_S[empty]
        if quick or fine:
            np.copyto(self._seen, cells, where=changed.view(bool))
            self._unsearched |= (patches := _at_least(changed, 2))
            self._unexplained |= patches
        if quick:
            self._quick_s = at_s
            self._changed_s[cv2.dilate(blots, np.ones((7, 7), np.uint8)) > 0] = at_s
            faces += self._find(grey, *_scope(grey, blots, _QUICK_PIXELS))
        if fine and self._unsearched.any():
            self._fine_s = at_s
            faces += self._find_finely(grey, self._angle)
            if not (faces or self._camera.is_known) and at_s >= self._mounting_due_s:
                faces += self._try_mounting(at_s, grey)
            if empty and self._unsearched.mean() > 0.25:
                faces += self._find(grey, *close_up_scope(grey))
            self._unsearched[:] = 0
        return distinct(faces)

    def search_turned(
        self, at_s: float, grey: Grey, explained: Iterable[Box], empty: bool
    ) -> list[Detection]:
        """Call it after `search`. `explained` is where known faces and their bodies are."""
        every_s, waited_s = _FINE_EVERY_S[empty], at_s - self._turned_s
        if at_s != self._watched_s or waited_s < every_s * self._backoff:
            return []
        if self._turned_s == -math.inf:  # Nothing has changed yet, and a face may be there.
            self._turned_s, self._unexplained[:] = at_s, not self._camera.is_known
        for box in explained:
            self._unexplained[self._cells_of(box)] = 0
        if not self._unexplained.any():
            return []
        scopes = [_scope(grey, self._unexplained, _TURNED_PIXELS)]
        if empty and self._unexplained.mean() > 0.5:
            scopes.append(close_up_scope(grey))
        rested = waited_s > 2 * every_s * _MAX_TURNED_BACKOFF
        self._backoff = 1 if rested else min(2 * self._backoff, _MAX_TURNED_BACKOFF)
        self._turned_s, self._unexplained[:] = at_s, 0
        found = (find_turned(grey, self._detector, *scope, self._angle) for scope in scopes)
        return distinct(face for faces in found for face in faces)

    def hurry(self) -> None:
        """A face was lost, so it may turn up anywhere."""
        self._all_s = self._changed_s[:] = -math.inf

    def _find(self, grey: Grey, region: Box, scale: float) -> list[Detection]:
        return find_in(grey, self._detector, region, scale, self._angle)

    def _cells(self, grey: Grey) -> Cells:
        sampled = np.asarray(cv2.resize(grey, (4 * self._columns, 4 * self._rows)), np.uint8)
        return shrink(sampled, self._columns, self._rows)

    def _is_quick_due(self, at_s: float, blots: Cells, empty: bool) -> bool:
        if at_s - self._quick_s < _QUICK_EVERY_S or not blots.any():
            return False
        in_a_calm_place = (self._changed_s[blots > 0] < at_s - _RESTLESS_FOR_S).any()
        return bool(in_a_calm_place) or at_s - self._quick_s >= _RESTLESS_EVERY_S[empty]

    def _try_mounting(self, at_s: float, grey: Grey) -> list[Detection]:
        """Search another way up, less and less often: the camera may never see a face."""
        self._mountings_tried += 1
        self._mounting_due_s = at_s + min(self._mountings_tried / 10, _ALL_EVERY_S / 2)
        return self._find_finely(grey, _MOUNTINGS[self._mountings_tried % len(_MOUNTINGS)])

    def _find_finely(self, grey: Grey, angle: int) -> list[Detection]:
        """Tiles show the small faces, and a quick look at the whole those that a tile would cut."""
        find = partial(find_in, grey, self._detector, angle=angle)
        region, scale = _scope(grey, self._unsearched, _FINE_PIXELS)
        tiles = [
            Box(x, y, width, height)
            for x, width in _spans(region.x, region.width, _TILE_WIDTH_PX, scale)
            for y, height in _spans(region.y, region.height, _TILE_HEIGHT_PX, scale)
        ]
        if region.area * scale**2 <= _TILE_WIDTH_PX * _TILE_HEIGHT_PX:
            return find(region, scale)
        whole_faces = find(*_scope(grey, self._unsearched, _QUICK_PIXELS))
        return whole_faces + [
            face
            for tile in tiles
            if self._unsearched[self._cells_of(tile)].any()
            for face in find(tile, scale)
            if all(overlap(face.box, other.box) < 0.5 for other in whole_faces)
        ]

    def _cells_of(self, box: Box) -> tuple[slice, slice]:
        edges = box.x, box.y, box.x + box.width, box.y + box.height
        left, top, right, bottom = (max(round(edge / self._cell_px), 0) for edge in edges)
        return slice(top, bottom), slice(left, right)


def _scope(grey: Grey, cells: Cells, budget_pixels: int) -> tuple[Box, float]:
    """Return the region round these cells, and the scale at which to search it."""
    x, y, width, height = cv2.boundingRect(cells)
    margin = max(_MARGIN_CELLS, max(width, height) // 4)
    corners = np.array([(x - margin, y - margin), (x + width + margin, y + height + margin)])
    corners = (corners / cells.shape[::-1]).clip(0, 1) * grey.shape[::-1]
    left, top, right, bottom = corners.astype(int).ravel().tolist()
    region = Box(left, top, max(right - left, 1), max(bottom - top, 1))
    finest = max(_FINE_PIXELS / whole(grey).area, _QUICK_PIXELS / region.area)
    return region, math.sqrt(min(1, finest, budget_pixels / region.area))


def _spans(start: float, length: float, longest_px: int, scale: float) -> list[tuple[int, int]]:
    """Cover a length with the fewest overlapping spans that are no longer, once scaled."""
    shared = _TILE_OVERLAP_PX / scale
    count = max(math.ceil((length - shared) / (longest_px / scale - shared)), 1)
    step = (length - shared) / count
    return [(int(start + i * step), round(step + shared)) for i in range(count)]


def _at_least(cells: Cells, side: int) -> Cells:
    """Keep the changes that all but fill a square of that many cells a side."""
    counts = cv2.boxFilter(cells, -1, (side, side), normalize=False)
    return (counts > 0.8 * side**2).view(np.uint8)
