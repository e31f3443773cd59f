"""Carrying each body along with the movement round it."""

from collections.abc import Sequence

import cv2
import numpy as np

from kinfolk.sensing.bodies.edges import GAP_PX, Mask, blobs, core_likeness, count, densest, part
from kinfolk.sensing.bodies.occupants import Occupants
from kinfolk.sensing.bodies.tracklet import BodyTracklet
from kinfolk.sensing.vision.geometry import clipped, grown, hull, overlap, shared_area, side
from kinfolk.values import Box

_REACH, _REACH_UNDER_WAY = 0.25, 0.5
"""How far a body can get in one step, as a share of its size."""
_OWN, _COVERS = 0.55, 0.15
"""Movement that lies mostly outside a body at rest is a passer's, and may cover some of it."""
_STIRRED_PX, _STEADY_S = 4, 0.9
_JUMP = 0.4
"""The correlation with the step before, below which a body at rest has changed as at a cut."""


def follow_movement(here: Occupants, moved: Mask) -> Mask:
    """Return the movement that no body explains."""
    room, boxes = here.room, {body: body.box for body in here.bodies}
    moved = moved & ~room.restless(here.at_s)
    if not boxes:
        return moved
    arrived = moved & (room.foreground() | 1 - room.known)  # Not the edges that were just vacated.
    strays, pieces = moved.copy(), blobs(arrived)
    for body, box in boxes.items():
        is_under_way = here.at_s - max(body.shifted_s, body.first_s) < 0.5
        window = grown(box, max(_REACH_UNDER_WAY if is_under_way else _REACH, GAP_PX / side(box)))
        near, own = grown(box, 0.1), np.zeros_like(moved)
        company = [b for b, other in boxes.items() if b is not body and overlap(other, window)]
        touching = [piece for piece in pieces if overlap(piece, near)]
        is_resting = body.face is None and body.is_resting(here.at_s)
        foreign = [p for p in touching if is_resting and shared_area(p, near) < _OWN * p.area]
        for piece in (clipped(p, window) for p in touching if p not in foreign):
            part(own, piece)[:] = part(arrived, piece)
        for other in (b for b in company if b.face and not body.face):
            part(own, grown(other.box, 0.1))[:] = 0  # A face says whose that movement is.
        if any(shared_area(piece, box) > _COVERS * box.area for piece in foreign):
            body.is_certain = False
            body.passed_s = body.moved_s = here.at_s
        else:
            _carry(here, body, own, part(moved, box), company)
        for piece in foreign:
            _follow_passer(here, piece, box)
        if not foreign:
            part(strays, grown(hull(box, body.box), 0.1))[:] = 0
    return strays


def _follow_passer(here: Occupants, piece: Box, passed: Box) -> None:
    """What is as large as a person may change places with one, though the detector missed it."""
    is_large = piece.height > 0.8 * passed.height and piece.area > passed.area / 2
    is_followed = any(overlap(piece, box) > 0.3 for box in here.boxes if box != passed)
    if is_large and not is_followed and (body := here.begin(piece)):
        body.is_proven, body.is_doubtful, body.shifted_s = False, True, here.at_s


def _carry(
    here: Occupants, body: BodyTracklet, own: Mask, moved: Mask, company: Sequence[BodyTracklet]
) -> None:
    """`own` is what has arrived round the body, and `moved` all that has changed inside its box."""
    room, box, at_s = here.room, body.box, here.at_s
    if count(moved) >= _STIRRED_PX:
        body.stir(at_s, is_alone=not company)
    if body.face is None:
        seat = body.seat_taken(room.now, room.edges)
        body.box, body.is_certain = (
            seat or box,
            bool(seat) and not (body.rivals and body.has_strayed),
        )
        if seat:
            return
    around, least_px = Box(*cv2.boundingRect(own)), box.width + box.height
    least_area = here.parameters.whole_share * body.area
    has_come = around.area >= least_area and max(count(moved), count(own)) >= least_px
    has_gone = Box(*cv2.boundingRect(moved)).area >= least_area and count(moved) >= 2 * least_px
    if not (has_come or has_gone):
        return
    was_at_rest = body.is_resting(at_s)
    passers = [b for b in company if at_s - b.shifted_s < 1 and overlap(b.box, grown(box, 0.1))]
    if was_at_rest and passers and body.face is None:  # The movement is the passer's.
        return
    is_abrupt = core_likeness(room.before.edges, room.now.edges, box) < _JUMP
    body.has_jumped = is_abrupt and at_s - max(body.abrupt_s, body.first_s) > _STEADY_S
    body.abrupt_s = at_s if is_abrupt or not (was_at_rest or body.face) else body.abrupt_s
    if body.face or not has_come:
        around = box
    elif company:
        around = densest(own, box)
    elif overlap(around, box) > 0.9 and around.area < box.area:  # The legs may stand still.
        left, top, *size = cv2.boundingRect(part(room.foreground() & room.known, box))
        around = hull(around, Box(box.x + left, box.y + top, *size)) if any(size) else around
    body.shift(around, at_s)
