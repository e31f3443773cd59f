"""The client side of the control API, in the standard library alone so that it starts quickly."""

import http.client
import json
import os
import secrets
import socket
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import quote

from kinfolk import errors
from kinfolk.errors import BadInputError, DeniedError, KinfolkError, UnavailableError
from kinfolk.files import MAX_UPLOAD_BYTES, MediaFile, open_contents
from kinfolk.home import SYSTEM_SOCKET, Home, socket_address

_CHUNK_BYTES = 1 << 18


class DaemonGoneError(UnavailableError):
    """The daemon ended, or was never there."""


class Remote:
    """One connection to the daemon, good for one operation."""

    def __init__(self, connected: socket.socket) -> None:
        self._http = http.client.HTTPConnection("kinfolk")
        self._http.sock = connected

    @classmethod
    def dial(cls, home: Home) -> "Remote | None":
        """Reach this home's daemon or, unless a home was named, the system's."""
        for path in [home.socket, *([] if os.environ.get("KINFOLK_HOME") else [SYSTEM_SOCKET])]:
            connection = socket.socket(socket.AF_UNIX)
            try:
                with socket_address(path) as address:
                    connection.connect(address)
                return cls(connection)
            except OSError as error:
                connection.close()
                if isinstance(error, PermissionError):
                    raise DeniedError(f"This account may not use {path}.") from error
        return None

    @classmethod
    def require(cls, home: Home) -> "Remote":
        if remote := cls.dial(home):
            return remote
        raise DaemonGoneError(errors.NOT_RUNNING)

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
            try:
                with suppress(BrokenPipeError):  # A refusal can come before the upload has ended.
                    self._http.request("POST", f"/api/{name}", body, {"Content-Type": kind})
                response = self._http.getresponse()
                if response.status != http.client.OK:
                    raise _raised(json.load(response))
                yield response
            except (ConnectionError, http.client.HTTPException) as error:
                raise DaemonGoneError("The daemon stopped before it had answered.") from error


def _raised(failure: Mapping[str, str]) -> KinfolkError:
    error: KinfolkError = getattr(errors, failure["error"], KinfolkError)(failure["message"])
    return error


def _multipart(arguments: str, files: Iterable[MediaFile], boundary: str) -> Iterator[bytes]:
    def head(name: str, filename: str | None = None) -> bytes:
        named = "" if filename is None else f"; filename*=utf-8''{quote(filename, safe='')}"
        return (
            f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"{named}\r\n\r\n'.encode()
        )

    yield head("arguments") + f"{arguments}\r\n".encode()
    for file in files:
        try:
            contents = open_contents(file)
            if contents.seek(0, os.SEEK_END) > MAX_UPLOAD_BYTES:
                contents.close()
                raise BadInputError(
                    f"{file.name} is larger than the {MAX_UPLOAD_BYTES:,} bytes that a running "
                    "daemon takes. Cut it shorter, or stop the daemon first."
                )
        except BadInputError as error:
            # The operation reports it among the other files, just as it would with no daemon.
            yield head("unreadable", file.name) + f"{error}\r\n".encode()
            continue
        with contents:
            contents.seek(0)
            yield head("file", file.name)
            while chunk := contents.read(_CHUNK_BYTES):
                yield chunk
            yield b"\r\n"
    yield f"--{boundary}--\r\n".encode()
