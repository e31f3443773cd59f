"""What a constructed scene is made of: footage, and where and when it plays."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    ValidationInfo,
    model_validator,
)

from kinfolk.lab.media import open_path
from kinfolk.lab.scenarios.labels import WHOLE_PICTURE, PlacedSpan, Point, Span, TurnLabel
from kinfolk.settings import Region
from kinfolk.sources.files.media import Photo


def _file(typed: Path, info: ValidationInfo) -> Path:
    if not (path := Path(info.context or "", typed)).is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _matches(typed: object, info: ValidationInfo) -> list[Path]:
    data, files = Path(info.context or ""), []
    for pattern in typed if isinstance(typed, list) else [typed]:
        if not isinstance(pattern, str) or not Path(pattern).name or Path(pattern).is_absolute():
            raise ValueError("give a path inside the data folder, in quotes")
        if not (found := sorted(path for path in data.glob(pattern) if path.is_file())):
            raise ValueError(f"there is no file {data / pattern}")
        files += [path for path in found if not path.name.startswith(".")]
    return [path.relative_to(data) for path in files]


DataFile = Annotated[Path, AfterValidator(_file)]
DataFiles = Annotated[tuple[DataFile, ...], BeforeValidator(_matches)]
"""One pattern, such as `clips/*.mp4`, or a list of them."""


@dataclass(frozen=True)
class _Contents:
    duration_s: float
    has_picture: bool
    has_sound: bool


@cache
def _contents(file: Path) -> _Contents:
    with open_path(file) as media:
        if isinstance(media, Photo):
            return _Contents(math.inf, has_picture=True, has_sound=False)
        duration_s = media.duration_s or max(event.at_s for event in media.events())
        return _Contents(duration_s, media.has_picture, media.has_sound)


class Footage(Span):
    """docs/internals/scenarios.md says what each key does."""

    file: DataFile
    part: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    still: NonNegativeFloat | None = None
    to_and_fro: bool = False
    crop: Region = WHOLE_PICTURE
    cut_out: Literal["blue"] | NonNegativeFloat | None = None
    outline: Annotated[tuple[Point, ...], Field(min_length=3)] | None = None

    @property
    def skipped_s(self) -> float:
        return self.part[0] if self.part else 0

    @property
    def length_s(self) -> float:
        if self.still is not None:
            return math.inf
        return self.part[1] - self.part[0] if self.part else _contents(self.file).duration_s

    @model_validator(mode="after")
    def _is_in_the_file(self) -> Self:
        whole_s = _contents(self.file).duration_s
        if self.part and not self.part[0] < self.part[1] <= whole_s:
            raise ValueError(f"part must be [from, to] within the file's {whole_s:.2f} s")
        for at_s in self.still, self.cut_out:
            if isinstance(at_s, float) and at_s > whole_s:
                raise ValueError(f"{at_s} is not within the file's {whole_s:.2f} s")
        return self


class Head(Footage):
    """An oval that covers the top of a cut-out body. Without it, the body's own head shows."""

    to_and_fro: bool = True
    size: tuple[Annotated[float, Field(gt=0, le=1)], Annotated[float, Field(gt=0, le=1)]]
    """Width and height, both as shares of the height of the body's place."""
    bow: float = Field(default=0, ge=0, le=2)


class PlacedClip(Footage, PlacedSpan):
    """A photo, a video or a sound in a constructed scene. It repeats until `to_s`, if given."""

    programme: DataFiles = ()
    corners: tuple[Point, Point, Point, Point] | None = None
    heads: tuple[Head, ...] = ()
    sways: tuple[Region, ...] = ()
    screen: bool = False
    shows: str | None = None
    speaker: str | None = None
    command: bool = False
    picture: bool = True
    sound: bool = True
    gain_db: float = Field(default=0, le=40)
    impulse_response: DataFile | None = None

    @property
    def is_seen(self) -> bool:
        return self.picture and _contents(self.file).has_picture

    @property
    def is_heard(self) -> bool:
        is_played = self.still is None and not self.to_and_fro
        return self.sound and is_played and _contents(self.file).has_sound

    def timed(self, scene_s: float) -> Iterator[Self]:
        """Yield it with the time at which it really ends, or a programme as a clip a file."""
        if not self.programme:
            once_s = math.inf if self.to_and_fro else self.from_s + self.length_s
            to_s = min(self.to_s if math.isfinite(self.to_s) else once_s, scene_s)
            yield self.model_copy(update={"to_s": to_s})
            return
        from_s, end_s = self.from_s, min(self.to_s, scene_s)
        for file in itertools.cycle(self.programme):
            clip = self.model_copy(update={"file": file, "from_s": from_s})
            from_s = min(from_s + clip.length_s, end_s)
            yield clip.model_copy(update={"to_s": from_s})
            if from_s == end_s:
                return

    @model_validator(mode="before")
    @classmethod
    def _has_a_file(cls, typed: Any, info: ValidationInfo) -> object:
        """A programme starts with its first file."""
        if isinstance(typed, dict) and typed.get("programme"):
            if typed.keys() & {"file", "moves_to"}:
                raise ValueError("a programme takes neither file nor moves_to")
            return typed | {"file": _matches(typed["programme"], info)[0]}
        return typed

    def place_at(self, at_s: float) -> list[float]:
        if self.corners is None:
            return super().place_at(at_s)
        return [*np.min(self.corners, 0).tolist(), *np.ptp(self.corners, 0).tolist()]

    def turns(self) -> list[TurnLabel]:
        """Each time that it plays is one turn."""
        if self.speaker is None:
            return []
        starts = np.arange(self.from_s, self.to_s - 1e-6, self.length_s).tolist()
        return [
            TurnLabel(who=self.speaker, from_s=from_s, to_s=to_s, command=self.command)
            for from_s, to_s in zip(starts, [*starts[1:], self.to_s], strict=True)
        ]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.command and not self.speaker:
            raise ValueError("a command needs a speaker")
        if self.speaker and not self.is_heard:
            raise ValueError("a clip with no sound can have no speaker")
        if self.shows and not self.is_seen:
            raise ValueError("a clip with no picture shows nobody")
        if self.heads and self.cut_out is None:
            raise ValueError("heads need a body: give cut_out")
        if self.corners and self.model_fields_set & {"place", "moves_to", "path"}:
            raise ValueError("give either corners or a place")
        if any(not _contents(head.file).has_picture for head in self.heads):
            raise ValueError("a head needs a file with a picture")
        if any(self.skipped_s >= _contents(file).duration_s for file in self.programme):
            raise ValueError("part must start within each file of the programme")
        return self
