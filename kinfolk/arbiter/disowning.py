"""Keeping a name from the visit of which a user has just said "that is not them".

The stored rejection rules out only what is more like it than like the member, and a turn of the
head or the next sentence may not be. So the name is withheld outright while the visit lasts.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from kinfolk.values import Track

AFTER_LAST_SEEN_S = 60.0
"""How long the room's voices go without the name. A longer time keeps it from the real member."""


@dataclass
class _Visit:
    track_ids: Collection[int]
    last_s: float


class Disowned:
    def __init__(self) -> None:
        self._visits: dict[tuple[str, str], _Visit] = {}

    def add(self, room: str, person_id: str, track_ids: Collection[int], at_s: float) -> None:
        self._visits[room, person_id] = _Visit(track_ids, at_s)

    def see(self, tracks: Iterable[Track]) -> dict[int, str]:
        """Return the person whom each of these faces is not, if there is one."""
        denied = {}
        for track in tracks:
            for (_, person_id), visit in self._visits.items():
                if track.id in visit.track_ids:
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
