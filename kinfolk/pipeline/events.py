"""What is told to D-Bus, MQTT and `who --follow`.

The pipeline dates these on the clock of its events. The daemon turns that into calendar time.
"""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from kinfolk.words import Modality


class Departure(StrEnum):
    GONE = "gone"
    PAUSED = "paused"
    SENSOR_LOST = "sensor_lost"


class Hold(StrEnum):
    """What keeps somebody present. The strongest comes first."""

    FACE = "face"
    BODY = "body"
    VOICE = "voice"
    SENSOR = "sensor"


@dataclass(frozen=True)
class Occupancy:
    """Whether anybody is in a room, named or not."""

    room: str
    held_by: Hold | None = None
    """None for an empty room."""


@dataclass(frozen=True)
class Presence:
    """A person in a room, or all who are unknown there."""

    id: str | None
    person: str | None
    room: str
    confidence: float
    modalities: tuple[Modality, ...]
    speaking: bool
    nearest: bool
    """Theirs is the largest face that the room's camera sees."""
    last_seen: float
    count: int
    sighting: str | None = None
    """What `reject` takes if this name is wrong."""
    held_by: Hold = Hold.FACE
    card: str | None = None
    """For somebody unknown, the id of their card in "Who is this?", if they have one."""


@dataclass(frozen=True)
class Speech:
    id: str | None
    person: str | None
    room: str
    confidence: float
    modalities: tuple[Modality, ...]
    last_seen: float
    speech_s: float
    sighting: str | None = None
    command: bool = False
    """It was said to the room's voice satellite."""
    likely: str | None = None
    """The best guess, also where `person` is unknown."""
    likely_confidence: float = 0.0


@dataclass(frozen=True)
class Learned:
    id: int
    person: str
    room: str
    modality: Modality
    source: str
    taught_by: Modality


class Topic(StrEnum):
    ARRIVED = "arrived"
    LEFT = "left"
    OCCUPIED = "occupied"
    VACATED = "vacated"
    SPOKE = "spoke"
    LEARNED = "learned"
    CHANGED = "changed"
    """People, sensors or the pause changed. It has no subject: ask again."""


@dataclass(frozen=True)
class Event:
    topic: Topic
    subject: Presence | Occupancy | Speech | Learned | None = None
    reason: Departure | None = None
    face_id: int | None = None
    """The face track of a stranger who has arrived. It is not told."""

    def fields(self) -> dict[str, Any]:
        fields = asdict(self.subject) if self.subject else {}
        return fields | ({"reason": self.reason} if self.reason else {})
