"""What is remembered of one body while it is followed. Boxes are in a thumbnail's pixels."""

import itertools
import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from kinfolk.sensing.bodies.clothes import Clothes
from kinfolk.sensing.bodies.edges import Levels, correlation
from kinfolk.sensing.bodies.heads import FaceInView
from kinfolk.sensing.vision.geometry import centre, side
from kinfolk.values import Box

_SEATED = 0.8
"""The correlation from which a place looks as it did with the person in it."""
_SEATS, _LIVELY_STEPS = 3, 3
_WALK_SIDES, _WALK_STEPS = 0.7, 3

new_id = itertools.count(1).__next__


class Seat(NamedTuple):
    """Where somebody stood, sat or lay still, and how the picture looked then."""

    box: Box
    edges: Levels


@dataclass(eq=False)
class BodyTracklet:
    box: Box
    moved_s: float
    """When any part of it last moved."""
    id: int = field(default_factory=new_id)
    face: FaceInView | None = None
    seats: deque[Seat] = field(default_factory=lambda: deque(maxlen=_SEATS))
    clothes: Clothes | None = None
    rivals: set["BodyTracklet"] = field(default_factory=set)
    """Those with whom it may have changed places, until they are told apart."""
    tangled_s: float = math.inf
    is_certain: bool = False
    """Its face or its seat has shown, since it met its rivals, which of them it is."""
    shifted_s: float = -math.inf
    """When it last moved as a whole."""
    shifts: int = 0
    all_shifts: int = 0
    """In how many steps it did: since it was last at rest, and ever."""
    has_jumped: bool = False
    """It changed all at once, as at a cut, and has not moved as a whole since."""
    settled_s: float = -math.inf
    """When it was last found at rest."""
    is_doubtful: bool = False
    """It may be something that a person left behind, so it must keep moving to count."""
    is_proven: bool = True
    """It came, or has stirred under a living face. What has always been there may be a picture."""
    is_afoot: bool = False
    """It was walking when the light went out."""
    looked_s: float = -math.inf
    detected_s: float = -math.inf
    """When the person detector last looked for it, and last found it."""
    detections: int = 0
    was_at_side: bool = False
    has_walked: bool = False

    def __post_init__(self) -> None:
        self.area = self.whole_area = self.box.area
        """As it was lately, and as the detector last saw it."""
        self.first_s = self.moved_s
        self._lively_steps = 0
        self._first_found: Box | None = None

    def stir(self, at_s: float) -> None:
        self.moved_s = at_s
        self._lively_steps += bool(self.face and self.face.alive)
        self.is_proven |= self._lively_steps >= _LIVELY_STEPS or self.has_walked

    def shift(self, box: Box, at_s: float) -> None:
        """A hand that moves by itself must not shrink the body, so the area follows slowly."""
        self.box, self.area = box, max(box.area, 0.8 * self.area)
        self.shifted_s, self.shifts, self.all_shifts = at_s, self.shifts + 1, self.all_shifts + 1
        self._note_walk()

    def confirm(self, box: Box, at_s: float) -> None:
        """Take the person detector's box."""
        self.box, self.area, self.whole_area = box, box.area, box.area
        self.detected_s, self.detections = at_s, self.detections + 1
        self._first_found = self._first_found or box
        self._note_walk()

    def _note_walk(self) -> None:
        if self._first_found and self.all_shifts >= _WALK_STEPS:
            walked = math.dist(centre(self.box), centre(self._first_found))
            self.has_walked |= walked > _WALK_SIDES * side(self.box)

    def sit(self, now: Levels) -> None:
        if self.seats and correlation(self.seats[-1].edges, now, self.box) >= _SEATED:
            self.seats.pop()
        self.seats.append(Seat(self.box, now))

    def seat_taken(self, now: Levels, room: Levels) -> Box | None:
        """Return the place that looks as it did with this person in it, if one does."""
        for box, edges in reversed(self.seats):
            alike = correlation(edges, now, box)
            if alike >= _SEATED and alike >= correlation(room, now, box) - 0.02:
                return box
        return None
