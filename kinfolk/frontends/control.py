"""The control API on its Unix socket, with rights from the peer's credentials."""

import grp
import os
import pwd
import socket
import struct
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from aiohttp import web

from kinfolk.errors import UnavailableError
from kinfolk.frontends.api import Api
from kinfolk.frontends.operation import Right
from kinfolk.frontends.revision import API_REVISION, REVISION_HEADER
from kinfolk.home import socket_address

_GROUPS = {"kinfolk-admin": Right.MANAGE, "kinfolk": Right.ASK}
_CREDENTIALS = struct.Struct("iII")


def right_of(uid: int) -> Right:
    if uid in (0, os.geteuid()):
        return Right.OWN
    for name, right in _GROUPS.items():
        with suppress(KeyError):
            user = pwd.getpwuid(uid)
            if grp.getgrnam(name).gr_gid in os.getgrouplist(user.pw_name, user.pw_gid):
                return right
    return Right.NONE


@asynccontextmanager
async def serve_control(api: Api, path: Path, *, shared: bool) -> AsyncIterator[None]:
    """Serve until the block ends. The caller holds the home, so a socket found there is stale."""

    async def handle(request: web.Request) -> web.StreamResponse:
        if (peer := request.get_extra_info("socket")) is None:
            raise web.HTTPBadRequest
        credentials = peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        return await api.handle(request, right_of(_CREDENTIALS.unpack(credentials)[1]))

    listener = socket.socket(socket.AF_UNIX)
    try:
        if path.is_socket():
            path.unlink()
        with socket_address(path) as address:
            listener.bind(address)
        path.chmod(0o666 if shared else 0o600)
    except OSError as error:
        raise UnavailableError(f"Cannot listen on {path}: {error.strerror}.") from error
    app = web.Application()
    app.router.add_post("/api/{name}", handle)
    app.router.add_head("/ping", _answer_ping)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        path.unlink(missing_ok=True)
        await runner.cleanup()


async def _answer_ping(request: web.Request) -> web.Response:
    """By this a client tells long work from a frozen daemon, so no limit applies to it."""
    return web.Response(headers={REVISION_HEADER: str(API_REVISION)})
