"""What is remembered of one body while it is followed. Boxes are in a thumbnail's pixels."""

import itertools
import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2

from kinfolk.sensing.bodies.clothes import Clothes
from kinfolk.sensing.bodies.edges import Levels, Thumbnail, core_likeness, correlation, finds, part
from kinfolk.sensing.bodies.heads import FaceInView
from kinfolk.sensing.vision.geometry import centre, overlap, side
from kinfolk.values import Box

_SEATED = 0.8
"""The correlation from which a place looks as it did with the person in it."""
KEPT_PLACE = 0.6
"""The same for somebody who cannot have gone far, and may have stirred."""
UPRIGHT = 1.6
"""Height over width. A chair is 1.4."""
_SEATS, _LIVELY_STEPS, _DOUBTED_STEPS = 3, 3, 6
_CHANGED_LEVELS, _HEAD_SHARE = 12, 0.3
_CALM_S = 0.3
_WALK_SIDES, _WALK_STEPS = 0.7, 3

new_id = itertools.count(1).__next__


class Seat(NamedTuple):
    """Where somebody stood, sat or lay still, and how the picture looked then."""

    box: Box
    picture: Thumbnail


@dataclass(eq=False)
class BodyTracklet:
    box: Box
    moved_s: float
    """When any part of it last moved."""
    id: int = field(default_factory=new_id)
    face: FaceInView | None = None
    faced_s: float = -math.inf
    """When it last showed one."""
    seats: deque[Seat] = field(default_factory=lambda: deque(maxlen=_SEATS))
    clothes: Clothes | None = None
    rivals: set["BodyTracklet"] = field(default_factory=set)
    """Those with whom it may have changed places, until they are told apart."""
    tangled_s: float = math.inf
    touched_s: float = -math.inf
    """When it met them, and when it last touched one."""
    has_strayed: bool = False
    """It has left its seat since, so whoever is there now may be a rival."""
    is_certain: bool = False
    """Its face or its seat has shown, since it met its rivals, which of them it is."""
    shifted_s: float = -math.inf
    """When it last moved as a whole."""
    shifts: int = 0
    all_shifts: int = 0
    """In how many steps it did: since it was last at rest, and ever."""
    has_jumped: bool = False
    """It changed all at once, as at a cut, and has not moved as a whole since."""
    abrupt_s: float = -math.inf
    """When it last changed as much, or was under way."""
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
    may_be_another: bool = False
    """It has been half out of sight, so its clothes must show that it is the same person."""
    passed_s: float = -math.inf
    """When something that is not followed last passed over it while it rested."""
    has_walked: bool = False
    has_stood: bool = False
    """The detector has found it upright, as it finds no chair."""

    def __post_init__(self) -> None:
        self.area = self.box.area
        """As it was lately."""
        self.whole = self.box
        """As the detector last saw it."""
        self.first_s = self.moved_s
        self._lively_steps = self._doubted_steps = 0
        self._first_found: Box | None = None

    @property
    def upset_s(self) -> float:
        """When it last moved as a whole, or was passed over."""
        return max(self.shifted_s, self.passed_s)

    @property
    def awaits_look(self) -> bool:
        """The detector has not seen it at rest: a figure that was half way out proves nothing."""
        return self.looked_s < self.upset_s + _CALM_S

    def is_resting(self, at_s: float) -> bool:
        return self.settled_s >= self.shifted_s and at_s - self.first_s > 1

    def stir(self, at_s: float, is_alone: bool) -> None:
        """What keeps stirring by itself is no door or bag, and under a living face no picture."""
        self.moved_s = at_s
        self._lively_steps += bool(self.face and self.face.alive)
        self.is_proven |= self._lively_steps >= _LIVELY_STEPS or self.has_walked
        self._doubted_steps += self.is_doubtful and is_alone and self.shifted_s < self.settled_s
        if self.is_proven and self._doubted_steps >= _DOUBTED_STEPS:
            self.is_doubtful, self._doubted_steps = False, 0

    def shift(self, box: Box, at_s: float) -> None:
        """A hand that moves by itself must not shrink the body, so the area follows slowly."""
        self.box, self.area = box, max(box.area, 0.8 * self.area)
        self._doubted_steps = 0
        self.shifted_s, self.shifts, self.all_shifts = at_s, self.shifts + 1, self.all_shifts + 1
        self._note_walk()

    def confirm(self, box: Box, at_s: float) -> None:
        """Take the person detector's box."""
        self.box, self.area, self.whole = box, box.area, box
        if not self.rivals:  # It is here, whatever its old seats look like.
            self.seats = deque((s for s in self.seats if overlap(s.box, box) > 0.5), _SEATS)
        self.detected_s, self.detections = at_s, self.detections + 1
        self.has_stood |= box.height > UPRIGHT * box.width
        self._first_found = self._first_found or box
        self._note_walk()

    def _note_walk(self) -> None:
        if self._first_found and self.all_shifts >= _WALK_STEPS:
            walked = math.dist(centre(self.box), centre(self._first_found))
            self.has_walked |= walked > _WALK_SIDES * side(self.box)

    def sit(self, now: Thumbnail) -> None:
        if self.seats and correlation(self.seats[-1].picture.edges, now.edges, self.box) >= _SEATED:
            self.seats.pop()
        self.seats.append(Seat(self.box, now))

    def likeness(self, now: Thumbnail) -> float:
        """Return how like its latest seat the picture is there, up to 1."""
        if not self.seats:
            return 0.0
        box, then = self.seats[-1]
        changed = cv2.absdiff(part(then.grey, box), part(now.grey, box)) > _CHANGED_LEVELS
        # Plain clothes have few edges, so a head that turns changes nearly all that there are.
        height, width = changed.shape
        shoulders = changed[-max(height // 8, 1) :, width // 6 : width - width // 6]
        is_bust = box.y + box.height > len(now.grey) - 2
        if changed.mean() < _HEAD_SHARE or (is_bust and shoulders.mean() < _HEAD_SHARE):
            return max(KEPT_PLACE, core_likeness(then.edges, now.edges, box))
        return core_likeness(then.edges, now.edges, box)

    def has_only_moved(self, now: Thumbnail) -> bool:
        """Whether its box holds what one of its seats held."""
        found = (finds(then.edges, box, now.edges, self.box) for box, then in self.seats)
        return max(found, default=0) >= KEPT_PLACE

    def seat_taken(self, now: Thumbnail, room: Levels) -> Box | None:
        """Return the place that looks as it did with this person in it, if one does."""
        for box, then in reversed(self.seats):
            alike = correlation(then.edges, now.edges, box)
            if alike >= _SEATED and alike >= correlation(room, now.edges, box) - 0.02:
                return box
        return None
