"""The control API's HTTP side: `POST /api/MODULE.FUNCTION` runs an operation."""

import asyncio
import json
import logging
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Any

from aiohttp import BodyPartReader, MultipartReader, web

from kinfolk.clock import now_s
from kinfolk.daemon.open_home import OpenHome
from kinfolk.errors import BadInputError, KinfolkError, RefusedError
from kinfolk.files import MAX_FILES, MAX_UPLOAD_BYTES, MediaFile
from kinfolk.frontends.bodies import file_name, read_arguments, read_file, too_large, uploading
from kinfolk.frontends.budget import UploadBudget
from kinfolk.frontends.callers import has_gone, while_wanted
from kinfolk.frontends.operation import Blob, Operation, Right, find_operation
from kinfolk.frontends.rate import RateLimit
from kinfolk.frontends.threads import in_thread

log = logging.getLogger(__name__)

REQUESTS_PER_S = 200
REQUEST_BURST = 1000
MAX_RUNNING = 64
_END = object()


class Api:
    def __init__(self, home: OpenHome) -> None:
        self._home = home
        self._rate = RateLimit(REQUESTS_PER_S, REQUEST_BURST)
        self._running: Counter[tuple[Right, Operation]] = Counter()
        self._budget = UploadBudget(MAX_UPLOAD_BYTES)

    async def handle(self, request: web.Request, caller: Right) -> web.StreamResponse:
        try:
            operation = await in_thread(lambda: find_operation(request.match_info["name"]))
            with self._admitted(caller, operation):
                return await self._answer(request, caller, operation)
        except Exception as error:
            status = error.http_status if isinstance(error, KinfolkError) else 500
            return web.json_response(_failure(error), status=status)

    @contextmanager
    def _admitted(self, caller: Right, operation: Operation) -> Iterator[None]:
        """Each operation has limits of its own for each right, so no flood locks out another."""
        kind = caller, operation
        self._rate.admit(kind, now_s())
        if self._running[kind] >= MAX_RUNNING:
            raise RefusedError(f"Too many requests: at most {MAX_RUNNING} alike may run at once.")
        self._running[kind] += 1
        try:
            yield
        finally:
            self._running[kind] -= 1

    async def _answer(
        self, request: web.Request, caller: Right, operation: Operation
    ) -> web.StreamResponse:
        files: Iterator[MediaFile] = iter(())
        async with AsyncExitStack() as in_hand:
            if request.content_type == "multipart/form-data":
                parts = await request.multipart()
                if not isinstance(first := await parts.next(), BodyPartReader):
                    raise BadInputError("An upload starts with a part that holds the arguments.")
                arguments = await read_arguments(first.read_chunk)
                files = self._uploads(request, parts, in_hand, asyncio.get_running_loop())
            else:
                arguments = await read_arguments(request.content.readany)
            result = await while_wanted(
                request, lambda: operation.run(self._home, caller, arguments, files)
            )
        if isinstance(result, Blob):
            return web.Response(body=result.contents, content_type=result.content_type)
        return await _stream(request, result) if operation.streams else web.json_response(result)

    def _uploads(
        self,
        request: web.Request,
        parts: MultipartReader,
        in_hand: AsyncExitStack,
        loop: asyncio.AbstractEventLoop,
    ) -> Iterator[MediaFile]:
        """Give an operation's thread one file at a time. Taking the next frees the one before."""

        async def receive() -> MediaFile | None:
            await in_hand.aclose()
            with uploading():
                part = await parts.next()
                if has_gone(request):
                    raise ConnectionResetError
                if not isinstance(part, BodyPartReader):
                    return None
                size_bytes = int(part.headers.get("Content-Length", MAX_UPLOAD_BYTES))
                if not 0 <= size_bytes <= MAX_UPLOAD_BYTES:
                    raise too_large(file_name(part), MAX_UPLOAD_BYTES)
                await in_hand.enter_async_context(self._budget.holding(size_bytes, request))
                return await read_file(part, file_name(part), size_bytes, in_hand)

        for _ in range(MAX_FILES + 1):
            if (file := asyncio.run_coroutine_threadsafe(receive(), loop).result()) is None:
                return
            yield file
        raise RefusedError(f"At most {MAX_FILES:,} files can be sent at once.")


async def _stream(request: web.Request, items: Generator[Any]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})

    async def send(line: object) -> None:
        await response.write(json.dumps(line).encode() + b"\n")

    try:
        await response.prepare(request)
        idle = False
        while (item := await while_wanted(request, lambda: next(items, _END))) is not _END:
            if has_gone(request):
                return response
            if item is not None or not idle:  # A client need not read on through a long silence.
                await send({"item": item})
            idle = item is None
        await send({"end": True})
    except Exception as error:
        if not has_gone(request):
            with suppress(ConnectionError):
                await send(_failure(error))
    finally:
        with suppress(ValueError):  # The daemon is stopping, and the generator is still running.
            await in_thread(items.close)
    return response


def _failure(error: Exception) -> dict[str, str]:
    if not isinstance(error, KinfolkError):
        log.error("A request failed", exc_info=error)
        error = KinfolkError(f"Kinfolk failed ({type(error).__name__}). Its log says more.")
    return {"error": type(error).__name__, "message": error.plain, "hint": error.terminal_hint}
