"""Who speaks in which file, in folders laid out as LibriSpeech, VoxForge or TIMIT are."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from kinfolk.errors import BadInputError
from kinfolk.sources.files.media import read_sound
from kinfolk.values import SAMPLE_RATE_HZ, Audio

Speakers: TypeAlias = Mapping[str, Sequence[Path]]

MIN_SPEAKERS = 8
_UNSEEN_RANGE = (4, 40)
_SOUND = frozenset({".wav", ".flac", ".opus", ".ogg", ".mp3", ".m4a", ".sph"})
_LIBRISPEECH_FILE = re.compile(r"(\d+)-\d+-\d+")
_VOXFORGE_SESSION = re.compile(r"(.+?)-\d{8}(-\w+)?")


def find_speakers(folder: Path) -> Speakers:
    if not folder.is_dir():
        raise BadInputError(f"{folder} is not a folder.")
    found: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(folder.absolute().rglob("*")):
        if path.suffix.lower() in _SOUND and not path.name.startswith("."):
            found[_speaker_of(path)].append(path)
    return dict(found)


def hold_out(speakers: Speakers) -> tuple[Speakers, Speakers]:
    """Return those to train on and a sixth to validate on, the same ones every time."""
    names = sorted(speakers)
    if len(names) < MIN_SPEAKERS:
        raise BadInputError(
            f"Training needs {MIN_SPEAKERS} speakers, and the folder has {len(names)}. Give each "
            "a sub-folder, or name the files SPEAKER-CHAPTER-NUMBER as LibriSpeech does."
        )
    count = np.clip(len(names) // 6, *_UNSEEN_RANGE)
    unseen = {names[i] for i in np.random.default_rng(0).permutation(len(names))[:count]}
    return (
        {name: speakers[name] for name in names if name not in unseen},
        {name: speakers[name] for name in names if name in unseen},
    )


class Reader:
    """Reads recordings, and passes over those that a large corpus always has: broken or empty."""

    def __init__(self) -> None:
        self.skipped: dict[Path, str] = {}

    def __call__(self, path: Path) -> Audio | None:
        try:
            audio = read_sound(path)
        except BadInputError as error:
            self.skipped[path] = str(error)
            return None
        if len(audio) < SAMPLE_RATE_HZ or not audio.any():
            self.skipped[path] = f"{path} holds under a second of sound."
            return None
        return audio


def _speaker_of(path: Path) -> str:
    if reader := _LIBRISPEECH_FILE.fullmatch(path.stem):
        return reader[1]
    if path.parent.name not in ("wav", "flac"):
        return path.parent.name
    session = path.parent.parent.name
    user = _VOXFORGE_SESSION.fullmatch(session)
    # VoxForge files everyone who gave no name under one.
    return user[1] if user and user[1] != "anonymous" else session
