"""The page's files, and its requests to the household. It is the same behind every gate."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from aiohttp import web

from kinfolk.cancellation import cancellable
from kinfolk.errors import BadInputError, NotFoundError, UnavailableError
from kinfolk.files import MediaFile
from kinfolk.frontends.bodies import read_arguments
from kinfolk.frontends.budget import UploadBudget
from kinfolk.frontends.callers import while_wanted
from kinfolk.frontends.threads import in_thread
from kinfolk.frontends.web.gate import PageGate
from kinfolk.frontends.web.sittings import Sittings
from kinfolk.frontends.web.uploads import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES, uploaded

Call = Callable[[str, Mapping[str, Any], Iterable[MediaFile] | None], Any]
"""Runs an operation of the control API, and blocks until it has answered.

One that is `STREAMED` gives a generator at once.
"""

OFFERED = frozenset(
    {
        *("overview.now", "overview.portraits", "overview.confusions", "overview.recognition"),
        "status.report",
        *("presence.pause", "presence.resume", "learning.history", "learning.undo"),
        *("cameras.preview", "cameras.ignore", "cameras.unignore"),
        *("cameras.dismiss_screen", "cameras.take_back_screen"),
        *("people.everyone", "people.samples", "people.confirm", "people.reject", "people.delete"),
        *("people.rename", "people.forget", "review.name", "review.dismiss", "review.keep"),
        *("settings.change", "trials.devices", "trials.sensors"),
        *("devices.paired", "devices.revoke"),
    }
)
"""The page gets no more than it uses: no backup, and no file of the daemon's as a sensor."""
STREAMED = frozenset({"enrolling.guide", "satellites.enroll"})

_STATIC = Path(__file__).with_name("static")
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_MEDIA_TYPES = {b"\x89P": "image/png", b"\xff\xd8": "image/jpeg", b"RI": "audio/wav"}


class ClosedError(UnavailableError):
    """The way in was closed before the answer was ready, perhaps by that very request."""


class Page:
    def __init__(self, call: Call, gate: PageGate) -> None:
        self._call, self._gate = call, gate
        self._closed: asyncio.Future[None] = asyncio.Future()
        self._budget = UploadBudget(MAX_UPLOAD_BYTES)
        self._sittings = Sittings(lambda name, arguments: call(name, arguments, None))
        self._files = {
            path.relative_to(_STATIC).as_posix(): path
            for path in _STATIC.rglob("*")
            if path.suffix in _TYPES
        }

    def routes(self, prefix: str) -> list[web.RouteDef]:
        """The page's own addresses are all relative, so it works under any prefix."""
        return [
            web.post(f"{prefix}/api/{{name}}", self._ask),
            web.get(f"{prefix}/upload", self._upload_limits),
            web.post(f"{prefix}/upload", self._upload),
            web.post(f"{prefix}/sittings", self._begin_sitting),
            web.get(f"{prefix}/sittings/{{id}}", self._sitting),
            web.post(f"{prefix}/sittings/{{id}}/finish", self._finish_sitting),
            web.post(f"{prefix}/sittings/{{id}}/cancel", self._cancel_sitting),
            web.get(f"{prefix}/samples/{{id}}", self._sample),
            web.get(f"{prefix}/snippets/{{id}}/{{number}}", self._snippet),
            web.get(f"{prefix}/{{file:.*}}", self._static),
        ]

    async def close(self, application: web.Application) -> None:
        """End the work that is under way, and tell those who wait for it."""
        self._closed.set_result(None)

    async def _static(self, request: web.Request) -> web.Response:
        if (path := self._files.get(request.match_info["file"] or "index.html")) is None:
            raise NotFoundError("There is no such page.")
        return web.Response(text=path.read_text("utf-8"), content_type=_TYPES[path.suffix])

    async def _ask(self, request: web.Request) -> web.Response:
        if (name := request.match_info["name"]) not in OFFERED:
            raise NotFoundError("The page has no such operation.")
        arguments = await read_arguments(request.content.readany)
        if not isinstance(arguments, dict) or "files" in arguments:
            raise BadInputError("The arguments are a JSON object, and hold no files.")
        return web.json_response(await self._run(request, name, arguments))

    async def _upload_limits(self, request: web.Request) -> web.Response:
        return web.json_response({"bytes": MAX_UPLOAD_BYTES, "files": MAX_UPLOAD_FILES})

    async def _upload(self, request: web.Request) -> web.Response:
        arguments = {key: request.query[key] for key in ("name", "twin") if key in request.query}
        async with uploaded(request, self._budget) as files:
            return web.json_response(await self._run(request, "enrolling.enroll", arguments, files))

    async def _begin_sitting(self, request: web.Request) -> web.Response:
        arguments = await read_arguments(request.content.readany)
        id = self._sittings.begin(arguments, lambda: self._is_shut_out(request))
        return web.json_response({"id": id})

    async def _sitting(self, request: web.Request) -> web.Response:
        return web.json_response(self._sittings.find(request.match_info["id"]).look())

    async def _finish_sitting(self, request: web.Request) -> web.Response:
        return web.json_response(self._sittings.find(request.match_info["id"]).finish())

    async def _cancel_sitting(self, request: web.Request) -> web.Response:
        sitting = self._sittings.find(request.match_info["id"])
        return web.json_response(await in_thread(sitting.cancel))

    async def _sample(self, request: web.Request) -> web.Response:
        return await self._media("people.media", request)

    async def _snippet(self, request: web.Request) -> web.Response:
        return await self._media("review.media", request)

    async def _media(self, name: str, request: web.Request) -> web.Response:
        arguments = {key: value for key, value in request.match_info.items() if key != "token"}
        contents = await self._run(request, name, arguments)
        return web.Response(body=contents, content_type=_MEDIA_TYPES[contents[:2]])

    async def _run(
        self,
        request: web.Request,
        name: str,
        arguments: Mapping[str, Any],
        files: Iterable[MediaFile] | None = None,
    ) -> Any:
        def work() -> Any:
            with cancellable(lambda: self._is_shut_out(request)):
                return self._call(name, arguments, files)

        answer = while_wanted(request, work)
        try:
            await asyncio.wait([answer, self._closed], return_when=asyncio.FIRST_COMPLETED)
            if not answer.done():
                raise ClosedError("Kinfolk has closed this page.")
            return answer.result()
        finally:
            answer.cancel()

    def _is_shut_out(self, request: web.Request) -> bool:
        """The gate saw only the head of a request, whose body and work can take minutes."""
        return self._closed.done() or self._gate.has_shut_out(request)
