"""Who may have the page: a request with the token, to a loopback name, from the page itself."""

import hmac
import os
import re
import secrets
import socket
import sys
from pathlib import Path

from aiohttp import web

from kinfolk.errors import DeniedError

# Any port will do, because an SSH tunnel may end on another.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_NO_TOKEN = "Open the whole address that “kinfolk ui” printed. It is new each time it starts."


class AccessGate:
    """The token leads every path. A cookie would also go to the other ports of localhost."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self.ticket = secrets.token_urlsafe(24)
        """Stands in for the token on a browser's command line, which other accounts can read."""
        self._ticket_is_spent = False

    def check(self, request: web.Request) -> None:
        host = request.headers.get("Host", "")
        if not _LOOPBACK_HOST.fullmatch(host):
            raise DeniedError("This page answers only as localhost. From elsewhere, use ssh -L.")
        if request.headers.get("Origin", f"http://{host}").lower() != f"http://{host}".lower():
            raise DeniedError("Only the page itself may ask.")
        if not (_leads(request, self.token) or self._takes_ticket(request)):
            raise DeniedError(_NO_TOKEN)

    def _takes_ticket(self, request: web.Request) -> bool:
        """It works once, only to open the page, and only for this account."""
        if self._ticket_is_spent or not _leads(request, self.ticket):
            return False
        self._ticket_is_spent = request.path == f"/{self.ticket}" and _is_own_account(request)
        return self._ticket_is_spent


def _leads(request: web.Request, secret: str) -> bool:
    first = request.path.removeprefix("/").partition("/")[0]
    return hmac.compare_digest(first.encode(errors="replace"), secret.encode())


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
