"""Following bodies in a fixed camera's picture, where people come and go only by moving.

A living face begins a body, and so does movement in which the person detector sees somebody.
Movement carries it, and the detector corrects it. When it comes to rest it is checked once, and
it then stays, at no cost, until something moves there again.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from kinfolk.embeddings.interface import PersonDetector
from kinfolk.sensing.bodies import crossings
from kinfolk.sensing.bodies.background import Background
from kinfolk.sensing.bodies.clothes import clothes_in
from kinfolk.sensing.bodies.edges import Mask, blobs, correlation, count, densest, part
from kinfolk.sensing.bodies.heads import Head, body_under, off_head
from kinfolk.sensing.bodies.rest import Finding, examine, is_at_side
from kinfolk.sensing.bodies.spotter import BEGINS, Spotter, is_newcomer
from kinfolk.sensing.bodies.tracklet import BodyTracklet, new_id
from kinfolk.sensing.vision.geometry import (
    centre,
    clipped,
    grown,
    hull,
    iou,
    overlap,
    scaled,
    shrink,
    side,
)
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.values import Body, Box, Figure, Picture

MAX_BODIES = 24
_THUMBNAIL_PIXELS = 160 * 110
_GAP_PX = 9
_SAME_VIEW = 0.4
_FIRST_S = 20.0
"""For this long after the first frame, the background may hold somebody who was there already."""


@dataclass(frozen=True)
class BodyParameters:
    step_s: float = 0.19
    """Between two comparisons of the picture. Raising it loses people who hurry."""
    look_every_s: float = 1.2
    """For the detector, while a body moves. Raising it lets the box stray."""
    rest_after_s: float = 0.7
    """Without moving as a whole. Raising it delays each departure."""
    still_for_s: float = 8 * 3600
    """With no movement at all. Raising it prolongs a mistake, and lowering it drops a sleeper."""
    doubtful_for_s: float = 20.0
    """The same for what may be only a door, a bag or a chair."""
    merged_for_s: float = 8.0
    """Two boxes on one place become one after this. Raising it keeps somebody who has gone."""
    whole_share: float = 0.4
    """Of a body's area, for a movement to be all of it. Lowering it lets a pet carry it off."""


class BodyTracker:
    """For one size of picture. Inside it, boxes are in a thumbnail's pixels."""

    def __init__(
        self, detector: PersonDetector | None, grey: Grey, at_s: float, parameters: BodyParameters
    ) -> None:
        self.shape, self._parameters = grey.shape, parameters
        self._scale = max(math.sqrt(grey.size / _THUMBNAIL_PIXELS), 1)
        rows, columns = (max(round(n / self._scale), 1) for n in grey.shape)
        self.grid = rows, columns
        self._frame = Box(0, 0, columns, rows)
        self._room = Background(shrink(grey, columns, rows), at_s)
        self._spotter = Spotter(detector, self._scale)
        self._bodies: list[BodyTracklet] = []
        self._lost_in_dark: list[BodyTracklet] = []
        self.shown: set[int] = set()
        """The faces that are a screen's, or may be."""
        self._heads: set[tuple[int, bool]] = set()
        self._first_s, self._at_s = at_s, -math.inf
        self._bare_s: dict[int, float] = {}
        """Since when each face has been on no body."""
        self._has_missed = False

    def bodies(self) -> tuple[Body, ...]:
        return tuple(
            Body(b.id, scaled(b.box, self._scale), b.face_id, bool(b.rivals), b.has_walked)
            for b in self._bodies
        )

    def is_due(self, at_s: float, heads: Sequence[Head]) -> bool:
        is_news = {(head.id, head.alive) for head in heads} != self._heads
        return is_news or at_s - self._at_s >= self._parameters.step_s

    def see(
        self,
        at_s: float,
        grey: Grey,
        colour: Callable[[], Picture],
        heads: Sequence[Head],
        hidden: Mask,
    ) -> None:
        """`hidden` marks screens and ignored regions on the `grid`."""
        self._at_s, self._heads = at_s, {(head.id, head.alive) for head in heads}
        heads = [head._replace(box=scaled(head.box, 1 / self._scale)) for head in heads]
        small, room = shrink(grey, *self.grid[::-1]), self._room
        if hidden is not room.hidden:
            self._hide(hidden, small)
        change = room.see(small, at_s, [body.box for body in self._bodies])
        self.shown = set()
        if not (change or self._bodies or heads):
            return
        self._follow_heads(heads)
        if self._has_missed and not room.now.is_dark:
            self._bodies = [b for b in self._bodies if b.seat_taken(room.now.edges, room.edges)]
        self._has_missed = False
        strays = None
        if change and change.is_sweeping:
            self._take_sweep()
        elif change and not room.now.is_dark:
            strays = self._follow_movement(change.moved)
        self._take_new_heads(heads)
        if not room.now.is_dark:
            crossings.entangle(self._bodies, at_s)
            self._look(colour, strays)
            self._settle()
            self._untangle(colour)
        self._expire()

    def miss_frames(self) -> None:
        """Whoever has not kept their place meanwhile may be somebody else."""
        self._has_missed = True

    def _hide(self, hidden: Mask, small: Grey) -> None:
        """A body whose head is now hidden was on a screen, unless the rest of it shows life."""
        room = self._room
        room.hide(hidden, small)
        for body in list(self._bodies):
            top = body.face_box or replace(body.box, height=body.box.height / 3)
            if self._is_hidden(top) and not room.has_life(body.box, self._at_s - _FIRST_S):
                self._end(body)

    def _follow_heads(self, heads: Sequence[Head]) -> None:
        by_id = {head.id: head for head in heads}
        for body in list(self._bodies):
            if (head := by_id.get(body.face_id or 0)) is None or body.face_box is None:
                body.face_id, body.face_box, body.is_certain = (
                    None,
                    None,
                    body.is_certain and not body.face_id,
                )
            elif body.face_has_lived and not (head.alive or body.all_shifts > 1):
                self._end(body)  # A picture, which seemed to move.
            else:
                across, down = np.subtract(centre(head.box), centre(body.face_box)).tolist()
                body.box = replace(body.box, x=body.box.x + across, y=body.box.y + down)
                self._wear(body, head)

    def _take_new_heads(self, heads: Sequence[Head]) -> None:
        worn = {body.face_id for body in self._bodies}
        heads = [head for head in heads if head.id not in worn]
        self._bare_s = {head.id: self._bare_s.get(head.id, self._at_s) for head in heads}
        for head in heads:
            if self._room.has_lit_up(grown(head.box, 0.3), self._at_s):
                self.shown.add(head.id)
                continue
            bare = [b for b in self._bodies if b.face_id is None and self._may_wear(b, head)]
            body = min(bare, key=lambda body: off_head(head.box, body.box), default=None)
            if body and body.has_jumped:  # After a cut it may be anybody, or a picture.
                body.id, body.is_doubtful, body.has_walked = new_id(), True, False
            # A face that moves fast is followed twice for a moment.
            is_early = self._at_s - self._bare_s[head.id] < 0.5 and any(
                overlap(head.box, b.box) for b in self._bodies
            )
            if body is None and head.alive and not (head.on_screen or is_early):
                body = self._begin(clipped(body_under(head.box, head.angle), self._frame))
            if body:
                body.face_has_lived, body.is_certain = False, False
                self._wear(body, head)
            elif head.on_screen:
                self.shown.add(head.id)

    def _may_wear(self, body: BodyTracklet, head: Head) -> bool:
        off = off_head(head.box, body.box)
        if head.on_screen:  # Only the detector can tell a head from a face just behind one.
            return (
                off < 0.7 and body.detected_s >= max(body.shifted_s, self._at_s - 3) and head.alive
            )
        place = grown(head.box, max(0.2, 2 / side(head.box)))
        is_wall = not head.alive and self._room.shows(place)
        is_astray = (
            self._at_s - body.shifted_s < 0.5 and overlap(head.box, grown(body.box, 0.2)) > 0.5
        )
        return (off < math.inf or is_astray) and not is_wall

    def _wear(self, body: BodyTracklet, head: Head) -> None:
        body.face_id, body.face_box = head.id, head.box
        if off_head(head.box, body.box) == math.inf:
            body.box = body_under(head.box, head.angle)
        if (box := clipped(body.box, self._frame)).area:
            body.box = box
        if head.alive:
            body.face_has_lived, body.moved_s, body.is_doubtful = True, self._at_s, False
        if self._room.now.is_dark and body.settled_s < self._at_s:  # Only the face can be followed.
            body.is_doubtful, body.moved_s = True, -math.inf
        body.seats.clear()
        body.sit(self._room.now.edges)

    def _follow_movement(self, moved: Mask) -> Mask:
        """Return the movement that no body explains."""
        room, at_s = self._room, self._at_s
        moved = moved & ~room.restless(at_s)
        if not self._bodies:
            return moved
        # Without the edges that have just been vacated.
        arrived = moved & (room.foreground() | 1 - room.known)
        strays, parts = moved.copy(), blobs(arrived, _GAP_PX)
        boxes = {body: body.box for body in self._bodies}
        for body, box in boxes.items():
            reach = 0.5 if at_s - max(body.shifted_s, body.first_s) < 0.5 else 0.25
            window, own = grown(box, max(reach, _GAP_PX / side(box))), np.zeros_like(moved)
            for piece in (clipped(p, window) for p in parts if overlap(p, grown(box, 0.1))):
                part(own, piece)[:] = part(arrived, piece)
            company = [b for b, other in boxes.items() if b is not body and overlap(other, window)]
            self._carry(body, own, count(part(moved, box)), company)
            part(strays, grown(hull(box, body.box), 0.1))[:] = 0
        return strays

    def _carry(
        self, body: BodyTracklet, own: Mask, moved_px: int, company: Sequence[BodyTracklet]
    ) -> None:
        room, box, at_s = self._room, body.box, self._at_s
        if moved_px >= 4:
            body.moved_s = at_s
        if body.face_id is None and (seat := body.seat_taken(room.now.edges, room.edges)):
            body.box, body.is_certain = seat, True
            return
        body.is_certain &= body.face_id is not None
        around = Box(*cv2.boundingRect(own))
        is_much = max(moved_px, count(own)) >= box.width + box.height
        if not is_much or around.area < self._parameters.whole_share * body.area:
            return
        was_at_rest = body.settled_s >= body.shifted_s and at_s - body.first_s > 1
        passers = [b for b in company if at_s - b.shifted_s < 1 and overlap(b.box, grown(box, 0.1))]
        if was_at_rest and passers and body.face_id is None:  # The movement is the passer's.
            crossings.meet(body, passers, at_s)
            return
        body.has_jumped = was_at_rest and correlation(room.before.edges, room.now.edges, box) < 0.4
        if body.face_id:
            around = box
        elif company:
            around = densest(own, box)
        elif overlap(around, box) > 0.9 and around.area < box.area:  # The legs may stand still.
            left, top, *size = cv2.boundingRect(part(room.foreground() & room.known, box))
            around = hull(around, Box(box.x + left, box.y + top, *size)) if any(size) else around
        body.shift(around, at_s)

    def _take_sweep(self) -> None:
        room, at_s = self._room, self._at_s
        if room.now.is_dark:
            for body in self._bodies:  # Whoever puts the light out by the door is leaving.
                is_leaving = at_s - body.shifted_s < 3 and is_at_side(body.box, self._frame)
                body.is_doubtful |= is_leaving
            return
        now, was_dark = room.now.edges, room.before.is_dark
        earlier = [room.edges] if was_dark else [room.edges, room.before.edges]
        is_same_view = any(correlation(edges, now, self._frame) > _SAME_VIEW for edges in earlier)
        for body in [body for body in self._bodies if body.face_id is None]:
            pictures = [*(seat.edges for seat in body.seats), *earlier[1:]]
            alike = max((correlation(edges, now, body.box) for edges in pictures), default=0)
            if alike > max(_SAME_VIEW, correlation(room.edges, now, body.box) - 0.02):
                body.seats.clear()
                body.sit(now)
            elif is_same_view and not room.shows(body.box):
                body.shift(body.box, at_s)
                body.has_jumped = was_dark
            else:
                self._end(body)
                self._lost_in_dark += [body] * (was_dark and is_same_view)
        room.lay(at_s, [body.box for body in self._bodies], is_same_view)

    def _look(self, colour: Callable[[], Picture], strays: Mask | None) -> None:
        spotter, at_s = self._spotter, self._at_s
        movers = [] if strays is None else [b for b in blobs(strays, _GAP_PX) if b.area >= 9]
        if (
            spotter.is_blind
            and (box := spotter.walker(movers, self._frame))
            and (new := self._begin(box))
        ):
            new.has_walked = True
        due = [body for body in self._bodies if self._needs_look(body)]
        wanted = spotter.worth_a_look(movers, at_s)
        if not (wanted or (due and spotter.can_look(at_s))):
            return
        due += [body for body in self._bodies if body.rivals and body not in due and wanted]
        due += [rival for body in due for rival in body.rivals if rival not in due]
        figures = spotter.look(colour(), wanted + [body.box for body in due], at_s)
        figures = self._match([f for f in figures if self._may_be_somebody(f.box)], due)
        for figure in figures:
            is_free = all(overlap(figure.box, body.box) < 0.6 for body in self._bodies)
            is_new = (
                is_free
                and strays is not None
                and is_newcomer(figure, strays, movers, self._room.shows(figure.box))
            )
            if is_new and (body := self._begin(figure.box)):
                body.confirm(figure.box, at_s)
                body.is_doubtful = not np.all(part(self._room.known, body.box))
                due.append(body)
        for body in due:
            body.looked_s = at_s
            self._describe(body, colour())

    def _may_be_somebody(self, box: Box) -> bool:
        """What looks as it always has is a coat, unless the room has never been seen empty."""
        room = self._room
        is_unsure = self._at_s - self._first_s < _FIRST_S or part(room.known, box).mean() < 0.7
        is_shown = self._is_hidden(box) or room.has_lit_up(box, self._at_s)
        return not is_shown and (is_unsure or not room.shows(box))

    def _needs_look(self, body: BodyTracklet) -> bool:
        waited_s, every_s = self._at_s - body.looked_s, self._parameters.look_every_s
        if body.face_id:
            return body.looked_s < 0 or (body.shifted_s > body.looked_s and waited_s >= 4 * every_s)
        if (
            self._at_s - body.first_s < 2
        ):  # Its first box may be of an arm that came round the edge.
            every_s /= 2
        is_stopping = self._at_s - body.shifted_s >= self._parameters.rest_after_s
        if body.shifted_s > body.looked_s:
            return waited_s >= every_s or is_stopping
        return (
            body.moved_s > body.looked_s and waited_s >= (4 if body.is_doubtful else 16) * every_s
        )

    def _match(self, figures: list[Figure], due: Sequence[BodyTracklet]) -> list[Figure]:
        """Give each body the figure that fits it best, and return the others."""

        def fit(body: BodyTracklet, box: Box) -> float:
            if body.face_box:
                return 1 + 1 / (1 + off) if (off := off_head(body.face_box, box)) < math.inf else 0
            near = min(overlap(body.box, box), 0.31) if box.area < 3 * body.area else 0
            return max(iou(body.box, box), near if box.area > body.area / 3 else 0)

        pairs = [(fit(b, f.box) * f.score, b, f) for b in self._bodies for f in figures]
        left, matched = list(figures), set()
        for value, body, figure in sorted(pairs, key=lambda pair: -pair[0]):
            if value > 0.3 * figure.score and figure in left and body not in matched:
                left.remove(figure)
                matched.add(body)
                if body in due and not (body.rivals and body.is_certain and not body.face_id):
                    body.confirm(figure.box, self._at_s)
        for body in (b for b in due if b.rivals and b not in matched and not b.is_certain):
            # Both boxes have followed one of the two.
            near = (f for f in left if overlap(grown(body.box, 1), f.box) and f.score >= BEGINS)
            if other := next(near, None):
                left.remove(other)
                body.confirm(other.box, self._at_s)
        return left

    def _describe(self, body: BodyTracklet, picture: Picture) -> None:
        """At the picture's side, one person can leave just as another comes."""
        if body.clothes is not None and is_at_side(body.box, self._frame):
            body.was_at_side = body.face_id is None and body.shifts > 0
        elif not body.rivals and crossings.is_clear_of(body, self._bodies):
            clothes = clothes_in(picture, scaled(body.box, self._scale))
            if body.was_at_side and crossings.has_changed(body.clothes, clothes):
                body.id = new_id()
            if body.clothes is None and len(self._lost_in_dark) == len(self._bodies) == 1:
                lost = self._lost_in_dark.pop()
                body.id = body.id if crossings.has_changed(lost.clothes, clothes) else lost.id
            body.clothes, body.was_at_side = clothes, False

    def _settle(self) -> None:
        room, at_s, wait_s = self._room, self._at_s, self._parameters.rest_after_s
        for body in list(self._bodies):
            stirred_s = max(body.moved_s, body.shifted_s)
            is_due = (
                stirred_s > body.settled_s and at_s - max(body.shifted_s, body.settled_s) >= wait_s
            )
            if not is_due or (body.face_id is None and body.shifted_s > body.looked_s):
                continue
            finding = examine(body, room, self._spotter.is_blind)
            if finding is Finding.GONE:
                self._end(body)
                continue
            body.is_doubtful = finding is Finding.DOUBTFUL
            body.settled_s, body.shifts, body.has_jumped = at_s, 0, False
            if not body.rivals:
                body.sit(room.now.edges)

    def _untangle(self, colour: Callable[[], Picture]) -> None:
        for first in [body for body in self._bodies if body.rivals]:
            knot = crossings.knot_of(first)
            here = [body for body in knot if body in self._bodies]
            for body in filter(self._is_double, here[:]):
                self._end(body)
                here.remove(body)
                if body.clothes is None:  # It never was a second person.
                    for rival in body.rivals:
                        rival.rivals.discard(body)
                    body.rivals = set()
            if first.rivals and all(crossings.is_clear_of(body, here) for body in here):
                crossings.untangle(
                    knot, {b: clothes_in(colour(), scaled(b.box, self._scale)) for b in here}
                )

    def _is_double(self, body: BodyTracklet) -> bool:
        """Whether two boxes have come to follow one person, and this is the one to give up."""
        for other in (rival for rival in body.rivals if rival in self._bodies):
            is_weaker = body.face_id is None and (
                other.face_id or body.detected_s < other.detected_s
            )
            are_new = body.clothes is None and self._at_s - min(body.first_s, other.first_s) < 3
            is_long = (
                self._at_s - max(body.tangled_s, body.detected_s) >= self._parameters.merged_for_s
            )
            if is_weaker and (are_new or is_long) and overlap(body.box, other.box) > 0.7:
                return not body.is_certain
        return False

    def _expire(self) -> None:
        parameters = self._parameters
        for body in list(self._bodies):
            for_s = parameters.doubtful_for_s if body.is_doubtful else parameters.still_for_s
            if self._at_s - body.moved_s > for_s and (body.face_id, True) not in self._heads:
                self._end(body)
        if self._at_s - self._room.laid_s > parameters.doubtful_for_s:
            self._lost_in_dark = []

    def _begin(self, box: Box) -> BodyTracklet | None:
        room = self._room
        if len(self._bodies) >= MAX_BODIES or not box.area:
            return None
        if self._at_s - room.laid_s < 2 or room.shows(box):
            room.doubt(box)
        self._bodies.append(body := BodyTracklet(box, self._at_s))
        return body

    def _end(self, body: BodyTracklet) -> None:
        self._bodies.remove(body)

    def _is_hidden(self, box: Box) -> bool:
        inside = part(self._room.hidden, box)
        return bool(count(inside) >= 0.8 * inside.size)
