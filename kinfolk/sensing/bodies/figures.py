"""Beginning and correcting bodies by what the person detector finds."""

import math
from collections.abc import Callable, Sequence

from kinfolk.sensing.bodies import crossings
from kinfolk.sensing.bodies.edges import Mask, blobs, correlation, count, part
from kinfolk.sensing.bodies.heads import off_head
from kinfolk.sensing.bodies.occupants import Occupants
from kinfolk.sensing.bodies.spotter import Spotter
from kinfolk.sensing.bodies.tracklet import UPRIGHT, BodyTracklet
from kinfolk.sensing.vision.geometry import grown, iou, overlap
from kinfolk.values import Box, Figure, Picture

_BEGINS_UPRIGHT, _BEGINS = 0.7, 0.8
"""Scores. A chair that is pushed along, and coats beside a curtain, reach the first."""
_FITS, _HALF_THE_ROOM = 0.3, 0.5
_MIN_MOVER_PX, _MIN_MOVED_PX = 9, 6
_NEW_S = 2.0
"""A body's first box may be of an arm that came round the edge, so it is corrected sooner."""
_LONGER_WITH_FACE, _LONGER_IN_DOUBT, _LONGER_AT_REST = 4, 3, 12


def take_figures(
    here: Occupants, spotter: Spotter, colour: Callable[[], Picture], strays: Mask | None
) -> None:
    """`strays` is the movement that no body explains."""
    movers = [] if strays is None else [b for b in blobs(strays) if b.area >= _MIN_MOVER_PX]
    walker = spotter.walker(movers, here.room.frame) if spotter.is_blind else None
    if walker and (body := here.begin(walker)):
        body.has_walked = True
    wanted = spotter.worth_a_look(movers, here.at_s)
    due = [body for body in here.bodies if _needs_look(here, body) or (wanted and body.rivals)]
    if not (wanted or (due and spotter.can_look(here.at_s))):
        return
    due = [body for body in here.bodies if body in due or not body.rivals.isdisjoint(due)]
    figures = spotter.look(colour(), wanted + [body.box for body in due], here.at_s)
    for figure in _match(here, [f for f in figures if here.room.may_hold_somebody(f.box)], due):
        is_new = strays is not None and _is_newcomer(here, figure, strays, movers)
        if is_new and (body := here.begin(figure.box)):
            body.confirm(figure.box, here.at_s)
            due.append(body)
    for body in due:
        body.looked_s = here.at_s
        crossings.describe(here, body, colour)


def _needs_look(here: Occupants, body: BodyTracklet) -> bool:
    looks = (here.at_s - body.looked_s) / here.parameters.look_every_s
    has_shifted = body.awaits_look
    is_stopping = here.at_s - body.upset_s >= here.parameters.rest_after_s
    if body.face:
        return looks == math.inf or (
            has_shifted and looks >= (1 if is_stopping else _LONGER_WITH_FACE)
        )
    if has_shifted:
        return is_stopping or looks >= (1 / 3 if here.at_s - body.first_s < _NEW_S else 1)
    longer = _LONGER_IN_DOUBT if body.is_doubtful else _LONGER_AT_REST
    return body.moved_s > body.looked_s and looks >= longer


def _match(here: Occupants, figures: list[Figure], due: Sequence[BodyTracklet]) -> list[Figure]:
    """Give each body the figure that fits it best, greedily, and return the others."""
    pairs = [(_fit(here, body, f), body, f) for body in here.bodies for f in figures]
    left, matched = list(figures), set()
    for fit, body, figure in sorted(pairs, key=lambda pair: -pair[0] * pair[2].score):
        if fit >= _FITS and figure in left and body not in matched:
            left.remove(figure)
            matched.add(body)
            if body in due and not (body.rivals and body.is_certain and body.face is None):
                body.confirm(figure.box, here.at_s)
    for body in (b for b in due if b.rivals and b not in matched and not b.is_certain):
        # Both boxes have followed one of the two.
        near = (f for f in left if overlap(grown(body.box, 1), f.box))
        if other := next((f for f in near if f.score >= _BEGINS_UPRIGHT), None):
            left.remove(other)
            body.confirm(other.box, here.at_s)
    return left


def _fit(here: Occupants, body: BodyTracklet, figure: Figure) -> float:
    box = figure.box
    if figure.score < _BEGINS_UPRIGHT and body.has_walked and here.room.is_at_side(body.box):
        return 0  # They may have gone out, past some coats.
    if body.face:
        off = off_head(body.face.box, box)
        return 1 + 1 / (1 + off) if off < math.inf else 0
    is_as_large = body.area / 3 < box.area < 3 * body.area
    return max(iou(body.box, box), min(overlap(body.box, box), _FITS) * is_as_large)


def _is_newcomer(here: Occupants, figure: Figure, moved: Mask, movers: Sequence[Box]) -> bool:
    """The movement must be the figure's own: a pet passes only the foot of a poster or a coat."""
    box = figure.box
    upper = Box(box.x, box.y, box.width, box.height * (0.45 if box.height > box.width else 1))
    is_upright = box.height > UPRIGHT * box.width and not here.room.shows(upper)
    passing = (b.box for b in here.bodies if here.at_s - b.shifted_s < 1)
    is_brushed = any(overlap(grown(other, 0.2), box) for other in passing)
    if is_brushed and correlation(here.room.edges, here.room.now.edges, box) > _HALF_THE_ROOM:
        return False  # Coats, past which somebody has just swung an arm.
    return (
        figure.score >= (_BEGINS_UPRIGHT if is_upright else _BEGINS)
        and all(overlap(box, other) < 0.6 for other in here.boxes)
        and any(overlap(mover, box) > 0.7 and mover.area < 2.5 * box.area for mover in movers)
        and count(part(moved, upper)) >= _MIN_MOVED_PX
    )
