"""Serves the page on loopback, and passes its requests on to the household."""

import errno
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from kinfolk.errors import KinfolkError, UnavailableError
from kinfolk.frontends.web.gate import AccessGate
from kinfolk.frontends.web.page import Call, Page

log = logging.getLogger(__name__)

DEFAULT_PORT = 8546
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
        _Guarded(call, gate).app, access_log=None, shutdown_timeout=0.1, auto_decompress=False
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


class _Guarded:
    def __init__(self, call: Call, gate: AccessGate) -> None:
        self._gate = gate
        self.app = web.Application(middlewares=[self._guard])
        self.app.on_response_prepare.append(_add_headers)
        self.app.add_routes(
            [
                web.get("/{token}", self._enter),
                *Page(call).routes("/{token}"),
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
