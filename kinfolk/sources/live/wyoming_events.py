"""Reads Wyoming events from a peer that may send anything.

The wyoming package's own reader believes every length, and waits for ever for the rest.
"""

import asyncio
import json
from typing import Any

from wyoming.audio import AudioChunk
from wyoming.event import Event

from kinfolk.errors import BadInputError

MAX_DATA_BYTES = 1 << 20
"""An `info` that lists every model and language stays well under this."""
MAX_PAYLOAD_BYTES = 1 << 20
"""Over 30 s of 16 kHz sound in one chunk."""
MAX_EVENT_S = 10.0
_MAX_HEADER_BYTES = 1 << 16
_TOO_LONG = "It sent a header that is too long."


class MalformedEventError(BadInputError):
    """The connection is of no further use. The message quotes nothing that the peer sent."""


async def read_event(reader: asyncio.StreamReader, within_s: float = MAX_EVENT_S) -> Event | None:
    """Return the next event, or None if the peer has closed the connection between events.

    The wait for an event to begin is the caller's to limit. Its first line may be as long as the
    reader's `limit`, which is 64 KiB by default.
    """
    if not (first := await reader.read(1)):
        return None
    try:
        async with asyncio.timeout(within_s):
            kind, data, data_bytes, payload_bytes = _header(first + await reader.readuntil())
            if data_bytes:
                data |= _json_object(await reader.readexactly(data_bytes))
            return Event(kind, data, await reader.readexactly(payload_bytes) or None)
    except asyncio.LimitOverrunError:
        raise MalformedEventError(_TOO_LONG) from None
    except asyncio.IncompleteReadError:
        raise MalformedEventError("It closed the connection in the middle of an event.") from None
    except TimeoutError:
        raise MalformedEventError(f"It took over {within_s:g} s to send one event.") from None


def take_event(received: bytearray) -> Event | None:
    """Remove the first event from what has been received, if all of it is there."""
    if not (start := received.find(b"\n", 0, _MAX_HEADER_BYTES) + 1):
        if len(received) >= _MAX_HEADER_BYTES:
            raise MalformedEventError(_TOO_LONG)
        return None
    kind, data, data_bytes, payload_bytes = _header(received[:start])
    middle = start + data_bytes
    if len(received) < (end := middle + payload_bytes):
        return None
    if data_bytes:
        data |= _json_object(received[start:middle])
    payload = bytes(received[middle:end])
    del received[:end]
    return Event(kind, data, payload or None)


def audio_chunk(event: Event) -> AudioChunk:
    """Return the sound of an `audio-chunk`, having checked that its format is a real one."""
    rate, width, channels = (event.data.get(key) for key in ("rate", "width", "channels"))
    audio = event.payload or b""
    if (
        (type(rate) is int and 8_000 <= rate <= 192_000)
        and (type(width) is int and 1 <= width <= 4)
        and (type(channels) is int and 1 <= channels <= 16)
        and len(audio) % (width * channels) == 0
    ):
        return AudioChunk(rate, width, channels, audio)
    raise MalformedEventError("It sent sound in an impossible format.")


def _header(line: bytes | bytearray) -> tuple[str, dict[str, Any], int, int]:
    """Return an event's type, its data so far, and the lengths of more data and of its payload."""
    header = _json_object(line)
    kind, data = header.get("type"), header.get("data") or {}
    if not isinstance(kind, str) or not isinstance(data, dict):
        raise MalformedEventError("It sent something that is not a Wyoming event.")
    data_bytes = _length(header, "data_length", MAX_DATA_BYTES)
    return kind, data, data_bytes, _length(header, "payload_length", MAX_PAYLOAD_BYTES)


def _json_object(text: bytes | bytearray) -> dict[str, Any]:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise MalformedEventError("It sent something that is not a Wyoming event.")
    return parsed


def _length(header: dict[str, Any], key: str, limit: int) -> int:
    length = header.get(key) or 0
    if type(length) is not int or not 0 <= length <= limit:
        raise MalformedEventError(f"It sent a {key} that is not between 0 and {limit:,}.")
    return length
