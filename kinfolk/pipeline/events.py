"""What the household tells those who listen."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from enum import StrEnum

from kinfolk.words import Modality

log = logging.getLogger(__name__)


class Departure(StrEnum):
    GONE = "gone"
    PAUSED = "paused"
    SENSOR_LOST = "sensor_lost"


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
    sighting: str | None
    """What `reject` takes if this name is wrong."""


@dataclass(frozen=True)
class Speech:
    id: str | None
    person: str | None
    room: str
    confidence: float
    modalities: tuple[Modality, ...]
    last_seen: float
    speech_s: float
    sighting: str | None
    command: bool = False
    """It was said to the room's voice satellite."""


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
    SPOKE = "spoke"
    LEARNED = "learned"
    CHANGED = "changed"
    """People, sensors or the pause changed. It has no subject: ask again."""


@dataclass(frozen=True)
class Event:
    topic: Topic
    subject: Presence | Speech | Learned | None = None
    reason: Departure | None = None

    def fields(self) -> dict[str, object]:
        fields = asdict(self.subject) if self.subject else {}
        return fields | ({"reason": self.reason} if self.reason else {})


class Listeners:
    """Listeners are called on the teller's thread, so they must only pass the news on."""

    def __init__(self) -> None:
        self._listeners: dict[object, Callable[[Event], object]] = {}

    @contextmanager
    def listening(self, listener: Callable[[Event], object]) -> Iterator[None]:
        self._listeners[token := object()] = listener
        try:
            yield
        finally:
            del self._listeners[token]

    def tell(self, news: Event) -> None:
        for listener in list(self._listeners.values()):
            try:
                listener(news)
            except Exception:
                log.exception("A listener failed")
