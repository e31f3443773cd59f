"""Telling people apart again after one has passed in front of another."""

from collections.abc import Callable, Collection, Sequence
from itertools import combinations

from kinfolk.sensing.bodies.clothes import Clothes, clothes_in, difference
from kinfolk.sensing.bodies.occupants import Occupants
from kinfolk.sensing.bodies.tracklet import BodyTracklet, new_id
from kinfolk.sensing.vision.geometry import overlap, scaled
from kinfolk.values import Picture

_APART, _MEETS, _MERGED = 0.15, 0.25, 0.7
"""The share of the smaller box that lies in the other."""
_SAME, _LEAD = 22.0, 8.0
"""In ΔE: the most by which one person's clothes differ, and how much nearer than the next."""
_NEW_S = 3.0


def entangle(here: Occupants) -> None:
    """Faces that show tell people apart by themselves, and so does sitting still."""
    for one, other in combinations(here.bodies, 2):
        is_passing = here.at_s in (one.shifted_s, other.shifted_s)
        if is_passing and not (one.face and other.face) and overlap(one.box, other.box) >= _MEETS:
            meet(one, [other], here.at_s)


def meet(body: BodyTracklet, others: Sequence[BodyTracklet], at_s: float) -> None:
    for one in (body, *others):
        if not one.rivals:
            one.tangled_s, one.is_certain = at_s, one.face is not None
        one.rivals |= set(others) if one is body else {body}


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
        if body.rivals and all(_is_clear_of(member, in_view) for member in in_view):
            _tell_apart(knot, {b: clothes_in(colour(), scaled(b.box, here.scale)) for b in in_view})


def describe(here: Occupants, body: BodyTracklet, colour: Callable[[], Picture]) -> None:
    """Note what a body wears. At the picture's side, one person can leave just as another comes."""
    if body.clothes is not None and here.room.is_at_side(body.box):
        body.was_at_side = body.face is None and body.shifts > 0
    elif not body.rivals and _is_clear_of(body, here.bodies):
        clothes = clothes_in(colour(), scaled(body.box, here.scale))
        if body.was_at_side and not _is_same(body.clothes, clothes):
            body.id = new_id()
        if body.clothes is None and len(here.lost_in_dark) == len(here.bodies) == 1:
            lost = here.lost_in_dark.pop()
            body.id = lost.id if _is_same(lost.clothes, clothes) else body.id
        body.clothes, body.was_at_side = clothes, False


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


def _is_clear_of(body: BodyTracklet, others: Collection[BodyTracklet]) -> bool:
    return all(other is body or overlap(body.box, other.box) < _APART for other in others)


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


def _is_same(before: Clothes | None, now: Clothes) -> bool:
    return before is not None and difference(before, now) <= _SAME


def _wearer(worn: Clothes, before: Sequence[tuple[int, Clothes | None]]) -> int | None:
    known = [(difference(worn, clothes), id) for id, clothes in before if clothes is not None]
    if len(known) < len(before):
        return None
    (best, id), (second, _), *_ = sorted(known)
    return id if best <= _SAME and second >= max(best + _LEAD, 2 * best) else None
