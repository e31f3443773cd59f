"""The page on loopback: the way in for whoever has the address that `kinfolk ui` printed."""

import errno
import hmac
import os
import re
import secrets
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from kinfolk.errors import DeniedError, UnavailableError
from kinfolk.frontends.web.gate import TOKEN, Handler, PageGate, first_segment, require_own_origin
from kinfolk.frontends.web.page import Call
from kinfolk.frontends.web.server import serving

DEFAULT_PORT = 8546
# Any port will do, because an SSH tunnel may end on another.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_NO_TOKEN = "Open the whole address that “kinfolk ui” printed. It is new each time it starts."


@dataclass(frozen=True)
class Address:
    port: int
    url: str
    launch_url: str
    """Safe on a browser's command line."""


@asynccontextmanager
async def serve_page(call: Call, port: int | None) -> AsyncIterator[Address]:
    """Serve until the block ends. With no port, take the default one, or else any that is free."""
    gate = _LoopbackGate()
    with _listen(port) as listener:
        async with serving(call, gate, listener):
            bound = listener.getsockname()[1]
            root = f"http://127.0.0.1:{bound}"
            yield Address(bound, f"{root}/{gate.token}/", f"{root}/{gate.ticket}")


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise UnavailableError(f"Port {port} {cause}.", "Choose another with --port.") from error


class _LoopbackGate(PageGate):
    """The token leads every path. A cookie would also go to the other ports of localhost."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self.ticket = secrets.token_urlsafe(24)
        """Stands in for the token on a browser's command line, which other accounts can read."""
        self._ticket_is_spent = False

    def routes(self) -> list[web.RouteDef]:
        return [web.get(TOKEN, self._enter)]

    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not _LOOPBACK_HOST.fullmatch(host):
            raise DeniedError("This page answers only as localhost. From elsewhere, use ssh -L.")
        require_own_origin(request, host)
        if not (_leads(request, self.token) or self._takes_ticket(request)):
            raise DeniedError(_NO_TOKEN)
        return await handler(request)

    async def _enter(self, request: web.Request) -> web.Response:
        raise web.HTTPSeeOther(f"/{self.token}/")

    def _takes_ticket(self, request: web.Request) -> bool:
        """It works once, only to open the page, and only for this account."""
        if self._ticket_is_spent or not _leads(request, self.ticket):
            return False
        self._ticket_is_spent = request.path == f"/{self.ticket}" and _is_own_account(request)
        return self._ticket_is_spent


def _leads(request: web.Request, secret: str) -> bool:
    return hmac.compare_digest(first_segment(request).encode(errors="replace"), secret.encode())


def _is_own_account(request: web.Request) -> bool:
    """The kernel lists the owner of each local socket."""
    ends = [
        f"{int.from_bytes(socket.inet_aton(address), sys.byteorder):08X}:{port:04X}"
        for address, port in map(request.get_extra_info, ("peername", "sockname"))
    ]
    sockets = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
    # A socket that has been closed is listed as root's.
    established = (row for row in sockets if row[1:4] == [*ends, "01"])
    return any(int(row[7]) == os.geteuid() for row in established)
