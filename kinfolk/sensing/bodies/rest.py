"""Whether a body that has stopped moving is still there, and for how long that is believed."""

import math
from enum import Enum, auto

from kinfolk.sensing.bodies.background import Background
from kinfolk.sensing.bodies.edges import correlation, count, part
from kinfolk.sensing.bodies.occupants import Occupants
from kinfolk.sensing.bodies.tracklet import KEPT_PLACE, BodyTracklet, new_id
from kinfolk.sensing.vision.geometry import grown, overlap

_TRACE, _OUTLINE, _WHOLE = 0.4, 1.2, 3.0
"""Foreground, in pixels for each of a box's width and height. A person has about five."""
_LIKE_THE_ROOM, _UNLIKE = 0.85, 0.5
"""Correlations: with the background, and with the body as it last rested."""
_STANDING, _LOWER = 1.5, 0.85
"""Height over width, and over the height that the detector last found."""
_REMNANT, _REMNANT_AT_SIDE = 0.25, 0.6
"""Shares of the body as the detector last found it."""


class _Rest(Enum):
    THERE = auto()
    DOUBTFUL = auto()
    GONE = auto()


def settle(here: Occupants, is_blind: bool) -> None:
    """`is_blind` says that there is no person detector."""
    for body in list(here.bodies):
        has_stirred = max(body.moved_s, body.shifted_s) > body.settled_s
        waited_s = here.at_s - max(body.upset_s, body.settled_s)
        awaits_look = body.face is None and body.awaits_look
        if awaits_look or not has_stirred or waited_s < here.parameters.rest_after_s:
            continue
        found = _examine(body, here.room, is_blind)
        passers = (b.box for b in body.rivals if here.at_s - b.shifted_s < 1 and b in here.bodies)
        if found is not _Rest.THERE and any(overlap(box, body.box) for box in passers):
            continue  # It cannot be seen just now.
        has_walked_out = body.has_walked and body.shifts > 1 and here.room.is_at_side(body.box)
        if found is _Rest.GONE or (found is _Rest.DOUBTFUL and has_walked_out):
            here.end(body)
            continue
        was_passed = body.passed_s > body.settled_s and body.face is None and not body.rivals
        is_picture = body.has_jumped and body.face and not body.face.alive
        if is_picture or (was_passed and body.likeness(here.room.now) < KEPT_PLACE):
            body.id = new_id()  # Something else has taken their place.
        is_unseen = not (body.detections or body.is_proven)
        body.is_doubtful = found is _Rest.DOUBTFUL or bool(is_picture) or is_unseen
        body.may_be_another |= body.is_doubtful and body.shifts > 0
        body.settled_s, body.shifts, body.has_jumped = here.at_s, 0, False
        if is_picture:
            body.seats.clear()
        if not (body.rivals or body.is_doubtful):
            body.sit(here.room.now)


def expire(here: Occupants) -> None:
    parameters = here.parameters
    for body in list(here.bodies):
        is_person = body.has_stood or body.faced_s > -math.inf or not body.detections
        is_sure = is_person and not body.is_afoot
        for_s = parameters.still_for_s if is_sure else parameters.unsure_for_s
        if body.is_doubtful:
            for_s = parameters.doubtful_for_s
        if here.at_s - body.moved_s > for_s and not (body.face and body.face.alive):
            here.end(body)
    if here.at_s - here.room.swept_s > parameters.doubtful_for_s:
        here.lost_in_dark = []


def _examine(body: BodyTracklet, room: Background, is_blind: bool) -> _Rest:
    """The detector has had its chance. It misses many who lie, but hardly anybody who stands."""
    box, now = body.box, room.now
    as_before = _Rest.DOUBTFUL if body.is_doubtful else _Rest.THERE
    if body.face:
        return _Rest.THERE if body.has_walked else as_before
    if room.is_hidden(box):
        return _Rest.DOUBTFUL
    window = grown(box, 0.1)
    is_known = room.is_known(window)
    outline = count(part(room.foreground() & room.known, window)) / (box.width + box.height)
    as_room, as_seat = correlation(room.edges, now.edges, box), body.likeness(now)
    is_found = body.detected_s >= body.looked_s
    if is_known and (outline < _TRACE or as_room > max(_LIKE_THE_ROOM, as_seat)):
        return _Rest.GONE
    # Where they stood at first, the background may show them, but not at the picture's side.
    if body.shifts and body.has_walked and as_room > _LIKE_THE_ROOM and room.is_at_side(box):
        return _Rest.GONE
    is_replaced = not body.shifts and body.passed_s > body.settled_s and as_seat < _UNLIKE
    is_replaced &= bool(body.seats)
    if body.seat_taken(now, room.edges):
        return _Rest.THERE if body.is_proven or (body.shifts and is_found) else as_before
    if not (body.shifts or is_replaced):
        return as_before
    if (body.has_jumped and as_seat < KEPT_PLACE) or is_replaced:
        # Nobody moves like that, so it may be another picture.
        return _Rest.DOUBTFUL if is_found or (is_blind and outline >= _OUTLINE) else _Rest.GONE
    if is_found and not (is_known and room.shows(box)):
        return _Rest.THERE
    is_standing = box.height > _STANDING * box.width
    is_spread = is_known and outline >= _WHOLE and box.width > box.height
    is_sunk = box.height < _LOWER * body.whole.height or is_spread
    is_excused = is_blind or is_found or (is_sunk and not is_standing) or body.has_only_moved(now)
    is_missed = body.detections > 0 and not is_excused
    if outline < _OUTLINE and not is_known:  # They may have uncovered the room, or only turned.
        if as_seat >= KEPT_PLACE and body.shifts == 1:
            return as_before
        has_left = room.is_at_edge(box) and as_seat < _UNLIKE
        return _Rest.GONE if has_left or is_missed else _Rest.DOUBTFUL
    is_cut = room.is_at_side(box) and box.height > box.width
    is_remnant = box.area < (_REMNANT_AT_SIDE if is_cut else _REMNANT) * body.whole.area
    return _Rest.DOUBTFUL if is_missed or is_remnant or outline < _OUTLINE else _Rest.THERE
