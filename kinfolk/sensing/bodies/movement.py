"""Carrying each body along with the movement round it."""

from collections.abc import Sequence

import cv2
import numpy as np

from kinfolk.sensing.bodies import crossings
from kinfolk.sensing.bodies.edges import GAP_PX, Mask, blobs, correlation, count, densest, part
from kinfolk.sensing.bodies.occupants import Occupants
from kinfolk.sensing.bodies.tracklet import BodyTracklet
from kinfolk.sensing.vision.geometry import clipped, grown, hull, overlap, side
from kinfolk.values import Box

_REACH, _REACH_UNDER_WAY = 0.25, 0.5
"""How far a body can get in one step, as a share of its size."""
_STIRRED_PX = 4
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
        own = np.zeros_like(moved)
        for piece in (clipped(p, window) for p in pieces if overlap(p, grown(box, 0.1))):
            part(own, piece)[:] = part(arrived, piece)
        company = [b for b, other in boxes.items() if b is not body and overlap(other, window)]
        _carry(here, body, own, count(part(moved, box)), company)
        part(strays, grown(hull(box, body.box), 0.1))[:] = 0
    return strays


def _carry(
    here: Occupants, body: BodyTracklet, own: Mask, moved_px: int, company: Sequence[BodyTracklet]
) -> None:
    room, box, at_s = here.room, body.box, here.at_s
    if moved_px >= _STIRRED_PX:
        body.stir(at_s)
    if body.face is None:
        seat = body.seat_taken(room.now.edges, room.edges)
        body.box, body.is_certain = seat or box, seat is not None
        if seat:
            return
    around = Box(*cv2.boundingRect(own))
    is_much = max(moved_px, count(own)) >= box.width + box.height
    if not is_much or around.area < here.parameters.whole_share * body.area:
        return
    was_at_rest = body.settled_s >= body.shifted_s and at_s - body.first_s > 1
    passers = [b for b in company if at_s - b.shifted_s < 1 and overlap(b.box, grown(box, 0.1))]
    if was_at_rest and passers and body.face is None:  # The movement is the passer's.
        crossings.meet(body, passers, at_s)
        return
    body.has_jumped = was_at_rest and correlation(room.before.edges, room.now.edges, box) < _JUMP
    if body.face:
        around = box
    elif company:
        around = densest(own, box)
    elif overlap(around, box) > 0.9 and around.area < box.area:  # The legs may stand still.
        left, top, *size = cv2.boundingRect(part(room.foreground() & room.known, box))
        around = hull(around, Box(box.x + left, box.y + top, *size)) if any(size) else around
    body.shift(around, at_s)
