"""Who is still there after the whole picture has changed: the light, a cut or a moved camera."""

from kinfolk.sensing.bodies.edges import correlation
from kinfolk.sensing.bodies.occupants import Occupants

_ALIKE = 0.4
"""The correlation of edges that outlasts another lamp, or a camera's night mode."""
_AFOOT_S = 5.0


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
        pictures = [*(seat.edges for seat in body.seats), *latest]
        alike = max((correlation(edges, now, body.box) for edges in pictures), default=0)
        body.is_afoot = False
        if alike > max(_ALIKE, correlation(room.edges, now, body.box) - 0.02):
            body.seats.clear()
            body.sit(now)
        elif is_same_view and not room.shows(body.box):
            body.shift(body.box, here.at_s)
            body.has_jumped = was_dark
        else:
            here.end(body)
            if was_dark and is_same_view:
                here.lost_in_dark.append(body)
    room.lay(here.at_s, here.boxes, is_same_view)
