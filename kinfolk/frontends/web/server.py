"""Serves the page behind a gate, on a socket that listens."""

import asyncio
import logging
import socket
import ssl
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from kinfolk.errors import KinfolkError
from kinfolk.frontends.web.gate import Handler, PageGate
from kinfolk.frontends.web.page import Call, Page

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 128
"""A browser opens six. Raising it lets anybody on the network use up the daemon's descriptors."""
_RETRY_S = 1.0
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "media-src blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors {}; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@asynccontextmanager
async def serving(
    call: Call, gate: PageGate, listener: socket.socket, tls: ssl.SSLContext | None = None
) -> AsyncIterator[None]:
    """Serve until the block ends."""
    # A compressed body could grow past the limit that its stated length was checked against.
    runner = web.AppRunner(
        _application(call, gate),
        access_log=None,
        shutdown_timeout=0.1,
        auto_decompress=False,
        logger=_quiet(),
    )
    await runner.setup()
    assert runner.server
    accepting = asyncio.create_task(_accept(listener, runner.server, tls))
    try:
        yield
    finally:
        accepting.cancel()
        await asyncio.wait([accepting])
        await runner.cleanup()


def _application(call: Call, gate: PageGate) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await gate.admit(request, handler)
        except web.HTTPException:
            raise
        except KinfolkError as error:
            kind = {"Kinfolk-Error": type(error).__name__}
            return web.Response(text=error.plain, status=error.http_status, headers=kind)
        except ConnectionError:
            raise web.HTTPBadRequest from None
        except Exception:
            log.exception("A request failed")
            return web.Response(text="Something went wrong. Kinfolk's log says more.", status=500)

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)
        response.headers["Content-Security-Policy"] = _POLICY.format(gate.framed_by)
        # Elsewhere, browsers only complain.
        if request.secure or request.host.startswith(("127.0.0.1", "localhost", "[::1]")):
            response.headers["Cross-Origin-Opener-Policy"] = "same-origin"

    app = web.Application(middlewares=[guard])
    app.on_response_prepare.append(add_headers)
    app.on_shutdown.append((page := Page(call, gate)).close)
    app.add_routes([*gate.routes(), *page.routes(gate.prefix)])
    return app


def _quiet() -> logging.Logger:
    """aiohttp logs each request that it cannot parse, with a traceback and the bytes."""
    return logging.Logger("aiohttp", logging.CRITICAL)


async def _accept(
    listener: socket.socket, protocol: Callable[[], asyncio.Protocol], tls: ssl.SSLContext | None
) -> None:
    """Past the limit, the address with the most connections loses its oldest."""
    loop = asyncio.get_running_loop()
    peers: dict[socket.socket, str] = {}
    handshakes: set[asyncio.Task[None]] = set()

    async def connect(connection: socket.socket) -> None:
        with suppress(OSError):
            await loop.connect_accepted_socket(protocol, connection, ssl=tls)

    listener.setblocking(False)
    while True:
        try:
            connection, (address, *_) = await loop.sock_accept(listener)
        except OSError:
            await asyncio.sleep(_RETRY_S)
            continue
        peers = {open: peer for open, peer in peers.items() if open.fileno() >= 0}
        if len(peers) >= MAX_CONNECTIONS:
            busiest = Counter(peers.values()).most_common(1)[0][0]
            del peers[oldest := next(open for open, peer in peers.items() if peer == busiest)]
            with suppress(OSError):
                oldest.shutdown(socket.SHUT_RDWR)
        peers[connection] = address
        handshakes.add(handshake := asyncio.create_task(connect(connection)))
        handshake.add_done_callback(handshakes.discard)
        await asyncio.sleep(0)  # Accepting need not wait, and a flood would hold the event loop.
