"""Who is still there after the whole picture has changed: the light, a cut or a moved camera."""

from dataclasses import replace

from kinfolk.sensing.bodies.edges import core_likeness, correlation
from kinfolk.sensing.bodies.occupants import Occupants
from kinfolk.sensing.vision.geometry import clipped

_ALIKE, _KEPT = 0.4, 0.5
"""Correlations of the room and of a body that outlast another lamp, or night mode."""
_AFOOT_S = 5.0


def take_slide(here: Occupants, across: float, down: float) -> None:
    """The camera was nudged, and everybody is where they were."""
    here.room.slide(across, down)
    for body in [body for body in here.bodies if body.face is None]:
        box = clipped(
            replace(body.box, x=body.box.x + across, y=body.box.y + down), here.room.frame
        )
        if box.area < body.box.area / 2:
            here.end(body)
        else:
            body.box = box
            body.seats.clear()
            body.sit(here.room.now)
    here.room.lay(here.at_s, here.boxes, is_same_view=True)


def take_sweep(here: Occupants) -> None:
    room = here.room
    if room.now.is_dark:
        for body in here.bodies:
            body.is_afoot = here.at_s - body.shifted_s < _AFOOT_S
            # Whoever puts the light out at the side of the picture is on their way out.
            body.is_doubtful |= body.is_afoot and room.is_at_side(body.box)
        return
    now, was_dark = room.now.edges, room.before.is_dark
    latest = [] if was_dark else [room.before.edges]
    is_same_view = any(correlation(e, now, room.frame) > _ALIKE for e in (room.edges, *latest))
    for body in [body for body in here.bodies if body.face is None]:
        is_under_way = is_same_view and here.at_s - max(body.shifted_s, body.faced_s) < 1
        pictures = [seat.picture.edges for seat in body.seats] or latest
        alike = max((core_likeness(edges, now, body.box) for edges in pictures), default=0)
        body.is_afoot = False
        if not is_under_way and alike > max(_KEPT, core_likeness(room.edges, now, body.box) - 0.02):
            body.seats.clear()
            body.sit(room.now)
        elif is_same_view and not (room.is_known(body.box) and room.shows(body.box)):
            body.shift(body.box, here.at_s)
            body.has_jumped = was_dark
        else:
            here.end(body)
            if was_dark and is_same_view:
                here.lost_in_dark.append(body)
    if not (is_same_view or was_dark):
        here.cut_s = here.at_s
    room.lay(here.at_s, here.boxes, is_same_view)
