"""Whether a body that has stopped moving is still there."""

from enum import Enum, auto

from kinfolk.sensing.bodies.background import Background
from kinfolk.sensing.bodies.edges import correlation, count, part
from kinfolk.sensing.bodies.tracklet import BodyTracklet
from kinfolk.sensing.vision.geometry import grown, whole
from kinfolk.values import Box

_TRACE, _OUTLINE = 0.4, 1.2
"""Foreground, in pixels for each of a box's width and height. A person has about five."""
_LIKE_THE_ROOM = 0.85
_UPRIGHT = 1.5
_REMNANT, _REMNANT_AT_SIDE = 0.25, 0.6
"""Shares of the body as the detector last found it."""


class Finding(Enum):
    THERE = auto()
    DOUBTFUL = auto()
    GONE = auto()


def examine(body: BodyTracklet, room: Background, is_blind: bool) -> Finding:
    """The detector has had its chance. It misses many who lie, but hardly anybody upright."""
    box, now = body.box, room.now.edges
    if body.face_id:
        return Finding.DOUBTFUL if body.is_doubtful and not body.has_walked else Finding.THERE
    if part(room.hidden, box).mean() > 0.7:
        return Finding.DOUBTFUL
    window = grown(box, 0.1)
    is_known = part(room.known, window).mean() > 0.7
    foreground = part(room.foreground() & room.known, window)
    outline = count(foreground) / (box.width + box.height)
    if is_known and outline < _TRACE:
        return Finding.GONE
    if body.shifts and body.detected_s >= body.shifted_s and not (is_known and room.shows(box)):
        return Finding.THERE
    if not body.shifts or body.seat_taken(now, room.edges):
        return Finding.DOUBTFUL if body.is_doubtful else Finding.THERE
    if is_known and correlation(room.edges, now, box) > _LIKE_THE_ROOM:
        return Finding.GONE
    at_side = is_at_side(box, whole(room.known))
    is_missed = not is_blind and body.detections > 1 and box.height > _UPRIGHT * box.width
    if outline < _OUTLINE and not is_known:  # They may have uncovered the room, or only turned.
        return Finding.GONE if body.has_jumped or at_side or is_missed else Finding.DOUBTFUL
    is_remnant = box.area < (_REMNANT_AT_SIDE if at_side else _REMNANT) * body.whole_area
    return Finding.DOUBTFUL if is_missed or is_remnant or outline < _OUTLINE else Finding.THERE


def is_at_side(box: Box, frame: Box) -> bool:
    return box.x < 2 or box.x + box.width > frame.width - 2
