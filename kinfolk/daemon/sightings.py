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
    ) -> str:
        """Return the sighting's id, which stays the same while its subject keeps its name."""
        key = (subject, person_id, room, modality)
        with self._lock:
            earlier = self._recent.pop(key, None)
            id = earlier.id if earlier else PREFIX + secrets.token_hex(4)
            self._recent[key] = Sighting(
                id, person_id, room, modality, confidence, embedding, time.time(), now_s()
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
            f"There is no sighting {id!r}. The running daemon remembers them for an hour; "
            "`kinfolk sightings` lists them."
        )

    def discard(self, id: str) -> None:
        """Drop one sighting by its own id, or all of a person's by theirs."""
        with self._lock:
            self._recent = {k: s for k, s in self._recent.items() if id not in (s.id, s.person_id)}
