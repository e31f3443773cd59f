"""Reads a request's body. Files stay in memory, because they may show a visitor."""

import io
import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from aiohttp import BodyPartReader
from aiohttp.http import HttpProcessingError

from kinfolk.errors import BadInputError, RefusedError
from kinfolk.files import MediaFile

MAX_ARGUMENT_BYTES = 65_536


async def read_arguments(read: Callable[[], Awaitable[bytes]]) -> Any:
    body = await _read(read, MAX_ARGUMENT_BYTES, "The request")
    try:
        return json.loads(body.getvalue() or "{}")
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"The arguments are not JSON: {error}") from error


async def read_file(part: BodyPartReader, max_bytes: int) -> MediaFile:
    name = (part.filename or "upload").encode(errors="replace").decode()[-1000:]
    contents = await _read(lambda: part.read_chunk(1 << 18), max_bytes, name)
    if part.name == "unreadable":
        return MediaFile(name, contents, contents.getvalue().decode(errors="replace"))
    return MediaFile(name, contents)


@contextmanager
def uploading() -> Iterator[None]:
    """Give one name to the many ways in which aiohttp fails on a broken form."""
    try:
        yield
    except (ConnectionError, HttpProcessingError, ValueError, AssertionError) as error:
        raise BadInputError("The upload was cut short. Nothing was added.") from error


async def _read(read: Callable[[], Awaitable[bytes]], limit: int, what: str) -> io.BytesIO:
    contents = io.BytesIO()
    while chunk := await read():
        if contents.tell() + len(chunk) > limit:
            raise RefusedError(f"{what} is larger than the limit of {limit:,} bytes.")
        contents.write(chunk)
    contents.seek(0)
    return contents
