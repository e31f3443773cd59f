"""Captures a Wyoming microphone, which streams sound to whoever connects."""

import asyncio
import os
from contextlib import closing
from urllib.parse import urlsplit

from kinfolk import clock
from kinfolk.errors import needs_extra
from kinfolk.sources.live.children.link import CaptureError, Parent, serve

_CONNECT_TIMEOUT_S = 5
MAX_AHEAD_S = 10
"""A microphone cannot be faster than time. One that is would flood the daemon."""
MAX_OTHER_EVENTS = 100
"""Events in a row that hold no sound."""
_TAKEN = (
    "It answers but sends no sound, as when another program there has the microphone. "
    "Have both record through PipeWire, PulseAudio or ALSA's dsnoop, and restart it."
)


def capture(parent: Parent, source: str) -> None:
    try:
        url = urlsplit(source)
        host, port = url.hostname, url.port
    except ValueError:
        host, port = None, None
    if not host or not port:
        raise CaptureError("Write a Wyoming microphone as tcp://HOST:PORT.")
    try:
        asyncio.run(_listen(parent, host, port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No answer"
        raise CaptureError(f"{cause}. Check the address and that it is running.") from None
    raise CaptureError("It closed the connection. Check that it is running.")


async def _listen(parent: Parent, host: str, port: int) -> None:
    with needs_extra("home", "A Wyoming microphone"):
        from kinfolk.sources.live.wyoming_events import audio_chunk, read_event
    reader, writer = await asyncio.wait_for(asyncio.open_connection(host, port), _CONNECT_TIMEOUT_S)
    # wyoming-mic-external starts a recorder for each client, and keeps silent if that fails.
    parent.send("awaiting", modality="voice", why=_TAKEN, up_to_s=0)
    others, heard_until_s = 0, 0.0
    with closing(writer):
        while event := await read_event(reader):
            others += 1
            if event.type == "audio-chunk" and (chunk := audio_chunk(event)).audio:
                others, now_s = 0, clock.now_s()
                # A hundredth is forgiven, for a microphone whose clock runs fast.
                heard_until_s = max(heard_until_s, now_s - MAX_AHEAD_S) + 0.99 * chunk.seconds
                if heard_until_s > now_s + MAX_AHEAD_S:
                    raise CaptureError("It sends sound faster than a microphone can hear it.")
                parent.send_sound(chunk.audio, chunk.rate, chunk.width, chunk.channels)
            elif others > MAX_OTHER_EVENTS:
                raise CaptureError("It sends no sound. Check that it is a Wyoming microphone.")


if __name__ == "__main__":
    serve(capture)
