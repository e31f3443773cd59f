"""Why a camera or a stream could not be read, in words that lead to the cure."""

import errno
import re
import socket
from collections.abc import Callable
from contextlib import suppress

import av
import av.error
import av.logging

from kinfolk.sources.live.children.link import CaptureError
from kinfolk.sources.live.urls import Url

_LOCKOUT_S = 30
"""Cameras lock an account that keeps trying a wrong password."""
_WRONG_LOGIN = (
    "The login was refused. Check the user and password. Only where they are part of the URL, "
    "write / ? and % as %2F %3F and %25."
)
_REFUSED = (
    "Connection refused. Check the URL's port, and that streaming (RTSP) is switched on in the "
    "camera's settings."
)
_NO_SUCH_HOST = (
    "The network has no host of that name. Check its spelling, or use the camera's IP address."
)
_SHA_DIGEST = (
    "It asks for a login by SHA-256 digest, which Kinfolk cannot give. "
    "In the camera's security settings, set the digest algorithm to MD5."
)


def explain(error: av.FFmpegError, url: Url | None, device: bool) -> CaptureError:
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return CaptureError(_WRONG_LOGIN, wait_s=_LOCKOUT_S)
    if isinstance(error, av.error.HTTPNotFoundError):
        return CaptureError("The server has no such stream. Check the URL's path.")
    if isinstance(error, av.error.ProtocolNotFoundError):
        return CaptureError("Kinfolk cannot read this kind of URL. Use rtsp://, or http://.")
    if isinstance(error, ConnectionRefusedError):
        return CaptureError(_REFUSED)
    if url and error.errno == errno.EIO and not _is_known(url):
        return CaptureError(_NO_SUCH_HOST)
    if isinstance(error, av.error.ExitError | TimeoutError) or error.errno == errno.EHOSTUNREACH:
        return CaptureError("It does not answer. Check its power and its connection.")
    if url and isinstance(error, av.error.InvalidDataError):  # Also when RTSP's greeting times out.
        return CaptureError("It does not answer with a stream. Check the URL's port and path.")
    if device and error.errno == errno.EBUSY:
        return CaptureError("Another program is using it.", busy=True)
    check = "that it is a camera and is plugged in" if device else "the URL and the network"
    return CaptureError(f"{error.strerror}. Check {check}.")


def _is_known(url: Url) -> bool:
    """FFmpeg reports a name that it could not look up as any other failure to read."""
    try:
        return bool(socket.getaddrinfo(re.sub(r"^\[|\]?(:[0-9]+)?$", "", url.address), None))
    except (OSError, UnicodeError):
        return False


def explain_login(ask_without_login: Callable[[], object]) -> CaptureError:
    """FFmpeg fails alike on a wrong password and an unknown digest. Only its trace differs."""
    av.logging.set_level(av.logging.TRACE)
    with av.logging.Capture() as trace, suppress(av.FFmpegError):
        ask_without_login()
    av.logging.set_level(None)
    digests = re.findall(r"(?i)WWW-Authenticate: *Digest.*", "\n".join(line for *_, line in trace))
    # Of several digests on offer, FFmpeg answers the last.
    by_sha = digests and re.search(r'(?i)algorithm="?SHA', digests[-1])
    return CaptureError(_SHA_DIGEST if by_sha else _WRONG_LOGIN, wait_s=_LOCKOUT_S)
