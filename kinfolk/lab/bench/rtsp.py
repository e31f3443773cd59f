"""What a camera needs of RTSP (RFC 2326), and of RTP for H.264 and H.265 (RFC 6184, 7798)."""

import re
import socket
import struct
from collections.abc import Iterator

from kinfolk.lab.bench.programme import FRAMES_PER_S, Codec

_CLOCK_HZ = 90_000
_PAYLOAD_TYPE = 96
_MAX_PAYLOAD_BYTES = 1400
_START_CODE = re.compile(b"\x00?\x00\x00\x01")


def negotiate(client: socket.socket, codec: Codec) -> None:
    """Answer a client until it asks to play. Its later requests only keep the session alive."""
    method = ""
    with client.makefile("r", newline="\r\n") as lines:
        while method != "PLAY":
            request = ""
            while not request.endswith("\r\n\r\n"):
                if not (line := lines.readline()):
                    raise ConnectionResetError
                request += line
            method, number = request.split()[0], re.findall(r"CSeq: *(\d+)", request)[0]
            body = _description(codec) if method == "DESCRIBE" else ""
            head = f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\nSession: 1;timeout=86400\r\n"
            if method == "SETUP":
                head += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
            client.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())


def _description(codec: Codec) -> str:
    return (
        f"v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\n"
        f"m=video 0 RTP/AVP {_PAYLOAD_TYPE}\r\nc=IN IP4 0.0.0.0\r\na=control:video\r\n"
        f"a=rtpmap:{_PAYLOAD_TYPE} {codec.name}/{_CLOCK_HZ}\r\n"
        f"a=fmtp:{_PAYLOAD_TYPE} packetization-mode=1\r\n"
    )


def is_key_frame(packet: bytes, codec: Codec) -> bool:
    """A key frame begins with its parameter sets."""
    header = _START_CODE.split(packet, 1)[1][0]
    return header & 0x1F == 7 if codec is Codec.H264 else header >> 1 == 32


class Packetiser:
    def __init__(self, codec: Codec) -> None:
        self._codec = codec
        self._frames = self._packets = 0

    def __call__(self, frame: bytes) -> bytes:
        """Return the next frame as RTP packets, interleaved for TCP."""
        payloads = [part for unit in _START_CODE.split(frame)[1:] for part in self._split(unit)]
        stamp = self._frames * _CLOCK_HZ // FRAMES_PER_S % 2**32
        self._frames += 1
        parts: list[bytes] = []
        for number, payload in enumerate(payloads, 1):
            kind = _PAYLOAD_TYPE | (number == len(payloads)) << 7
            self._packets = (self._packets + 1) % 2**16
            head = b"$", 0, 12 + len(payload), 0x80, kind, self._packets, stamp, 1
            parts += struct.pack("!cBHBBHII", *head), payload
        return b"".join(parts)

    def _split(self, unit: bytes) -> Iterator[bytes]:
        """A NAL unit that is too large goes as fragmentation units."""
        if len(unit) <= _MAX_PAYLOAD_BYTES:
            yield unit
            return
        if self._codec is Codec.H264:
            head, kind = bytes([unit[0] & 0xE0 | 28]), unit[0] & 0x1F
        else:
            head, kind = bytes([unit[0] & 0x81 | 49 << 1, unit[1]]), unit[0] >> 1 & 0x3F
        for first in range(len(head), len(unit), _MAX_PAYLOAD_BYTES):
            last = first + _MAX_PAYLOAD_BYTES
            flags = (first == len(head)) << 7 | (last >= len(unit)) << 6
            yield head + bytes([flags | kind]) + unit[first:last]
