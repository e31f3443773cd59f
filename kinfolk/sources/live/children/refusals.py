"""Why a camera or a stream could not be read, in words that lead to the cure."""

import errno
import re
from collections.abc import Callable
from contextlib import suppress

import av
import av.error
import av.logging

from kinfolk.sources.live.children.link import CaptureError

_LOCKOUT_S = 30
"""Cameras lock an account that keeps trying a wrong password."""
_WRONG_LOGIN = (
    "The login was refused. Check the user and password in the URL; "
    "write / ? and % in a password as %2F %3F and %25."
)
_SHA_DIGEST = (
    "It asks for a login by SHA-256 digest, which Kinfolk cannot give. "
    "In the camera's security settings, set the digest algorithm to MD5."
)


def explain(error: av.FFmpegError, device: bool) -> CaptureError:
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return CaptureError(_WRONG_LOGIN, wait_s=_LOCKOUT_S)
    if isinstance(error, av.error.HTTPNotFoundError):
        return CaptureError("The server has no such stream. Check the URL's path.")
    if isinstance(error, av.error.ProtocolNotFoundError):
        return CaptureError("Kinfolk cannot read this kind of URL. Use rtsp://, or http://.")
    if isinstance(error, av.error.ExitError | TimeoutError):
        return CaptureError("It does not answer. Check its power and its connection.")
    if device and error.errno == errno.EBUSY:
        return CaptureError("Another program is using it.", busy=True)
    check = "that it is a camera and is plugged in" if device else "the URL and the network"
    return CaptureError(f"{error.strerror}. Check {check}.")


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
