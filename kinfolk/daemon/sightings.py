"""Who was named lately, in memory only, so that a wrong name can be rejected."""

import hashlib
import secrets
from dataclasses import dataclass, replace

from kinfolk.errors import NotFoundError
from kinfolk.values import Vector
from kinfolk.words import Modality

KEEP_S = 3600
KEEP_COUNT = 500
PREFIX = "seen-"
TOGETHER_S = 30.0
"""Sightings of one name in one room that are this near in time are one person's visit."""
_SALT = secrets.token_hex()


@dataclass(frozen=True, eq=False)
class Sighting:
    person_id: str
    room: str
    modality: Modality
    confidence: float
    embedding: Vector
    began_s: float
    at_s: float
    track_id: int | None
    """The face itself or, for an utterance, the face that is taken to have said it."""

    @property
    def id(self) -> str:
        """It stays the same for as long as a track or an utterance keeps its name."""
        face = self.track_id if self.modality is Modality.FACE else None
        subject = repr((_SALT, self.person_id, self.room, self.began_s, face))
        return PREFIX + hashlib.sha256(subject.encode()).hexdigest()[:8]


class Sightings:
    def __init__(self) -> None:
        self._recent: dict[str, Sighting] = {}

    def note(self, sighting: Sighting) -> str:
        """Return its id."""
        self._recent.pop(id := sighting.id, None)
        self._recent[id] = sighting
        if len(self._recent) > KEEP_COUNT:
            del self._recent[next(iter(self._recent))]
        return id

    def prolong(self, id: str, at_s: float) -> None:
        """The name still rests on this sighting, so it must stay open to rejection."""
        if sighting := self._recent.get(id):
            self.note(replace(sighting, at_s=at_s))

    def all(self, now_s: float) -> list[Sighting]:
        """Return the sightings, the newest first."""
        self.expire(now_s)
        return list(reversed(self._recent.values()))

    def expire(self, now_s: float) -> None:
        self._recent = {id: s for id, s in self._recent.items() if now_s - s.at_s < KEEP_S}

    def visit(self, id: str, now_s: float) -> list[Sighting]:
        """Return a sighting, then the others of that visit, the newest first.

        A face takes the speech that was not another face's. An utterance with no face, which may be
        a television's between the member's own, takes nothing.
        """
        recent = self.all(now_s)
        if (first := self._recent.get(id)) is None:
            raise no_such_sighting(id)

        def belongs(other: Sighting) -> bool:
            if (other.person_id, other.room) != (first.person_id, first.room):
                return False
            if first.track_id is None or other.track_id is not None:
                return first.track_id == other.track_id is not None
            return abs(other.at_s - first.at_s) <= TOGETHER_S

        return [first, *(other for other in recent if other is not first and belongs(other))]

    def discard(self, id: str) -> None:
        """Drop one sighting by its own id, or all of a person's by theirs."""
        self._recent = {k: s for k, s in self._recent.items() if id not in (k, s.person_id)}


def no_such_sighting(id: str) -> NotFoundError:
    return NotFoundError(
        "That sighting is no longer remembered. Sightings last an hour, while Kinfolk runs.",
        f"`kinfolk sightings` shows no sighting {id!r}.",
    )
