"""The client side of the control API, in the standard library alone so that it starts quickly."""

import http.client
import json
import os
import secrets
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import quote

from kinfolk import errors
from kinfolk.app.connection import Connection
from kinfolk.errors import BadInputError, DeniedError, KinfolkError, UnavailableError
from kinfolk.files import MAX_UPLOAD_BYTES, MediaFile, open_contents
from kinfolk.home import SYSTEM_SOCKET, Home
from kinfolk.installation import how_to_finish_upgrade

_CHUNK_BYTES = 1 << 18
_FOR_ANY_REVISION = ("presence.pause", "presence.lend")
"""Closing the sensors must not wait for a restart."""


class DaemonGoneError(UnavailableError):
    """The daemon ended, or was never there."""


class Remote:
    """One connection to the daemon, good for one operation."""

    def __init__(self, connected: Connection) -> None:
        self._http = http.client.HTTPConnection("kinfolk")
        self._http.sock = connected
        self._is_outdated = connected.is_outdated

    @classmethod
    def dial(cls, home: Home) -> "Remote | None":
        """Reach this home's daemon or, unless a home was named, the system's.

        Raises UnresponsiveError if it is frozen, as every later call does.
        """
        is_named = home.is_apart or os.environ.get("KINFOLK_HOME")
        for path in [home.socket, *([] if is_named else [SYSTEM_SOCKET])]:
            try:
                return cls(Connection(path))
            except OSError as error:
                if isinstance(error, PermissionError):
                    raise DeniedError(f"This account may not use {path}.") from error
        return None

    @classmethod
    def require(cls, home: Home) -> "Remote":
        if remote := cls.dial(home):
            return remote
        raise DaemonGoneError(*errors.NOT_RUNNING)

    def close(self) -> None:
        self._http.close()

    def call(
        self, name: str, arguments: Mapping[str, object], files: Iterable[MediaFile] | None = None
    ) -> Any:
        with self._request(name, arguments, files) as response:
            body = response.read()
            return json.loads(body) if response.headers.get_content_subtype() == "json" else body

    def stream(self, name: str, arguments: Mapping[str, object]) -> Generator[Any]:
        with self._request(name, arguments, None) as response:
            for line in map(json.loads, response):
                if "error" in line:
                    raise _raised(line)
                if "end" in line:
                    return
                yield line["item"]
            raise ConnectionResetError

    @contextmanager
    def _request(
        self, name: str, arguments: Mapping[str, object], files: Iterable[MediaFile] | None
    ) -> Iterator[http.client.HTTPResponse]:
        body: bytes | Iterator[bytes] = json.dumps(arguments).encode()
        kind = "application/json"
        if files is not None:
            boundary = secrets.token_hex(16)
            body = _multipart(json.dumps(arguments), files, boundary)
            kind = f"multipart/form-data; boundary={boundary}"
        with closing(self._http):
            if self._is_outdated and name not in _FOR_ANY_REVISION:
                raise UnavailableError(
                    "Kinfolk was upgraded, but the older version is still running. Restart it.",
                    how_to_finish_upgrade(),
                )
            try:
                with suppress(BrokenPipeError):  # A refusal can come before the upload has ended.
                    self._http.request("POST", f"/api/{name}", body, {"Content-Type": kind})
                response = self._http.getresponse()
                if response.status != http.client.OK:
                    raise _raised(json.load(response))
                yield response
            except (ConnectionError, http.client.HTTPException) as error:
                raise DaemonGoneError("Kinfolk stopped before it had answered.") from error


def _raised(failure: Mapping[str, str]) -> KinfolkError:
    kind: type[KinfolkError] = getattr(errors, failure["error"], KinfolkError)
    return kind(failure["message"], failure.get("hint", ""))


def _multipart(arguments: str, files: Iterable[MediaFile], boundary: str) -> Iterator[bytes]:
    def head(name: str, size_bytes: int, filename: str | None = None) -> bytes:
        """The size lets the daemon wait for room before it reads a file."""
        named = "" if filename is None else f"; filename*=utf-8''{quote(filename, safe='')}"
        disposition = f'Content-Disposition: form-data; name="{name}"{named}'
        return f"--{boundary}\r\n{disposition}\r\nContent-Length: {size_bytes}\r\n\r\n".encode()

    def text_part(name: str, text: str, filename: str | None = None) -> bytes:
        return head(name, len(text.encode()), filename) + f"{text}\r\n".encode()

    yield text_part("arguments", arguments)
    for file in files:
        try:
            contents = open_contents(file)
            if (left_bytes := contents.seek(0, os.SEEK_END)) > MAX_UPLOAD_BYTES:
                contents.close()
                raise BadInputError(
                    f"{file.name} is larger than the {MAX_UPLOAD_BYTES:,} bytes that a running "
                    "daemon takes. Cut it shorter, or stop the daemon first."
                )
        except BadInputError as error:
            # The operation reports it among the other files, just as it would with no daemon.
            yield text_part("unreadable", str(error), file.name)
            continue
        with contents:
            contents.seek(0)
            yield head("file", left_bytes, file.name)
            while chunk := contents.read(min(_CHUNK_BYTES, left_bytes)):  # The file may be growing.
                left_bytes -= len(chunk)
                yield chunk
            yield b"\r\n"
    yield f"--{boundary}--\r\n".encode()
