"""Serves the page on loopback, and passes its requests on to the household."""

import errno
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiohttp import web

from kinfolk.errors import BadInputError, KinfolkError, NotFoundError, UnavailableError
from kinfolk.files import MediaFile
from kinfolk.frontends.bodies import read_arguments
from kinfolk.frontends.budget import UploadBudget
from kinfolk.frontends.callers import while_wanted
from kinfolk.frontends.web.gate import AccessGate
from kinfolk.frontends.web.uploads import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES, uploaded

log = logging.getLogger(__name__)

Call = Callable[[str, Mapping[str, Any], Iterable[MediaFile] | None], Any]
"""Runs an operation of the control API, and blocks until it has answered."""

DEFAULT_PORT = 8546
OFFERED = frozenset(
    {
        *("overview.now", "overview.portraits", "overview.confusions", "overview.recognition"),
        *("presence.pause", "presence.resume", "learning.history", "learning.undo"),
        *("cameras.preview", "cameras.ignore", "cameras.unignore"),
        *("cameras.dismiss_screen", "cameras.take_back_screen"),
        *("people.everyone", "people.samples", "people.confirm", "people.reject", "people.delete"),
        *("people.rename", "people.forget", "review.name", "review.dismiss", "review.keep"),
    }
)
"""The page gets no more than it uses: no backup, and no sensor of its own choosing."""

_STATIC = Path(__file__).with_name("static")
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_MEDIA_TYPES = {b"\x89P": "image/png", b"\xff\xd8": "image/jpeg", b"RI": "audio/wav"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "media-src blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@dataclass(frozen=True)
class Address:
    port: int
    url: str
    launch_url: str
    """Safe on a browser's command line."""


@asynccontextmanager
async def serve_page(call: Call, port: int | None) -> AsyncIterator[Address]:
    """Serve until the block ends. With no port, take the default one, or else any that is free."""
    gate = AccessGate()
    # A compressed body could grow past the limit that its stated length was checked against.
    runner = web.AppRunner(
        _Page(call, gate).app, access_log=None, shutdown_timeout=0.1, auto_decompress=False
    )
    with _listen(port) as listener:
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            bound = listener.getsockname()[1]
            root = f"http://127.0.0.1:{bound}"
            yield Address(bound, f"{root}/{gate.token}/", f"{root}/{gate.ticket}")
        finally:
            await runner.cleanup()


class _Page:
    def __init__(self, call: Call, gate: AccessGate) -> None:
        self._call, self._gate = call, gate
        self._budget = UploadBudget(MAX_UPLOAD_BYTES)
        self._files = {
            path.relative_to(_STATIC).as_posix(): path
            for path in _STATIC.rglob("*")
            if path.suffix in _TYPES
        }
        self.app = web.Application(middlewares=[self._guard])
        self.app.on_response_prepare.append(_add_headers)
        self.app.add_routes(
            [
                web.get("/{token}", self._enter),
                web.post("/{token}/api/{name}", self._ask),
                web.get("/{token}/upload", self._upload_limits),
                web.post("/{token}/upload", self._upload),
                web.get("/{token}/samples/{id}", self._sample),
                web.get("/{token}/snippets/{id}/{number}", self._snippet),
                web.get("/{token}/{file:.*}", self._static),
            ]
        )

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        try:
            self._gate.check(request)
            return await handler(request)
        except web.HTTPException:
            raise
        except Exception as error:
            if isinstance(error, KinfolkError):
                kind = {"Kinfolk-Error": type(error).__name__}
                return web.Response(text=error.plain, status=error.http_status, headers=kind)
            log.exception("A request failed")
            message = "Something went wrong. The terminal that started this page says more."
            return web.Response(text=message, status=500)

    async def _enter(self, request: web.Request) -> web.Response:
        raise web.HTTPSeeOther(f"/{self._gate.token}/")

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
        return await while_wanted(request, lambda: self._call(name, arguments, files))


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise UnavailableError(f"Port {port} {cause}.", "Choose another with --port.") from error
