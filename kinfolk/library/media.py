"""Turns what a program holds into files, the one form that a daemon can be sent too."""

import io
import os
import sys
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any, TypeAlias, Union

from kinfolk.errors import BadInputError
from kinfolk.files import MAX_UPLOAD_BYTES, MediaFile, find_files

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

Media: TypeAlias = Union[
    str,
    os.PathLike[str],
    bytes,
    bytearray,
    memoryview,
    IO[bytes],
    "Image",
    "NDArray[Any]",
    tuple["NDArray[Any]", int],
]


def as_files(media: Iterable[Media]) -> list[MediaFile]:
    return [file for number, each in enumerate(media, 1) for file in _files_of(each, number)]


def _files_of(given: Any, number: int) -> list[MediaFile]:
    if isinstance(given, str | os.PathLike):
        if not (path := os.fsdecode(given)):
            raise BadInputError("The path is empty. Name a file or a folder.")
        if "\0" in path:
            raise BadInputError("A path cannot hold a NUL. Give a file's contents as bytes.")
        return find_files([path])
    if isinstance(given, bytes | bytearray | memoryview):
        name, contents = f"bytes {number}", bytes(given)
    elif hasattr(given, "read"):
        own = getattr(given, "name", None)
        name = os.fsencode(own).decode(errors="replace") if isinstance(own, str) else ""
        name, contents = name or f"file {number}", _read(given, name or f"file {number}")
    else:
        name, contents = _encoded(given, number)
    if len(contents) > MAX_UPLOAD_BYTES:
        raise BadInputError(f"{name} is larger than {MAX_UPLOAD_BYTES:,} bytes. Give a path.")
    return [MediaFile(name, io.BytesIO(contents))]


def _read(file: Any, name: str) -> bytes:
    """Leave it open and, if it can seek, where it was."""
    if isinstance(file, io.TextIOBase):
        raise BadInputError(f'{name} is open as text. Open it with "rb".')
    try:
        place = file.tell() if hasattr(file, "seekable") and file.seekable() else None
        if place is not None:
            file.seek(0)
        contents = bytearray()
        while len(contents) <= MAX_UPLOAD_BYTES and (chunk := file.read(1 << 20)):
            contents += chunk
        if place is not None:
            file.seek(place)
    except (OSError, ValueError, TypeError) as error:
        raise BadInputError(f"{name} cannot be read: {error}.") from error
    return bytes(contents)


def _encoded(given: Any, number: int) -> tuple[str, bytes]:
    from kinfolk.library import arrays

    if (pillow := sys.modules.get("PIL.Image")) and isinstance(given, pillow.Image):
        return (name := f"image {number}"), arrays.image_file(given, name)
    if arrays.is_array(given):
        return (name := f"array {number}"), arrays.picture_file(given, name)
    if isinstance(given, tuple) and len(given) == 2 and arrays.is_array(given[0]):
        return (name := f"sound {number}"), arrays.sound_file(given[0], given[1], name)
    if isinstance(given, tuple) and len(given) == 2 and arrays.is_array(given[1]):
        raise BadInputError(f"sound {number} has its rate first. Give it as (samples, rate).")
    raise BadInputError(
        f"A {type(given).__name__} is not media. Give a path, bytes, a binary file, a Pillow "
        "image, a NumPy array of pixels, or sound as (samples, rate). Give several one by one."
    )
