"""The files that a user hands over: found in folders, and passed on by their contents."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from kinfolk.errors import BadInputError

MAX_FILES = 10_000
MAX_UPLOAD_BYTES = 500_000_000
"""A file that is sent to the daemon is held in its memory while it is read."""
_CLUTTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"})
_SIDECARS = frozenset({".aae", ".xmp", ".json", ".txt", ".md", ".srt", ".vtt", ".thm", ".ini"})


@dataclass(frozen=True)
class MediaFile:
    """A photo, a recording or a video: on this machine, or sent as bytes."""

    name: str
    """As the user gave it. Only ever shown or stored, never opened."""
    contents: Path | BinaryIO
    unreadable: str | None = None
    """Why its sender could not read it."""


def find_files(paths: Iterable[str]) -> list[MediaFile]:
    """Return the files named and those in the folders named, without what systems leave there."""
    found: list[MediaFile] = []
    for path in paths:
        if re.match(r"\w+://", path):  # Not repeated, for it may hold a password.
            raise BadInputError("A URL is not a file. Give a stream to --camera or --microphone.")
        before = len(found)
        for name in _walk(path) if os.path.isdir(path) else [path]:  # noqa: PTH112 - never raises
            found.append(MediaFile(os.fsencode(name).decode(errors="replace"), Path(name)))
            if len(found) > MAX_FILES:
                raise BadInputError(f"{path} brings the count past {MAX_FILES:,} files.")
        if len(found) == before:
            found.append(MediaFile(path, Path(path)))  # Opening it says that it is empty.
    return found


def open_contents(file: MediaFile) -> BinaryIO:
    """Return the bytes from their start. The caller closes them."""
    if file.unreadable is not None:
        raise BadInputError(file.unreadable)
    if not isinstance(file.contents, Path):
        return file.contents
    try:
        if file.contents.is_dir():
            os.scandir(file.contents).close()
            raise BadInputError(f"{file.name} is a folder with no photos, recordings or videos.")
        if file.contents.exists() and not file.contents.is_file():
            raise BadInputError(f"{file.name} is a device or a pipe, not a file.")
        return file.contents.open("rb")
    except OSError as error:
        raise BadInputError(f"{file.name} cannot be read: {error.strerror}.") from error


def _walk(folder: str) -> Iterator[str]:
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(filter(_is_wanted, folders), key=_natural)
        for name in sorted(filter(_is_wanted, names), key=_natural):
            yield os.path.join(parent, name)  # noqa: PTH118 - keeps the folder as it was typed
    yield from (error.filename for error in closed)  # Opening one says why it cannot be read.


def _is_wanted(name: str) -> bool:
    lower = name.lower()
    return not (lower.startswith(".") or lower in _CLUTTER or Path(lower).suffix in _SIDECARS)


def _natural(name: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))]
