"""What `people`, `enroll` and `identify` give. Light enough for any program to import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kinfolk.words import Modality


@dataclass(frozen=True)
class Person:
    id: str
    person: str
    faces: int
    voices: int
    speech_s: float
    learned: int


@dataclass(frozen=True)
class Problem:
    """A file that was left out, wholly or in part."""

    file: str
    error: str


@dataclass(frozen=True)
class Enrolled:
    """What one enrollment added. With nothing added and nobody of that name, `id` is None."""

    person: str
    id: str | None
    faces: int
    voices: int
    speech_s: float
    problems: Sequence[Problem]
    notes: Sequence[str]
    hint: str | None
    recognised: Mapping[Modality, bool | None]
    """A sitting's closing check. None where nothing came to check with."""


@dataclass(frozen=True)
class IdentifiedFace:
    person: str | None
    confidence: float
    sure: bool
    box: tuple[int, int, int, int]


@dataclass(frozen=True)
class NamedVoice:
    person: str | None
    confidence: float
    sure: bool
    start: float
    end: float


@dataclass(frozen=True)
class Identification:
    file: str
    person: str | None
    confidence: float
    sure: bool
    faces: list[IdentifiedFace]
    voices: list[NamedVoice]
    error: str | None
