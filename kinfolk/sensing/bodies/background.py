"""Frame differencing and background subtraction, on edges, so that light counts for neither."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kinfolk.sensing.bodies.edges import (
    DARK_LEVEL,
    STIR_LEVELS,
    Mask,
    Thumbnail,
    changes,
    correlation,
    count,
    part,
)
from kinfolk.sensing.bodies.global_change import sweep_between
from kinfolk.sensing.vision.geometry import grown, whole
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.values import Box

_MIN_MOVED_PX = 5
_SLOW_S = 2.0
"""A still picture is compared with one that is up to this old, so that slow movement adds up."""
_ABSORB_S = 3.0
"""What has lain still for this long, and is nobody, is part of the room."""
_RESTLESS_S, _RESTLESS_SHARE = 20.0, 0.2
_HIDDEN_REACH_PX = 9
_LIGHTING_UP_S = 1.0
"""It takes nearly this long to tell a screen that is switched on."""
_LATELY_S = 20.0
_AS_THE_ROOM = 0.7


@dataclass(frozen=True, eq=False)
class FrameChange:
    moved: Mask
    is_sweeping: bool
    """Much of the room changed at once: the light, a cut, or a camera that moves."""
    slide: tuple[float, float] | None = None
    """How far, if the picture has only slid."""


class Background:
    def __init__(self, grey: Grey, at_s: float) -> None:
        self.now = self.before = Thumbnail(grey)
        self.edges = self.now.edges.copy()
        """The room with nobody in it, where that is `known`."""
        self.known = np.ones_like(grey)
        self.frame = whole(grey)
        self.swept_s = -math.inf
        self.laid_s = self._first_s = self._at_s = at_s
        """When it was last taken from a single picture, which may have shown people."""
        self.hidden, self._hides = np.zeros_like(grey), False
        """Screens and ignored regions."""
        self._lit_s = np.full(grey.shape, -math.inf)
        self._foreground: Mask | None = None
        self._moved_s = np.full(grey.shape, -math.inf)
        self._restlessness = np.zeros(grey.shape, np.float32)
        self._now_s = self._absorbed_s = at_s

    def see(self, grey: Grey, at_s: float, people: Sequence[Box]) -> FrameChange | None:
        """Return None if nothing has changed outside what is hidden."""
        grey = np.where(self.hidden, np.uint8(DARK_LEVEL), grey) if self._hides else grey
        self._at_s, change, self._foreground = at_s, None, None
        if count(cv2.absdiff(grey, self.now.grey) > STIR_LEVELS) >= _MIN_MOVED_PX:
            change = self._compare(Thumbnail(grey), at_s, people)
        is_due = self._absorbed_s < min(at_s - _ABSORB_S / 2, self._now_s + 2 * _ABSORB_S)
        if is_due and not self.now.is_dark:
            self._absorb(at_s, people)
        if change and change.is_sweeping:
            self.swept_s = at_s
        return change

    def hide(self, hidden: Mask, grey: Grey) -> None:
        """Blank these pixels from now on, and no others. `grey` is the present picture."""
        reach = np.ones((_HIDDEN_REACH_PX,) * 2, np.uint8)
        affected = cv2.dilate(hidden | self.hidden, reach) > 0
        self.hidden, self._hides = hidden, bool(hidden.any())
        blanked = np.where(hidden, np.uint8(DARK_LEVEL), grey)
        self.now = Thumbnail(np.where(affected, blanked, self.now.grey))
        np.copyto(self.edges, self.now.edges, where=affected)
        self._moved_s[affected], self._foreground = -math.inf, None

    def is_hidden(self, box: Box) -> bool:
        return _share(self.hidden, box) >= 0.8

    def is_known(self, box: Box) -> bool:
        return _share(self.known, box) > 0.7

    def is_at_side(self, box: Box) -> bool:
        return box.x < 2 or box.x + box.width > self.frame.width - 2

    def is_at_edge(self, box: Box) -> bool:
        return self.is_at_side(box) or box.y + box.height > self.frame.height - 2

    def may_hold_somebody(self, box: Box) -> bool:
        """What looks as it always has is a coat, unless the room has not been seen empty."""
        is_unsure = self._at_s - self._first_s < _LATELY_S or not self.is_known(box)
        is_shown = self.is_hidden(box) or self.has_lit_up(box)
        return not is_shown and (is_unsure or not self.shows(box))

    def has_just_moved(self, box: Box) -> bool:
        return count(part(self._moved_s, box) == self._at_s) > box.area / 4

    def has_life(self, box: Box) -> bool:
        """Whether anything that is not hidden there has moved lately, or is not the room's."""
        signs = (part(self._moved_s, box) >= self._at_s - _LATELY_S) | part(
            self.foreground() & self.known, box
        )
        return count(signs) >= box.width + box.height

    def has_lit_up(self, box: Box) -> bool:
        """Whether all of a place was dark a moment ago, as a screen is until it is switched on."""
        fresh = part(self._lit_s, box) > self._at_s - _LIGHTING_UP_S
        dark = part(self.now.grey, box) <= DARK_LEVEL
        return count(fresh) > fresh.size / 3 and count(fresh | dark) > 0.95 * fresh.size

    def lay(self, at_s: float, people: Sequence[Box], is_same_view: bool) -> None:
        """Begin again from the present picture, bar what people hide of the same view."""
        old, self.edges, self.laid_s = self.edges, self.now.edges.copy(), at_s
        self._foreground = None
        for box in people:
            if is_same_view:
                part(self.edges, grown(box, 0.15))[:] = part(old, grown(box, 0.15))
            else:
                self.doubt(box)

    def slide(self, across: float, down: float) -> None:
        matrix, size = np.array([[1, 0, across], [0, 1, down]]), self.known.shape[::-1]
        self.edges = np.asarray(cv2.warpAffine(self.edges, matrix, size), np.float32)
        self.known = np.asarray(cv2.warpAffine(self.known, matrix, size), np.uint8)

    def doubt(self, box: Box) -> None:
        """Somebody stood there when the background was taken."""
        part(self.known, grown(box, 0.15))[:] = 0

    def foreground(self) -> Mask:
        if self._foreground is None:
            self._foreground = changes(self.edges, self.now.edges)
        return self._foreground

    def shows(self, box: Box) -> bool:
        """Whether a place looks as the room does."""
        return correlation(self.edges, self.now.edges, box) > _AS_THE_ROOM

    def restless(self, at_s: float) -> Mask:
        """Return the places that keep moving with nobody there, as curtains and fans do."""
        faded = math.exp((self._now_s - at_s) / _RESTLESS_S)
        return (self._restlessness * faded > _RESTLESS_SHARE).view(np.uint8)

    def _compare(self, new: Thumbnail, at_s: float, people: Sequence[Box]) -> FrameChange | None:
        room = 1 - self.hidden
        for box in people:
            part(room, grown(box, 0.3))[:] = 0
        moved = changes(self.now.edges, new.edges)
        is_sweeping, slide = sweep_between(self.now, new, moved, room)
        has_moved = count(moved) >= _MIN_MOVED_PX
        if not (is_sweeping or has_moved or at_s - self._now_s >= _SLOW_S):
            return None
        kept = math.exp((self._now_s - at_s) / _RESTLESS_S)
        self._restlessness *= kept
        if has_moved and not is_sweeping:
            near = cv2.dilate(moved, np.ones((5, 5), np.uint8))
            self._moved_s[near > 0] = at_s
            self._restlessness += np.float32(min(1 - kept, 0.03)) * ((near > 0) * room)
        self._lit_s[(self.now.grey <= DARK_LEVEL) & (new.grey > DARK_LEVEL)] = at_s
        self.before, self.now, self._now_s = self.now, new, at_s
        return FrameChange(moved, is_sweeping, slide) if is_sweeping or has_moved else None

    def _absorb(self, at_s: float, people: Sequence[Box]) -> None:
        self._absorbed_s, settled = at_s, self._moved_s <= at_s - _ABSORB_S
        for box in people:
            part(settled, grown(box, 0.15))[:] = False
        np.copyto(self.edges, self.now.edges, where=settled)
        self.known |= settled


def _share(mask: Mask, box: Box) -> float:
    inside = part(mask, box)
    return count(inside) / max(inside.size, 1)
