"""When and where to ask the person detector."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from kinfolk.embeddings.interface import PersonDetector
from kinfolk.sensing.bodies.edges import part
from kinfolk.sensing.vision.geometry import (
    centre,
    clipped,
    grown,
    hull,
    overlap,
    scaled,
    side,
    whole,
)
from kinfolk.values import Box, Figure, Picture

_MIN_SCORE = 0.5
"""Coats, beds and doors often get this much, so movement must bear a figure out as well."""
_LOOKS_A_SECOND, _LOOKS_AT_ONCE = 0.55, 7
_FIRST_WAIT_S, _LAST_WAIT_S, _FRESH_AFTER_S = 0.15, 8.0, 3.0
"""Between looks at movement that keeps turning out to be nobody's."""
_MIN_VIEW, _VIEW_TIMES = 0.8, 1.7
"""The part that is searched: a share of the picture's height, and times the size of what moved."""
_TALL, _SLENDER = 0.3, 1.8
"""A share of the picture's height, and height over width. A chair is 1.4."""
_WALK_STEPS, _WALK_SIDES = 4, 0.6


class _Tried(NamedTuple):
    box: Box
    wait_s: float
    due_s: float


class Spotter:
    """Boxes are in a thumbnail's pixels."""

    def __init__(self, detector: PersonDetector | None, scale: float) -> None:
        """`scale` leads from the thumbnail to the picture."""
        self.is_blind = detector is None
        """The detector's file was lacking at the latest look."""
        self._detector, self._scale = detector, scale
        self._allowance: float = _LOOKS_AT_ONCE
        self._looked_s = -math.inf
        self._tried: list[_Tried] = []
        self._walk: list[Box] = []

    def can_look(self, at_s: float) -> bool:
        return self._allowance + (at_s - self._looked_s) * _LOOKS_A_SECOND >= 1

    def worth_a_look(self, movers: Sequence[Box], at_s: float) -> list[Box]:
        """Return the largest movement that is not where looks keep finding nobody, if any."""
        self._tried = [t for t in self._tried if at_s - t.due_s < _FRESH_AFTER_S]
        for mover in movers if self.can_look(at_s) else ():
            here = [
                t
                for t in self._tried
                if overlap(grown(t.box, 0.3), mover) > 0.5 and mover.area < 3 * t.box.area
            ]
            if all(at_s >= t.due_s for t in here):
                wait_s = max((1.5 * t.wait_s for t in here), default=_FIRST_WAIT_S)
                wait_s, place = (
                    min(wait_s, _LAST_WAIT_S),
                    hull(mover, *(t.box for t in here if t.box.area < 9 * mover.area)),
                )
                self._tried = [t for t in self._tried if t not in here]
                self._tried.append(_Tried(place, wait_s, at_s + wait_s))
                return [mover]
        return []

    def look(self, picture: Picture, wanted: Sequence[Box], at_s: float) -> list[Figure]:
        """Search round these boxes. Small and dim people score far better when enlarged."""
        earned = (at_s - self._looked_s) * _LOOKS_A_SECOND
        self._allowance, self._looked_s = min(self._allowance + earned, _LOOKS_AT_ONCE) - 1, at_s
        view = _view_round(scaled(hull(*wanted), self._scale), whole(picture))
        found = self._detector and self._detector.detect(part(picture, view))
        self.is_blind = found is None
        figures: list[Figure] = []
        for figure in found or ():
            box = Box(
                view.x + figure.box.x, view.y + figure.box.y, figure.box.width, figure.box.height
            )
            box = scaled(clipped(box, view), 1 / self._scale)
            is_limb = any(
                overlap(box, o.box) > 0.7 and figure.score < o.score - 0.1 for o in figures
            )
            if figure.score >= _MIN_SCORE and box.area and not is_limb:
                figures.append(Figure(box, figure.score))
        return figures

    def walker(self, movers: Sequence[Box], frame: Box) -> Box | None:
        """With no detector, only something tall and upright that travels is taken for a person."""
        if not movers or (self._walk and not overlap(self._walk[-1], movers[0])):
            self._walk = []
        self._walk = [*self._walk[-2 * _WALK_STEPS :], *movers[:1]]
        if len(self._walk) < _WALK_STEPS:
            return None
        first, last = self._walk[0], self._walk[-1]
        is_tall = last.height >= max(_TALL * frame.height, _SLENDER * last.width)
        if not is_tall or math.dist(centre(first), centre(last)) < _WALK_SIDES * side(last):
            return None
        self._walk = []
        return last


def _view_round(box: Box, frame: Box) -> Box:
    length = max(_VIEW_TIMES * max(box.width, box.height), _MIN_VIEW * frame.height)
    width, height, (x, y) = min(length, frame.width), min(length, frame.height), centre(box)
    left, top = min(x - width / 2, frame.width - width), min(y - height / 2, frame.height - height)
    return Box(*map(math.floor, (max(left, 0), max(top, 0), width, height)))
