"""A scenario's file: who is enrolled from which files, and the scenes with their labels."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PositiveInt, ValidationError, model_validator

from kinfolk.errors import BadInputError
from kinfolk.lab.scenarios.clips import DataFiles, PlacedClip
from kinfolk.lab.scenarios.labels import Labels, PlacedSpan, PresenceLabel, TurnLabel
from kinfolk.lab.scenarios.lighting import Light
from kinfolk.settings import Region, Section

_CAUSES = {
    "extra_forbidden": "there is no such key",
    "missing": "this is missing",
    "tuple_type": "this must be a list, in square brackets",
}
_ONLY_FOR_CLIPS = {"seconds", "size", "frames_per_s", "noise", "light"}

Side = Annotated[int, Field(ge=16, le=4096)]


class Member(Section):
    files: DataFiles
    first: PositiveInt | None = None

    @property
    def enrolled(self) -> tuple[Path, ...]:
        return self.files[: self.first]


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
    noise: float = Field(default=0, ge=0, le=30)
    """The sensor's, as a standard deviation in grey levels."""
    light: tuple[Light, ...] = ()
    leave_after_s: float | None = Field(default=None, ge=1)
    ignore: tuple[Region, ...] = ()
    present: tuple[PresenceLabel, ...] | None = None
    speech: tuple[TurnLabel, ...] | None = None
    screens: tuple[PlacedSpan, ...] = ()

    @property
    def footage(self) -> str:
        return "constructed" if self.clips or self.constructed else "real"

    def timed_clips(self) -> list[PlacedClip]:
        return [timed for clip in self.clips for timed in clip.timed(self.seconds)]

    def labels(self, members: Collection[str]) -> Labels:
        """A scene of clips is labelled in full: by its clips, and by any labels beside them."""
        if not self.clips:
            return Labels(members, self.present, self.speech, self.screens)
        present, speech = list(self.present or ()), list(self.speech or ())
        for clip in self.timed_clips():
            speech += clip.turns()
            if clip.shows:
                where = clip.model_dump(include=set(PlacedSpan.model_fields))
                present.append(PresenceLabel(who=clip.shows, **where))
        screens = [*self.screens, *(clip for clip in self.clips if clip.screen)]
        return Labels(members, present, speech, screens)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.recordings) == bool(self.clips):
            raise ValueError("give either recordings or clips")
        if self.recordings and (keys := self.model_fields_set & _ONLY_FOR_CLIPS):
            raise ValueError(f"{min(keys)} is only for a scene of clips")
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

    @model_validator(mode="before")
    @classmethod
    def _uses_presets(cls, typed: dict[str, Any]) -> object:
        if not isinstance(presets := typed.pop("presets", {}), dict):
            raise ValueError("presets must be a table, under [presets]")
        return _expanded(typed, presets)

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


def _expanded(typed: object, presets: dict[str, Any]) -> Any:
    """Give each table the keys of the presets that it names in `use`. Its own keys win."""
    if isinstance(typed, list):
        return [_expanded(item, presets) for item in typed]
    if not isinstance(typed, dict):
        return typed
    table: dict[str, Any] = {}
    names = typed.get("use", [])
    for name in map(str, names if isinstance(names, list) else [names]):
        if not isinstance(presets.get(name), dict):
            raise ValueError(f"there is no preset {name!r}, or it uses itself")
        table |= _expanded(presets[name], presets | {name: None})
    return table | {key: _expanded(value, presets) for key, value in typed.items() if key != "use"}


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
