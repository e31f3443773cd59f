"""What a typed source means, and how to show it without its secrets."""

import os
import re
from enum import Enum, auto
from pathlib import Path

from kinfolk.errors import BadInputError
from kinfolk.settings import DEFAULT_SENSOR
from kinfolk.sources.live.urls import Url
from kinfolk.words import Modality

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_FILE_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{1,3}$|\.3gp$", re.IGNORECASE)
# Cameras also take logins as `?pwd=x`, or in the path as `/user=a&password=x`.
_SECRET_IN_PATH = re.compile(r"(pass\w*|pwd|token|key|auth|secret)=.*", re.IGNORECASE | re.DOTALL)
_MISTYPED_URL = re.compile(
    r"""
      (?:rtsp|http|rtmp)[sx]?(?::/*|//)             # rtsp:/camera
    | :?//(?=[^/]*[:@])                             # //camera:554
    | (?=[^/]*:.*@)                                 # admin:password@camera
    | (?=[\w.-]+:[0-9]+[/?])                        # camera:554/main
    | (?=[0-9]+(?:\.[0-9]+){3}[/?])                 # 192.168.1.9/main
    | (?=\[[\w.%]*:[\w:.%]+\](?::[0-9]+)?[/?])      # [fd00::9]/main
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
"""Matches up to the login or the host of a URL whose scheme is broken or left out."""
_PASTED_BEFORE = " \t\n\"'“‘<"
_BARE_URL = re.compile(r"(?P<host>[\w-]+(?:\.[\w-]+)*)[/?]")
_NETWORK = r"(?i:rtsp|http|rtmp)(?i:[sx]?)://.+"
_SENSORS = {
    Modality.FACE: re.compile(
        rf"{_NETWORK}|{DEFAULT_SENSOR}|[0-9]+|/dev/(video[0-9]+|v4l/by-(id|path)/[^/]+)"
    ),
    Modality.VOICE: re.compile(rf"{_NETWORK}|tcp://.+|((?!://).)+"),
}


class SourceKind(Enum):
    DEVICE = auto()
    STREAM = auto()
    WYOMING = auto()
    FILE = auto()


def kind_of(source: str, modality: Modality) -> SourceKind:
    if scheme := _SCHEME.match(source):
        wyoming = modality is Modality.VOICE and scheme[0].lower() == "tcp://"
        return SourceKind.WYOMING if wyoming else SourceKind.STREAM
    if source == DEFAULT_SENSOR or source.isdecimal():
        return SourceKind.DEVICE
    if modality is Modality.FACE:
        device = source.startswith("/dev/") and not source.startswith("/dev/shm/")
        return SourceKind.DEVICE if device else SourceKind.FILE
    like_a_path = source.startswith(("/", "./", "../", "~/")) or _FILE_SUFFIX.search(source)
    return SourceKind.FILE if like_a_path or Path(source).is_file() else SourceKind.DEVICE


def require_sensor(source: str, modality: Modality) -> None:
    """Refuse what is no sensor, for a caller who may not read the daemon's files.

    A source is opened with the daemon's rights, and the preview would show what it holds.
    """
    if not _SENSORS[modality].fullmatch(source) or kind_of(source, modality) is SourceKind.FILE:
        raise BadInputError(
            f"Give the {modality.sensor}'s whole address, which begins with rtsp:// or http://, "
            "or choose one of this machine's."
        )


def describe(source: str) -> str:
    """Return the source as it may be shown, logged and stored: of a URL, the scheme, host and port.

    Any other part may be a secret. UniFi's cameras have theirs as the path.
    """
    typed = source.lstrip(_PASTED_BEFORE)
    scheme = _SCHEME.match(typed)  # One that comes later may be the middle of a password.
    start = scheme or _MISTYPED_URL.match(typed)
    if not start and not _is_bare_url(typed):
        return "…" if "://" in source else source
    url = Url.parse(f"any://{typed[start.end() if start else 0 :]}")
    return (scheme[0] if scheme else "") + (url.address if url and _has_sure_host(url) else "…")


def _has_sure_host(url: Url) -> bool:
    """Tell that what was read as the host cannot be a piece of a secret that holds an `@`."""
    login = url.login or ""
    may_have_begun_a_path = "/" in login or "?" in login or _SECRET_IN_PATH.search(login)
    return "@" not in url.resource and not may_have_begun_a_path


def _is_bare_url(source: str) -> bool:
    """`nvr.local/live` is written as a path is, and is one if there is such a folder."""
    found = _BARE_URL.match(source)
    if not found or os.path.isdir(found["host"]):  # noqa: PTH112 - never raises
        return False
    return "." in found["host"] or "?" in source or not _FILE_SUFFIX.search(source)


def without_login(source: str) -> str:
    """Return what tells one source from another. Stored clock offsets are keyed by its digest."""
    scheme = _SCHEME.search(source)
    if not scheme and not re.match(r"[^/]*:.*@", source, re.DOTALL):
        return source
    prefix, rest = (scheme[0], source[scheme.end() :]) if scheme else ("", source)
    # People leave `@`, `/`, `?` and `#` unescaped in passwords, so no URL parser is trusted.
    login, _, place = rest.rpartition("@")
    if "?" in login or _SECRET_IN_PATH.search(login):
        return f"{prefix}…"  # The `@` may be in the middle of a password in the query.
    return prefix + _SECRET_IN_PATH.sub(r"\1=…", place.partition("?")[0])
