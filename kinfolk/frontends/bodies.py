"""Reads a request's body. Files stay in memory, because they may show a visitor."""

import io
import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

from aiohttp import BodyPartReader
from aiohttp.http import HttpProcessingError

from kinfolk.errors import BadInputError, RefusedError
from kinfolk.files import MediaFile

MAX_ARGUMENT_BYTES = 65_536


async def read_arguments(read: Callable[[], Awaitable[bytes]]) -> Any:
    body = io.BytesIO()
    await _fill(body, read, MAX_ARGUMENT_BYTES, "The request")
    try:
        return json.loads(body.getvalue() or "{}")
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"The arguments are not JSON: {error}") from error


def file_name(part: BodyPartReader) -> str:
    return (part.filename or "upload").encode(errors="replace").decode()[-1000:]


async def read_file(
    part: BodyPartReader, name: str, max_bytes: int, in_hand: AsyncExitStack
) -> MediaFile:
    """The memory is freed when `in_hand` closes, whoever may still refer to the file."""
    contents = in_hand.enter_context(io.BytesIO())
    await _fill(contents, lambda: part.read_chunk(1 << 18), max_bytes, name)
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


def too_large(what: str, limit: int) -> RefusedError:
    return RefusedError(f"{what} is larger than the limit of {limit:,} bytes.")


async def _fill(
    contents: io.BytesIO, read: Callable[[], Awaitable[bytes]], limit: int, what: str
) -> None:
    while chunk := await read():
        if contents.tell() + len(chunk) > limit:
            raise too_large(what, limit)
        contents.write(chunk)
    contents.seek(0)
