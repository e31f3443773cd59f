"""Telling a change of the whole picture from people who move in it."""

import math

import cv2
import numpy as np

from kinfolk.sensing.bodies.edges import STIR_LEVELS, Mask, Thumbnail, correlation, count
from kinfolk.sensing.vision.geometry import whole

_RELIT_LEVELS, _RELIT_SHARE = 20, 0.25
_STIRRED_SHARE, _UPSET_SHARE, _CROWDED_UPSET_SHARE = 0.2, 0.8, 0.93
_SLIDE_PEAK, _ANOTHER_VIEW = 0.4, 0.3
_BLOCK_PX, _DETAIL = 12, 0.08


def sweep_between(
    before: Thumbnail, now: Thumbnail, moved: Mask, room: Mask
) -> tuple[bool, tuple[float, float] | None]:
    """Return whether it all changed and, if it only slid, how far. `room` is where nobody is."""
    if now.is_dark != before.is_dark:
        return True, None
    stirred = cv2.absdiff(before.grey, now.grey) > STIR_LEVELS
    in_room = count(stirred & room)
    if in_room < _STIRRED_SHARE * count(room) and count(stirred) < room.size / 2:
        return False, None
    if count(room) > room.size / 4:
        (across, down), peak = cv2.phaseCorrelate(before.edges * room, now.edges * room)
        if peak > _SLIDE_PEAK and math.hypot(across, down) > 0.5:
            return True, (across, down)
    # With little of the room in view, somebody who is not followed yet can stir most of it.
    is_crowded = count(room) < 0.6 * room.size
    is_cut = count(stirred) > _UPSET_SHARE * room.size if is_crowded else in_room > count(room) / 2
    is_cut = is_cut and correlation(before.edges, now.edges, whole(room)) < _ANOTHER_VIEW
    share = _CROWDED_UPSET_SHARE if is_crowded else _UPSET_SHARE
    return is_cut or _is_relit(before, now, room) or _is_upset(
        before, now, moved, room, share
    ), None


def _is_relit(before: Thumbnail, now: Thumbnail, room: Mask) -> bool:
    """Light moves every level one way, and a person who passes moves them both ways."""
    steps = cv2.subtract(before.grey, now.grey), cv2.subtract(now.grey, before.grey)
    darker, brighter = (count((step > _RELIT_LEVELS) & room) for step in steps)
    return abs(darker - brighter) > max(_RELIT_SHARE * room.size, count(room) / 2)


def _is_upset(before: Thumbnail, now: Thumbnail, moved: Mask, room: Mask, share: float) -> bool:
    """Whether edges have moved in that share of the places that have any."""
    size = moved.shape[1] // _BLOCK_PX or 1, moved.shape[0] // _BLOCK_PX or 1

    def blocks(mask: Mask) -> Mask:
        shares = cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA)
        return (shares > 8).view(np.uint8)

    detailed = blocks((np.maximum(np.abs(before.edges), np.abs(now.edges)) > _DETAIL) * room)
    return count(blocks(moved & room) & detailed) > max(share * count(detailed), detailed.size / 5)
