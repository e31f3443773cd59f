"""Telling people apart again after one has passed in front of another."""

from collections.abc import Callable, Sequence
from itertools import combinations

from kinfolk.sensing.bodies.clothes import Clothes, clothes_in, difference
from kinfolk.sensing.bodies.occupants import Occupants
from kinfolk.sensing.bodies.tracklet import KEPT_PLACE, BodyTracklet, new_id
from kinfolk.sensing.vision.geometry import grown, overlap, scaled
from kinfolk.values import Picture

_BOTH_IN_PLACE = 0.75
"""With somebody in each place afterwards, it takes more to show that they did not swap."""
_TOUCH, _PARTED_S = 0.1, 0.35
_APART, _MERGED = 0.15, 0.7
"""The share of the smaller box that lies in the other."""
_SAME, _LEAD = 22.0, 8.0
"""In ΔE: the most by which one person's clothes differ, and how much nearer than the next."""
_NEW_S, _PASSING_S = 3.0, 0.7
_SLIVER = 0.35
"""Of a body at the picture's side. With less in view, it has as good as gone out."""


def entangle(here: Occupants) -> None:
    """Faces that show tell people apart by themselves, and so does sitting still."""
    for body in here.bodies:
        is_leaving = (
            body.face is None and body.shifted_s == here.at_s and here.room.is_at_side(body.box)
        )
        if is_leaving and _is_sliver(here, body):  # Whoever comes in now may be another.
            body.id, body.whole = new_id(), body.box
        if body.rivals and not (body.seats and overlap(body.seats[-1].box, body.box) > _MERGED):
            body.has_strayed = True
    for one, other in combinations(here.bodies, 2):
        is_passing = here.at_s in (one.shifted_s, other.shifted_s)
        are_passed = one.passed_s == other.passed_s == here.at_s  # Perhaps by each other.
        if not (one.face and other.face) and (are_passed or (is_passing and _touch(one, other))):
            for body, rival in (one, other), (other, one):
                if not body.rivals:
                    body.tangled_s = body.touched_s = here.at_s
                    body.is_certain, body.has_strayed = body.face is not None, False
                body.rivals.add(rival)


def untangle(here: Occupants, colour: Callable[[], Picture]) -> None:
    """Once rivals are apart, each gets its own id back, or else a new one."""
    for body in [body for body in here.bodies if body.rivals]:
        if _is_double(here, body):
            here.end(body)
            for rival in body.rivals if body.clothes is None else ():
                rival.rivals.discard(body)  # It never was a second person.
    for body in here.bodies:
        knot = [body]
        for member in knot:
            knot += sorted(member.rivals.difference(knot), key=lambda rival: rival.id)
        in_view = [member for member in knot if member in here.bodies]
        if not body.rivals:
            continue
        if not all(_are_apart(here, *pair) for pair in combinations(in_view, 2)):
            body.touched_s = here.at_s
        elif len(in_view) == 1 or here.at_s - max(b.touched_s for b in knot) >= _PARTED_S:
            least = KEPT_PLACE if any(b.has_strayed for b in knot) else _BOTH_IN_PLACE
            for member in (b for b in in_view if b.face is None):
                is_in_place = member.likeness(here.room.now) >= least
                member.is_certain = is_in_place and not member.has_strayed
            _tell_apart(knot, {b: clothes_in(colour(), scaled(b.box, here.scale)) for b in in_view})


def describe(here: Occupants, body: BodyTracklet, colour: Callable[[], Picture]) -> None:
    """Note what a body wears. One person can take another's place at a cut, or at the side."""
    has_jumped = body.has_jumped and here.at_s - body.shifted_s >= here.parameters.rest_after_s
    if body.clothes is not None and not has_jumped and here.room.is_at_side(body.box):
        body.may_be_another = body.face is None and body.shifts > 0
    elif not body.rivals and all(
        b is body or overlap(b.box, body.box) < _APART for b in here.bodies
    ):
        clothes = clothes_in(colour(), scaled(body.box, here.scale))
        is_open = (body.may_be_another or has_jumped) and body.face is None
        if is_open and not _is_same(body.clothes, clothes):
            body.id = new_id()
        if body.clothes is None and len(here.lost_in_dark) == len(here.bodies) == 1:
            lost = here.lost_in_dark.pop()
            body.id = lost.id if _is_same(lost.clothes, clothes) else body.id
        body.clothes, body.may_be_another = clothes, False


def _is_sliver(here: Occupants, body: BodyTracklet) -> bool:
    box = body.box
    is_narrow = box.area < _SLIVER * body.whole.area and box.height > box.width
    return is_narrow or (here.room.is_known(box) and here.room.shows(box))


def _is_double(here: Occupants, body: BodyTracklet) -> bool:
    """Whether two boxes have come to follow one person, and this is the one to give up."""
    if body.face or body.is_certain:
        return False
    is_long = here.at_s - max(body.tangled_s, body.detected_s) >= here.parameters.merged_for_s
    for other in (rival for rival in body.rivals if rival in here.bodies):
        is_weaker = other.face or body.detected_s < other.detected_s
        are_new = body.clothes is None and here.at_s - min(body.first_s, other.first_s) < _NEW_S
        if is_weaker and (are_new or is_long) and overlap(body.box, other.box) > _MERGED:
            return True
    return False


def _touch(one: BodyTracklet, other: BodyTracklet) -> bool:
    """Boxes can bounce off each other while the people in them pass, so touching is enough."""
    return overlap(grown(one.box, _TOUCH), other.box) > 0


def _are_apart(here: Occupants, one: BodyTracklet, other: BodyTracklet) -> bool:
    if here.at_s - max(one.upset_s, other.upset_s) < _PASSING_S:
        return (
            not _touch(one, other) and here.at_s - min(one.passed_s, other.passed_s) >= _PASSING_S
        )
    return overlap(one.box, other.box) < _APART


def _tell_apart(knot: Sequence[BodyTracklet], worn: dict[BodyTracklet, Clothes]) -> None:
    """`worn` lacks those who have gone out of view."""
    unsure = [body for body in knot if not (body.is_certain and body in worn)]
    before = [(body.id, body.clothes) for body in unsure]
    if len(unsure) > 1:
        found = {body: _wearer(worn[body], before) for body in unsure if body in worn}
        for body, id in found.items():
            body.id = id if id and [*found.values()].count(id) == 1 else new_id()
    for body in knot:
        body.rivals, body.clothes = set(), worn.get(body)
        if body.has_strayed:
            body.seats.clear()


def _is_same(before: Clothes | None, now: Clothes) -> bool:
    return before is not None and difference(before, now) <= _SAME


def _wearer(worn: Clothes, before: Sequence[tuple[int, Clothes | None]]) -> int | None:
    known = [(difference(worn, clothes), id) for id, clothes in before if clothes is not None]
    if len(known) < len(before):
        return None
    (best, id), (second, _), *_ = sorted(known)
    return id if best <= _SAME and second >= max(best + _LEAD, 2 * best) else None
