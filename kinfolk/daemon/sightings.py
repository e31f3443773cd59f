"""Who was named lately, in memory only, so that a wrong name can be rejected."""

import secrets
import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass

from kinfolk.clock import now_s
from kinfolk.errors import NotFoundError
from kinfolk.values import Vector
from kinfolk.words import Modality

KEEP_S = 3600
KEEP_COUNT = 500
PREFIX = "seen-"
TOGETHER_S = 30.0
"""Sightings of one name in one room that are this near in time are one person's visit."""


@dataclass(frozen=True, eq=False)
class Sighting:
    id: str
    person_id: str
    room: str
    modality: Modality
    confidence: float
    embedding: Vector
    at: float
    at_s: float
    track_id: int | None
    """The face itself or, for an utterance, the face that is taken to have said it."""


class Sightings:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: dict[Hashable, Sighting] = {}

    def note(
        self,
        subject: Hashable,
        person_id: str,
        room: str,
        modality: Modality,
        confidence: float,
        embedding: Vector,
        track_id: int | None,
    ) -> str:
        """Return the sighting's id, which stays the same while its subject keeps its name."""
        key = (subject, person_id, room, modality)
        with self._lock:
            earlier = self._recent.pop(key, None)
            id = earlier.id if earlier else PREFIX + secrets.token_hex(4)
            self._recent[key] = Sighting(
                id, person_id, room, modality, confidence, embedding, time.time(), now_s(), track_id
            )
            if len(self._recent) > KEEP_COUNT:
                del self._recent[next(iter(self._recent))]
        return id

    def all(self) -> list[Sighting]:
        """Return the sightings, the newest first."""
        self.expire()
        with self._lock:
            return list(reversed(self._recent.values()))

    def expire(self) -> None:
        with self._lock:
            self._recent = {k: s for k, s in self._recent.items() if now_s() - s.at_s < KEEP_S}

    def get(self, id: str) -> Sighting:
        for sighting in self.all():
            if sighting.id == id:
                return sighting
        raise NotFoundError(
            "That sighting is no longer remembered. Sightings last an hour, while Kinfolk runs.",
            f"`kinfolk sightings` shows no sighting {id!r}.",
        )

    def whole(self, id: str) -> list[Sighting]:
        """Return a sighting, then the others of that visit, the newest first.

        A face takes the speech that was not another face's. An utterance with no face, which may be
        a television's between the member's own, takes nothing.
        """
        first = self.get(id)

        def belongs(other: Sighting) -> bool:
            if (other.person_id, other.room) != (first.person_id, first.room):
                return False
            if first.track_id is None or other.track_id is not None:
                return first.track_id == other.track_id is not None
            return abs(other.at_s - first.at_s) <= TOGETHER_S

        return [first, *(other for other in self.all() if other.id != id and belongs(other))]

    def discard(self, id: str) -> None:
        """Drop one sighting by its own id, or all of a person's by theirs."""
        with self._lock:
            self._recent = {k: s for k, s in self._recent.items() if id not in (s.id, s.person_id)}
