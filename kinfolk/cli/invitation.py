"""Shows the one-time code that pairs a device, as a QR code and as text."""

import io
import socket
from collections.abc import Mapping
from typing import Any, TextIO

from kinfolk.words import NO_CERTIFICATE

_WHITE_ON_BLACK, _RESET = "\x1b[38;5;231;48;5;16m", "\x1b[0m"
"""The blocks are the light squares. Not every camera reads a code that a theme has inverted."""
_ANY_HOST = ("0.0.0.0", "::")
_ELSEWHERE = "192.0.2.1", 9
"""Reserved for documentation. Connecting a datagram socket to it only looks up a route."""


def invitation_fields(invitation: Mapping[str, Any]) -> dict[str, Any]:
    """The code is in the fragment, which no server, log or link preview is sent."""
    host = invitation["name"] or invitation["host"]
    host = _own_address() if host in _ANY_HOST else f"[{host}]" if ":" in host else host
    address = f"{'https' if invitation['tls'] else 'http'}://{host}:{invitation['port']}/"
    code = invitation["code"]
    return {
        "url": f"{address}#pair={code}",
        "address": address,
        "code": code,
        "encrypted": invitation["tls"],
    }


def show_invitation(invitation: Mapping[str, Any], out: TextIO) -> None:
    import segno

    fields, drawn = invitation_fields(invitation), io.StringIO()
    segno.make_qr(fields["url"]).terminal(drawn, compact=True, border=3)
    for line in drawn.getvalue().splitlines():
        print(f"{_WHITE_ON_BLACK}{line}{_RESET}" if out.isatty() else line, file=out)
    print(
        f"To pair a phone, scan this. Or open {fields['address']} and type {fields['code']}.",
        f"It works once, in the next {invitation['lasts_s'] // 60} minutes.",
        *([] if fields["encrypted"] else [NO_CERTIFICATE]),
        sep="\n",
        file=out,
        flush=True,
    )


def _own_address() -> str:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        if probe.connect_ex(_ELSEWHERE):  # The network has no router.
            return f"{socket.gethostname()}.local"
        return str(probe.getsockname()[0])
