"""A scenario's file: who is enrolled from which files, and the scenes with their labels."""

import math
import tomllib
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from kinfolk.errors import BadInputError
from kinfolk.lab.media import open_path
from kinfolk.lab.scenarios.labels import Labels, PlacedSpan, PresenceLabel, TurnLabel
from kinfolk.settings import Region, Section
from kinfolk.sources.files.media import Photo

_CAUSES = {
    "extra_forbidden": "there is no such key",
    "missing": "this is missing",
    "tuple_type": "this must be a list, in square brackets",
}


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
Side = Annotated[int, Field(ge=16, le=4096)]


class Member(Section):
    files: DataFiles
    first: PositiveInt | None = None

    @property
    def enrolled(self) -> tuple[Path, ...]:
        return self.files[: self.first]


class PlacedClip(PlacedSpan):
    """A photo, a video or a sound in a constructed scene. It repeats until `to_s`, if given."""

    file: DataFile
    part: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    shows: str | None = None
    speaker: str | None = None
    command: bool = False
    picture: bool = True
    sound: bool = True
    gain_db: float = Field(default=0, le=40)
    impulse_response: DataFile | None = None

    @property
    def skipped_s(self) -> float:
        return self.part[0] if self.part else 0

    @property
    def length_s(self) -> float:
        return self.part[1] - self.part[0] if self.part else self._whole_s

    @cached_property
    def _whole_s(self) -> float:
        with open_path(self.file) as media:
            if isinstance(media, Photo):
                return math.inf
            return media.duration_s or max(event.at_s for event in media.events())

    @cached_property
    def is_seen(self) -> bool:
        with open_path(self.file) as media:
            return self.picture and (isinstance(media, Photo) or media.has_picture)

    @cached_property
    def is_heard(self) -> bool:
        with open_path(self.file) as media:
            return self.sound and not isinstance(media, Photo) and media.has_sound

    def ended(self, scene_s: float) -> Self:
        """Return it with the time at which it really ends."""
        once_s = self.from_s + self.length_s
        to_s = min(self.to_s if math.isfinite(self.to_s) else once_s, scene_s)
        return self.model_copy(update={"to_s": to_s})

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
        if self.part and not self.part[0] < self.part[1] <= self._whole_s:
            raise ValueError(f"part must be [from, to] within the file's {self._whole_s:.2f} s")
        return self


class Scene(Section):
    name: str
    recordings: DataFiles = ()
    """Each is played by itself, with the same labels."""
    constructed: bool = False
    """A program made these recordings."""
    clips: tuple[PlacedClip, ...] = ()
    seconds: float = Field(default=0, ge=0)
    size: tuple[Side, Side] = (640, 480)
    frames_per_s: int = Field(default=25, ge=1, le=60)
    ignore: tuple[Region, ...] = ()
    present: tuple[PresenceLabel, ...] | None = None
    speech: tuple[TurnLabel, ...] | None = None

    @property
    def footage(self) -> str:
        return "constructed" if self.clips or self.constructed else "real"

    def timed_clips(self) -> list[PlacedClip]:
        return [clip.ended(self.seconds) for clip in self.clips]

    def labels(self, members: Collection[str]) -> Labels:
        """A scene of clips is labelled in full: by its clips, and by any labels beside them."""
        if not self.clips:
            return Labels(members, self.present, self.speech)
        present, speech = list(self.present or ()), list(self.speech or ())
        for clip in self.timed_clips():
            speech += clip.turns()
            if clip.shows:
                where = clip.model_dump(include=set(PlacedSpan.model_fields))
                present.append(PresenceLabel(who=clip.shows, **where))
        return Labels(members, present, speech)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.recordings) == bool(self.clips):
            raise ValueError("give either recordings or clips")
        if self.recordings and self.model_fields_set & {"seconds", "size", "frames_per_s"}:
            raise ValueError("seconds, size and frames_per_s are only for a scene of clips")
        if any(clip.from_s >= self.seconds for clip in self.clips):
            raise ValueError("give seconds, the scene's length, later than each clip's from_s")
        return self


class Scenario(Section):
    labelled_by: str
    members: dict[str, Member] = Field(default_factory=dict)
    strangers: tuple[str, ...] = ()
    scenes: tuple[Scene, ...]

    def recordings_of(self, scene: Scene) -> list[Path]:
        """Leave out what was enrolled, which would be recognised too easily."""
        enrolled = {file for member in self.members.values() for file in member.enrolled}
        return [file for file in scene.recordings if file not in enrolled]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for scene in self.scenes:
            if scene.recordings and not self.recordings_of(scene):
                raise ValueError(f"every recording of the scene {scene.name!r} is enrolled")
            labels = scene.labels(self.members)
            named = {x.who for x in labels.present or ()} | {x.who for x in labels.speech or ()}
            if undeclared := named - {*self.members, *self.strangers}:
                raise ValueError(f"{min(undeclared)!r} is in neither members nor strangers")
        return self


def read_scenario(path: Path, data: Path) -> Scenario:
    if not data.is_dir():
        raise BadInputError(f"{data} is not a folder. Name the one that holds the recordings.")
    try:
        return Scenario.model_validate(tomllib.loads(path.read_text("utf-8-sig")), context=data)
    except UnicodeDecodeError as error:
        raise BadInputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise BadInputError(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        mistakes = []
        for found in error.errors()[:5]:
            key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in found["loc"])
            cause = _CAUSES.get(found["type"], found["msg"].removeprefix("Value error, "))
            mistakes.append(f"{key[1:]}: {cause}." if key else f"{cause}.")
        raise BadInputError(f"{path}: {' '.join(mistakes)}") from None
