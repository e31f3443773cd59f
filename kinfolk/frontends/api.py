"""The control API's HTTP side: `POST /api/MODULE.FUNCTION` runs an operation."""

import asyncio
import json
import logging
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any

from aiohttp import BodyPartReader, MultipartReader, web

from kinfolk.clock import now_s
from kinfolk.daemon.household import Household
from kinfolk.errors import BadInputError, KinfolkError, RefusedError
from kinfolk.files import MAX_FILES, MAX_UPLOAD_BYTES, MediaFile
from kinfolk.frontends.bodies import read_arguments, read_file, uploading
from kinfolk.frontends.operation import Blob, Right, find_operation
from kinfolk.frontends.rate import RateLimit
from kinfolk.frontends.threads import in_thread

log = logging.getLogger(__name__)

REQUESTS_PER_S = 200
REQUEST_BURST = 1000
MAX_RUNNING = 64
_END = object()


class Api:
    def __init__(self, household: Household) -> None:
        self._household = household
        self._rate = RateLimit(REQUESTS_PER_S, REQUEST_BURST)
        self._running: Counter[Right] = Counter()

    async def handle(self, request: web.Request, caller: Right) -> web.StreamResponse:
        """Limits are counted for each right, so that those who ask cannot lock out a manager."""
        self._running[caller] += 1
        try:
            self._rate.admit(caller, now_s())
            if self._running[caller] > MAX_RUNNING:
                raise RefusedError(f"Too many requests: at most {MAX_RUNNING} may run at once.")
            return await self._answer(request, caller)
        except Exception as error:
            status = error.http_status if isinstance(error, KinfolkError) else 500
            return web.json_response(_failure(error), status=status)
        finally:
            self._running[caller] -= 1

    async def _answer(self, request: web.Request, caller: Right) -> web.StreamResponse:
        operation = await in_thread(lambda: find_operation(request.match_info["name"]))
        files: Iterator[MediaFile] = iter(())
        if request.content_type == "multipart/form-data":
            parts = await request.multipart()
            if not isinstance(first := await parts.next(), BodyPartReader):
                raise BadInputError("An upload starts with a part that holds the arguments.")
            arguments = await read_arguments(first.read_chunk)
            files = _uploads(request, parts, asyncio.get_running_loop())
        else:
            arguments = await read_arguments(request.content.readany)
        result = await in_thread(lambda: operation.run(self._household, caller, arguments, files))
        if isinstance(result, Blob):
            return web.Response(body=result.contents, content_type=result.content_type)
        return await _stream(request, result) if operation.streams else web.json_response(result)


async def _stream(request: web.Request, items: Generator[Any]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})

    async def send(line: object) -> None:
        await response.write(json.dumps(line).encode() + b"\n")

    try:
        await response.prepare(request)
        idle = False
        while (item := await in_thread(lambda: next(items, _END))) is not _END:
            if _has_gone(request):
                return response
            if item is not None or not idle:  # A client need not read on through a long silence.
                await send({"item": item})
            idle = item is None
        await send({"end": True})
    except Exception as error:
        if not _has_gone(request):
            with suppress(ConnectionError):
                await send(_failure(error))
    finally:
        with suppress(ValueError):  # The daemon is stopping, and the generator is still running.
            await in_thread(items.close)
    return response


def _uploads(
    request: web.Request, parts: MultipartReader, loop: asyncio.AbstractEventLoop
) -> Iterator[MediaFile]:
    """Give an operation's thread one file at a time."""

    async def receive() -> MediaFile | None:
        with uploading():
            part = await parts.next()
            if _has_gone(request):
                raise ConnectionResetError
            if not isinstance(part, BodyPartReader):
                return None
            return await read_file(part, MAX_UPLOAD_BYTES)

    for _ in range(MAX_FILES + 1):
        if (file := asyncio.run_coroutine_threadsafe(receive(), loop).result()) is None:
            return
        yield file
    raise RefusedError(f"At most {MAX_FILES:,} files can be sent at once.")


def _has_gone(request: web.Request) -> bool:
    return request.transport is None or request.transport.is_closing()


def _failure(error: Exception) -> dict[str, str]:
    if not isinstance(error, KinfolkError):
        log.error("A request failed", exc_info=error)
        error = KinfolkError(f"The daemon failed ({type(error).__name__}). Its log says more.")
    return {"error": type(error).__name__, "message": str(error)}
