"""Putting faces on bodies. A face that is followed is the best guide to where its body is."""

import math
from collections.abc import Sequence
from dataclasses import replace

from kinfolk.sensing.bodies.heads import FaceInView, body_under, off_head
from kinfolk.sensing.bodies.occupants import Occupants
from kinfolk.sensing.bodies.portraits import is_part_of_room
from kinfolk.sensing.bodies.tracklet import BodyTracklet
from kinfolk.sensing.vision.geometry import centre, clipped, grown, overlap

_TWICE_S = 0.5
"""A face that moves fast is followed twice for a moment, and must not begin a second body."""
_BEFORE_SCREEN_SIDES, _BEFORE_SCREEN_S = 0.7, 3.0
"""How near the top of a body, and how soon after the detector found it."""
_OUTLASTS_CUT_S = 0.5
"""A face's track may go on for so long after a cut that took the face away."""
_AGAIN_S = 2.0
"""A face that was lost is usually found again within this."""


def follow_faces(here: Occupants, faces: Sequence[FaceInView]) -> None:
    by_id = {face.id: face for face in faces}
    for body, old in [(body, body.face) for body in here.bodies if body.face]:
        face = by_id.get(old.id)
        if face is None and here.at_s - here.cut_s < _OUTLASTS_CUT_S:
            here.end(body)
        elif face is None or _is_on_wall(here, face):
            body.face, body.is_certain = None, False
        else:
            (x, y), (old_x, old_y), box = centre(face.box), centre(old.box), body.box
            body.box = replace(box, x=box.x + x - old_x, y=box.y + y - old_y)
            _wear(here, body, face)


class NewFaces:
    def __init__(self) -> None:
        self.shown: set[int] = set()
        """Those that are a screen's, or may be."""
        self._since_s: dict[int, float] = {}

    def take(self, here: Occupants, faces: Sequence[FaceInView]) -> None:
        worn = {body.face.id for body in here.bodies if body.face}
        faces = [face for face in faces if face.id not in worn]
        self._since_s = {face.id: self._since_s.get(face.id, here.at_s) for face in faces}
        self.shown = set()
        for face in faces:
            is_waiting = here.room.has_lit_up(grown(face.box, 0.3))
            if not is_waiting and (body := self._body_for(here, face)):
                body.is_certain = False
                _wear(here, body, face)
            elif is_waiting or face.on_screen:
                self.shown.add(face.id)

    def _body_for(self, here: Occupants, face: FaceInView) -> BodyTracklet | None:
        bare = [body for body in here.bodies if body.face is None and _may_wear(here, body, face)]
        is_early = here.at_s - self._since_s[face.id] < _TWICE_S
        if is_early and any(
            b.face and overlap(grown(face.box, 0.5), b.face.box) for b in here.bodies
        ):
            return None
        again = [body for body in bare if here.at_s - body.faced_s < _TWICE_S]
        if body := min(again or bare, key=lambda b: off_head(face.box, b.box), default=None):
            body.has_walked &= not body.has_jumped  # After a cut it may be a picture.
            return body
        may_be_twice = is_early and any(overlap(face.box, box) for box in here.boxes)
        if face.alive and not (face.on_screen or may_be_twice):
            return here.begin(clipped(body_under(face.box, face.angle), here.room.frame))
        return None


def _may_wear(here: Occupants, body: BodyTracklet, face: FaceInView) -> bool:
    off = off_head(face.box, body.box)
    if face.on_screen:  # A face on it may be just above or beside the back of a viewer's head.
        is_fresh = body.detected_s >= max(body.shifted_s, here.at_s - _BEFORE_SCREEN_S)
        is_again = here.at_s - body.faced_s < _AGAIN_S
        is_placed = off < _BEFORE_SCREEN_SIDES and (is_fresh or is_again)
        return face.alive and is_placed and (face.is_in_front or is_again)
    is_astray = here.at_s - body.shifted_s < 0.5 and overlap(face.box, grown(body.box, 0.2)) > 0.5
    is_real = face.alive or here.room.is_known(face.box) or body.has_jumped
    return (off < math.inf or is_astray) and is_real and not _is_on_wall(here, face)


def _is_on_wall(here: Occupants, face: FaceInView) -> bool:
    """A picture on the wall never walked in, though somebody who did may stand beside it."""
    return not face.alive and is_part_of_room(here, face.box)


def _wear(here: Occupants, body: BodyTracklet, face: FaceInView) -> None:
    body.face, body.faced_s, body.may_be_another = face, here.at_s, False
    if off_head(face.box, body.box) == math.inf:
        body.box = body_under(face.box, face.angle)
    if (box := clipped(body.box, here.room.frame)).area:
        body.box = box
    if face.alive:
        body.moved_s, body.is_doubtful = here.at_s, not body.is_proven
    if (
        here.room.now.is_dark and here.at_s - here.room.swept_s > 1
    ):  # Only the face can be followed.
        body.is_doubtful, body.moved_s = True, -math.inf
    body.seats.clear()
    body.sit(here.room.now)
