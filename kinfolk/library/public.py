"""All that `from kinfolk import ...` offers."""

from kinfolk.daemon.status.report import Advice, RoomStatus, Status
from kinfolk.errors import (
    BadInputError,
    DamagedStoreError,
    DeniedError,
    KinfolkError,
    LookalikeError,
    NotFoundError,
    RefusedError,
    StoreError,
    UnavailableError,
    UnresponsiveError,
)
from kinfolk.library.interface import Kinfolk
from kinfolk.library.media import Media
from kinfolk.library.results import PauseState, PresenceEvent, SpeechEvent
from kinfolk.pipeline.events import Presence, Speech
from kinfolk.results import Enrolled, Identification, IdentifiedFace, NamedVoice, Person, Problem

__all__ = [
    "Advice",
    "BadInputError",
    "DamagedStoreError",
    "DeniedError",
    "Enrolled",
    "Identification",
    "IdentifiedFace",
    "Kinfolk",
    "KinfolkError",
    "LookalikeError",
    "Media",
    "NamedVoice",
    "NotFoundError",
    "PauseState",
    "Person",
    "Presence",
    "PresenceEvent",
    "Problem",
    "RefusedError",
    "RoomStatus",
    "Speech",
    "SpeechEvent",
    "Status",
    "StoreError",
    "UnavailableError",
    "UnresponsiveError",
]
