"""Telling a room's strangers apart, so that each new one is one arrival. Time is passed in."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kinfolk.arbiter.recognition.clustering import assign
from kinfolk.arbiter.recognition.likeness import likeness
from kinfolk.arbiter.vectors import pooled
from kinfolk.calibration import Calibration
from kinfolk.pipeline.person_tracks import PersonTrack
from kinfolk.values import Track

MAX_VISITORS = 32
_TRACKS_A_VISITOR = 4


@dataclass(eq=False)
class _Visitor:
    last_s: float
    person_id: int = 0
    """Their latest person track."""
    one_of: set[int] = field(default_factory=set)
    """The tracks that replaced it, when it was not clear who was who."""
    faces: dict[int, Track] = field(default_factory=dict)
    """The latest few, each as it was last seen. Together they show the face from several sides."""


class Visitors:
    def __init__(self, leave_after_s: float, calibration: Calibration) -> None:
        self.leave_after_s, self._calibration = leave_after_s, calibration
        self._visitors: list[_Visitor] = []
        self._arrivals: list[int] = []
        self._strangers: set[int] = set()
        self._in_view: set[int] = set()

    def see(self, strangers: Sequence[PersonTrack], now_s: float) -> None:
        """Take in all the strangers in view."""
        recent = [v for v in self._visitors if now_s - v.last_s < self.leave_after_s]
        self._visitors = recent[-MAX_VISITORS:]
        before, ids = self._strangers, {person.id for person in strangers}
        self._strangers = ids
        for person in strangers:
            visitor = next(
                (v for v in self._visitors if v.person_id == person.id and person.id in before),
                None,
            )
            if visitor is None and person.face:
                taken = {p.id for p in strangers if p is not person}
                visitor = self._recognise(person.face, taken) or self._admit(person.face, now_s)
            if visitor:
                for other in (v for v in self._visitors if v.person_id == person.id):
                    other.person_id = 0  # Their body now shows another face.
                visitor.last_s, visitor.person_id = now_s, person.id
            if visitor and person.face:
                visitor.faces[person.face.id] = person.face
                if len(visitor.faces) > _TRACKS_A_VISITOR:
                    del visitor.faces[next(iter(visitor.faces))]

    def are_among(self, people: Sequence[PersonTrack], now_s: float) -> bool:
        """Whether a stranger is one of those who lost their ids as they crossed.

        That holds until one of them goes, so it does not matter which.
        """
        before, ids = self._in_view, {person.id for person in people}
        self._in_view, is_among = ids, False
        nameless = {p.id for p in people if not p.is_listed}
        for visitor in self._visitors:
            held = visitor.one_of or {visitor.person_id}
            if visitor.person_id in ids:
                visitor.one_of = set()
            elif held <= before and not held <= ids:
                after = (held & ids) | (ids - before)
                visitor.one_of = after if len(after) >= max(len(held), 2) else set()
            if visitor.one_of <= ids and visitor.one_of & nameless:
                visitor.last_s, is_among = now_s, True
        return is_among

    def take_arrivals(self) -> list[int]:
        """Return the face tracks of those who have come since the last call."""
        arrivals, self._arrivals = self._arrivals, []
        return arrivals

    def were_members(self, members: Sequence[PersonTrack]) -> bool:
        """Drop those whose tracks now have a name. Return whether that was the last of them."""
        before, ids = self._visitors, {person.id for person in members}
        faces = {person.face.id for person in members if person.face}
        self._visitors = [v for v in before if v.person_id not in ids and faces.isdisjoint(v.faces)]
        return bool(before) and not self._visitors

    def clear(self) -> None:
        self._visitors, self._arrivals = [], []

    def _admit(self, face: Track, now_s: float) -> _Visitor:
        self._visitors.append(visitor := _Visitor(now_s))
        self._arrivals.append(face.id)
        return visitor

    def _recognise(self, face: Track, in_view: set[int]) -> _Visitor | None:
        # Single linkage, because one earlier view of the face is enough to know it again.
        linkages = {
            v: likeness([*map(pooled, v.faces.values())], pooled(face), self._calibration).max()
            for v in reversed(self._visitors)
            if v.person_id not in in_view
        }
        return assign(linkages, self._calibration.same_similarity)
