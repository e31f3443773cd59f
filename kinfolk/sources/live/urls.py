"""A camera's URL as people write it, which is not always as FFmpeg reads it."""

import re
from dataclasses import dataclass
from typing import Self

# People leave `@`, `/`, `?` and `#` unescaped in passwords, which `urlsplit` misreads. Here the
# login is the shortest one that leaves a well-formed rest.
_URL = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?:(?P<login>.*?)@)??"
    r"(?P<address>(?:[\w.-]+|\[[\w:.%]+\])(?::[0-9]+)?)"
    r"(?P<resource>(?:/[^?#]*)?(?:\?.*|#[^@]*)?)",
    re.IGNORECASE | re.DOTALL,
)
_ALIASES = {"rtspx": "rtsps", "httpx": "https"}
"""go2rtc's names for TLS with no check of the certificate."""
_DELIMITERS = str.maketrans({"/": "%2F", "?": "%3F", "#": "%23"})
_PASSWORD_IN_QUERY = re.compile(r"[?&](pass\w*|pwd)=[^&]*", re.IGNORECASE)


@dataclass(frozen=True)
class Url:
    scheme: str
    login: str | None
    address: str
    """The host, with the port if there is one."""
    resource: str
    """The path and the query."""

    @classmethod
    def parse(cls, typed: str) -> Self | None:
        found = _URL.fullmatch(typed)
        return cls(**found.groupdict()) if found else None

    def for_ffmpeg(self) -> str:
        scheme = _ALIASES.get(self.scheme.lower(), self.scheme.lower())
        login = f"{self.login.translate(_DELIMITERS)}@" if self.login else ""
        resource = self.resource
        if scheme.startswith("http"):  # Where all that follows a `#` would not be sent.
            resource = _PASSWORD_IN_QUERY.sub(lambda pair: pair[0].replace("#", "%23"), resource)
            # Going by this suffix, FFmpeg would insist that the server states the photo's length.
            resource += "#" * resource.lower().endswith((".jpg", ".jpeg", ".png"))
        return f"{scheme}://{login}{self.address}{resource}"
