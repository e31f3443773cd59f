"""Telling a room's unknown faces apart, so that each new one is one arrival. Time is passed in."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from kinfolk.arbiter.recognition.clustering import assign
from kinfolk.arbiter.recognition.likeness import likeness
from kinfolk.arbiter.vectors import pooled
from kinfolk.calibration import Calibration
from kinfolk.values import Track

MAX_VISITORS = 32
_TRACKS_A_VISITOR = 4


@dataclass(eq=False)
class _Visitor:
    last_s: float
    tracks: dict[int, Track] = field(default_factory=dict)
    """The latest few, each as it was last seen. Together they show the face from several sides."""


class Visitors:
    def __init__(self, leave_after_s: float, calibration: Calibration) -> None:
        self.in_view = False
        self._leave_after_s, self._calibration = leave_after_s, calibration
        self._visitors: list[_Visitor] = []
        self._arrivals = 0

    def see(self, tracks: Sequence[Track], now_s: float) -> None:
        """Take in all the unknown faces in view."""
        self.in_view = bool(tracks)
        recent = [v for v in self._visitors if now_s - v.last_s < self._leave_after_s]
        self._visitors = recent[-MAX_VISITORS:]
        ids = {track.id for track in tracks}
        for track in tracks:
            visitor = self._find(track, ids)
            if visitor is None:
                self._visitors.append(visitor := _Visitor(now_s))
                self._arrivals += 1
            visitor.last_s, visitor.tracks[track.id] = now_s, track
            if len(visitor.tracks) > _TRACKS_A_VISITOR:
                del visitor.tracks[next(iter(visitor.tracks))]

    def take_arrivals(self) -> int:
        """Return how many have come since the last call."""
        arrivals, self._arrivals = self._arrivals, 0
        return arrivals

    def were_members(self, named_ids: Collection[int]) -> bool:
        """Drop those whose tracks now have a name. Return whether that was the last of them."""
        before = self._visitors
        self._visitors = [v for v in before if v.tracks.keys().isdisjoint(named_ids)]
        return bool(before) and not self._visitors

    def clear(self) -> None:
        self._visitors, self._arrivals, self.in_view = [], 0, False

    def _find(self, track: Track, in_view: set[int]) -> _Visitor | None:
        if followed := next((v for v in self._visitors if track.id in v.tracks), None):
            return followed
        # Single linkage, because one earlier view of the face is enough to know it again.
        linkages = {
            v: likeness([*map(pooled, v.tracks.values())], pooled(track), self._calibration).max()
            for v in reversed(self._visitors)
            if in_view.isdisjoint(v.tracks)
        }
        return assign(linkages, self._calibration.same_similarity)
