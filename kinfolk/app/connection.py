"""A connection to the daemon that waits out long work, but not a daemon that is frozen."""

import re
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from kinfolk.cancellation import stop_if_cancelled
from kinfolk.errors import UnresponsiveError
from kinfolk.frontends.revision import API_REVISION, REVISION_HEADER
from kinfolk.home import socket_address
from kinfolk.installation import how_to_wake

ANSWER_WITHIN_S = 2.5
"""For a ping. Lowering it risks taking an overloaded machine for a frozen daemon."""
PING_AFTER_S = 1.0
"""Of silence. Together the two are how long a user waits to hear of a freeze."""
_WAKE_EVERY_S = 0.1


class Connection(socket.socket):
    """The daemon's event loop answers a ping however busy its threads are."""

    def __init__(self, path: Path) -> None:
        """Ping first, so that a frozen daemon is left no request to carry out when it wakes."""
        self.is_outdated = _ping(path, "Nothing was done.") < API_REVISION
        super().__init__(fileno=_connect(path).detach())
        self.settimeout(_WAKE_EVERY_S)
        self._path = path

    def recv_into(self, buffer: Any, nbytes: int = 0, flags: int = 0) -> int:
        receive = super().recv_into
        return self._patiently(lambda: receive(buffer, nbytes, flags))

    def sendall(self, data: Any, flags: int = 0) -> None:
        left = memoryview(data)
        while left:
            left = left[self._patiently(lambda: self.send(left, flags)) :]  # noqa: B023 - run at once

    def _patiently(self, transfer: Callable[[], int]) -> int:
        while True:
            for _ in range(round(PING_AFTER_S / _WAKE_EVERY_S)):
                stop_if_cancelled()
                with suppress(TimeoutError):
                    return transfer()
            with suppress(OSError):  # If the daemon has ended, this connection will say so.
                _ping(self._path, "A change that was asked for may still take effect.")


def _ping(path: Path, consequence: str) -> int:
    """Return the revision of the daemon's API."""
    try:
        with _connect(path) as connection:
            connection.settimeout(ANSWER_WITHIN_S)
            connection.sendall(b"HEAD /ping HTTP/1.0\r\n\r\n")
            answer = connection.recv(1024).decode("latin-1")
        if not answer:
            raise ConnectionResetError  # The daemon is ending, which is not being an old one.
    except (TimeoutError, BlockingIOError):
        raise UnresponsiveError(
            f"Kinfolk is running, but does not answer. {consequence} If this lasts, restart it.",
            how_to_wake(),
        ) from None
    revision = re.search(rf"{REVISION_HEADER}: (\d+)", answer)
    return int(revision[1]) if revision else 0


def _connect(path: Path) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as connection, socket_address(path) as address:
        # A frozen daemon's backlog fills up, and Python's own timeout would not wait for a place.
        limit = struct.pack("ll", *divmod(round(ANSWER_WITHIN_S * 10**6), 10**6))
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, limit)
        connection.connect(address)
        return connection.dup()
