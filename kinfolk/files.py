"""The files that a user hands over: found in folders, and passed on by their contents."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from kinfolk.errors import BadInputError

MAX_FILES = 10_000
MAX_FOLDER_DEPTH = 100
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
    """Why it cannot be read, if that is known without opening it."""


def find_files(paths: Iterable[str]) -> list[MediaFile]:
    """Return the files named and those in the folders named, without what systems leave there."""
    found: list[MediaFile] = []
    for path in paths:
        if re.match(r"\w+://", path):  # Not repeated, for it may hold a password.
            raise BadInputError("A URL is not a file. Give a stream to --camera or --microphone.")
        if not path:
            raise BadInputError("A path is empty. Name a file or a folder.")
        before = len(found)
        for file in _walk(path, visited=set()):
            found.append(file)
            if len(found) > MAX_FILES:
                raise BadInputError(f"{path} brings the count past {MAX_FILES:,} files.")
        if len(found) == before:
            found.append(_file_at(path))  # Opening it says that it is empty.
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


def _file_at(path: str) -> MediaFile:
    return MediaFile(os.fsencode(path).decode(errors="replace"), Path(path))


def _walk(path: str, visited: set[Path], above: tuple[Path, ...] = ()) -> Iterator[MediaFile]:
    """Yield a file, or a folder's files and then its folders'. Links are followed once."""
    try:
        names = sorted(filter(_is_wanted, os.listdir(path)), key=_natural)  # noqa: PTH208
    except (OSError, ValueError):
        yield _file_at(path)  # If it is a folder, opening it says why it cannot be read.
        return
    real = Path(path).resolve()
    # A link that leads upwards is a loop too, and would bring in what lies beside the folder.
    if real in visited or any(folder.is_relative_to(real) for folder in above):
        return
    visited.add(real)
    if len(above) > MAX_FOLDER_DEPTH:
        file = _file_at(path)
        limit = f"is more than {MAX_FOLDER_DEPTH} folders deep. Name it directly, or move it up."
        yield replace(file, unreadable=f"{file.name} {limit}")
        return
    inside = [os.path.join(path, name) for name in names]  # noqa: PTH118 - keeps it as typed
    for entry in sorted(inside, key=os.path.isdir):
        yield from _walk(entry, visited, (*above, real))


def _is_wanted(name: str) -> bool:
    lower = name.lower()
    return not (lower.startswith(".") or lower in _CLUTTER or Path(lower).suffix in _SIDECARS)


def _natural(name: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))]
