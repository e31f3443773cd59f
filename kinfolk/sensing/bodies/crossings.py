"""Telling people apart again after one has passed in front of another."""

from collections.abc import Collection, Sequence
from itertools import combinations

from kinfolk.sensing.bodies.clothes import Clothes, difference
from kinfolk.sensing.bodies.tracklet import BodyTracklet, new_id
from kinfolk.sensing.vision.geometry import overlap

_MEETS, _APART = 0.25, 0.15
"""The share of the smaller box that lies in the other."""
_SAME, _LEAD = 22.0, 8.0
"""In ΔE: the most by which one person's clothes differ, and how much nearer than the next."""


def entangle(bodies: Sequence[BodyTracklet], at_s: float) -> None:
    """Faces that show tell people apart by themselves, and so does sitting still."""
    for pair in combinations(bodies, 2):
        is_open = any(body.face_id is None for body in pair)
        is_passing = any(body.shifted_s == at_s for body in pair)
        if is_open and is_passing and overlap(pair[0].box, pair[1].box) >= _MEETS:
            meet(pair[0], pair[1:], at_s)


def meet(body: BodyTracklet, others: Sequence[BodyTracklet], at_s: float) -> None:
    for one in (body, *others):
        if not one.rivals:
            one.tangled_s, one.is_certain = at_s, one.face_id is not None
        one.rivals |= set(others) if one is body else {body}


def is_clear_of(body: BodyTracklet, others: Collection[BodyTracklet]) -> bool:
    return all(other is body or overlap(body.box, other.box) < _APART for other in others)


def knot_of(body: BodyTracklet) -> list[BodyTracklet]:
    """Return it with its rivals, and theirs."""
    knot = [body]
    for member in knot:
        knot += sorted(member.rivals.difference(knot), key=lambda rival: rival.id)
    return knot


def untangle(knot: Sequence[BodyTracklet], worn: dict[BodyTracklet, Clothes]) -> None:
    """Give each body that is still in view, and wears that, its own id or else a new one."""
    unsure = [body for body in knot if not (body.is_certain and body in worn)]
    before = [(body.id, body.clothes) for body in unsure]
    if len(unsure) > 1:
        found = {body: _wearer(worn[body], before) for body in unsure if body in worn}
        for body, id in found.items():
            body.id = id if id and [*found.values()].count(id) == 1 else new_id()
    for body in knot:
        body.rivals, body.clothes = set(), worn.get(body)


def has_changed(before: Clothes | None, now: Clothes) -> bool:
    return before is not None and difference(before, now) > _SAME


def _wearer(worn: Clothes, before: Sequence[tuple[int, Clothes | None]]) -> int | None:
    known = [(difference(worn, clothes), id) for id, clothes in before if clothes is not None]
    if len(known) < len(before):
        return None
    (best, id), (second, _), *_ = sorted(known)
    return id if best <= _SAME and second >= max(best + _LEAD, 2 * best) else None
