"""Keeping a name from the visit of which a user has just said "that is not them".

The stored rejection rules out only what is more like it than like the member, and a turn of the
head or the next sentence may not be. So the name is withheld outright while the visit lasts.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from kinfolk.arbiter.vectors import pooled
from kinfolk.values import Track, Vector

AFTER_LAST_SEEN_S = 60.0
"""When a visit is over. A longer time keeps the name from the real member's voice."""


@dataclass
class _Visit:
    last_s: float
    faces: list[Vector] = field(default_factory=list)
    """As they were when they were rejected."""
    track_ids: set[int] = field(default_factory=set)


class RejectedVisits:
    def __init__(self, same_similarity: float) -> None:
        """A new track that is this like a rejected face is that face again."""
        self._same_similarity = same_similarity
        self._visits: dict[tuple[str, str], _Visit] = {}

    def add(self, room: str, person_id: str, faces: Mapping[int, Vector], at_s: float) -> None:
        visit = self._visits.setdefault((room, person_id), _Visit(at_s))
        visit.last_s = at_s
        visit.faces += faces.values()
        visit.track_ids |= faces.keys()

    def see(self, room: str, tracks: Iterable[Track]) -> dict[int, str]:
        """Return the person whom each of these faces is not, if there is one."""
        denied = {}
        for track in tracks:
            for (where, person_id), visit in list(self._visits.items()):
                if track.last_s - visit.last_s >= AFTER_LAST_SEEN_S:
                    del self._visits[where, person_id]
                elif where == room and self._is_part(track, visit):
                    visit.track_ids.add(track.id)
                    denied[track.id], visit.last_s = person_id, max(visit.last_s, track.last_s)
        return denied

    def voices(self, room: str, at_s: float) -> set[str]:
        """Return the people whom speech in a room is not to be taken for."""
        return {
            person_id
            for (where, person_id), visit in self._visits.items()
            if where == room and at_s - visit.last_s < AFTER_LAST_SEEN_S
        }

    def forget(self, person_id: str) -> None:
        self._visits = {key: visit for key, visit in self._visits.items() if key[1] != person_id}

    def _is_part(self, track: Track, visit: _Visit) -> bool:
        alike = (face @ pooled(track) >= self._same_similarity for face in visit.faces)
        return track.id in visit.track_ids or any(alike)
