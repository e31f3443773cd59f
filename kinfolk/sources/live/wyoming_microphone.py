"""Hears a Wyoming microphone, which streams sound to whoever connects.

It needs no child process: there is no driver or decoder that could hang or crash.
"""

import errno
import os
import select
import socket
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import groupby
from urllib.parse import urlsplit

from wyoming.audio import AudioChunk

from kinfolk import clock
from kinfolk.sources.live.children.link import CaptureError, Header
from kinfolk.sources.live.children.pace import sound_chunk_s
from kinfolk.sources.live.stop_signal import Stop
from kinfolk.sources.live.wyoming_events import (
    MalformedEventError,
    audio_chunk,
    take_event,
)

MAX_AHEAD_S = 10
"""A microphone cannot be faster than time. One that is would flood the daemon."""
MAX_OTHER_EVENTS = 100
"""Events in a row that hold no sound."""
_EVENT_S, _TEXT_BYTE_S = 0.002, 1e-6
"""The least time that an event counts for, so that neither tiny nor wordy ones can flood."""
_CONNECT_TIMEOUT_S = 5
_TELLING: dict[int | None, int] = {
    errno.ECONNREFUSED: 1,
    errno.ENETUNREACH: -1,
    errno.EADDRNOTAVAIL: -2,
    errno.EAFNOSUPPORT: -2,
}
"""How much a failure says of the microphone, and not merely that this machine lacks IPv6."""
_READ_BYTES = 1 << 18


class WyomingMicrophone:
    def __init__(self, source: str, stop: Stop) -> None:
        self._socket = _connect(source, stop)
        self._unread = bytearray()
        self._others = self._bytes_per_s = 0
        self._heard_s = self._read_s = self._paid_until_s = 0.0

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def expect_sound(self, due_s: float) -> None:
        """Have the kernel gather the sound until it is due. For any thread, even once closed."""
        least = int(self._bytes_per_s * sound_chunk_s(due_s - self._read_s))
        with suppress(OSError):
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, min(least, _READ_BYTES))

    def read(self) -> list[tuple[Header, bytes]]:
        """Return the sound that has come, as a child would send it. Never waits."""
        try:
            received = self._socket.recv(_READ_BYTES)
        except BlockingIOError:
            return []
        except OSError as error:
            raise _unreachable(error.errno) from None
        if not received:
            raise CaptureError("It closed the connection. Check that it is running.")
        self._unread += received
        self._read_s, sounds = clock.now_s(), []
        for (rate_hz, width, channels), chunks in groupby(
            self._chunks(), lambda chunk: (chunk.rate, chunk.width, chunk.channels)
        ):
            pcm = b"".join(chunk.audio for chunk in chunks)
            self._bytes_per_s = rate_hz * width * channels
            self._heard_s += len(pcm) / self._bytes_per_s
            layout = {"rate_hz": rate_hz, "width": width, "channels": channels}
            sounds.append(({"stream_s": self._heard_s, "arrived_s": self._read_s, **layout}, pcm))
        self.expect_sound(self._read_s)  # Until the pipeline has heard this, and knows better.
        return sounds

    def _chunks(self) -> Iterator[AudioChunk]:
        try:
            while (size := len(self._unread)) and (event := take_event(self._unread)):
                chunk = audio_chunk(event) if event.type == "audio-chunk" else None
                text_s = _TEXT_BYTE_S * (size - len(self._unread) - len(event.payload or b""))
                # A hundredth is forgiven, for a microphone whose clock runs fast.
                self._count(max(0.99 * chunk.seconds if chunk else 0, _EVENT_S, text_s))
                self._others += 1
                if chunk and chunk.audio:
                    self._others = 0
                    yield chunk
                elif self._others > MAX_OTHER_EVENTS:
                    raise CaptureError("It sends no sound. Check that it is a Wyoming microphone.")
        except MalformedEventError as error:
            raise CaptureError(str(error)) from None

    def _count(self, length_s: float) -> None:
        self._paid_until_s = max(self._paid_until_s, self._read_s - MAX_AHEAD_S) + length_s
        if self._paid_until_s > self._read_s + MAX_AHEAD_S:
            raise CaptureError("It sends sound faster than a microphone can hear it.")


def _connect(source: str, stop: Stop) -> socket.socket:
    """Unlike `socket.create_connection`, this gives up at once for a pause."""
    failures = []
    for family, address in _addresses(source):
        try:
            return _connect_to(family, address, stop)
        except OSError as error:
            failures.append(error.errno)
    raise _unreachable(max(failures, key=lambda number: _TELLING.get(number, 0)))


def _connect_to(
    family: socket.AddressFamily, address: tuple[object, ...], stop: Stop
) -> socket.socket:
    with ExitStack() as unless_connected:
        peer = unless_connected.enter_context(socket.socket(family))
        peer.setblocking(False)
        stop.sleep(0)  # Looking up the name may have outlasted the start of a pause.
        if (failure := peer.connect_ex(address)) == errno.EINPROGRESS:
            if not stop.wait([peer], _CONNECT_TIMEOUT_S, select.POLLOUT):
                raise TimeoutError
            failure = peer.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        if failure:
            raise OSError(failure, os.strerror(failure))
        unless_connected.pop_all()
        return peer


def _addresses(source: str) -> list[tuple[socket.AddressFamily, tuple[object, ...]]]:
    try:
        url = urlsplit(source)
        if url.hostname and url.port:
            found = socket.getaddrinfo(url.hostname, url.port, type=socket.SOCK_STREAM)
            return [(family, address) for family, *_, address in found]
    except OSError as error:
        raise _unreachable(error.errno) from None
    except ValueError:
        pass
    raise CaptureError("Write a Wyoming microphone as tcp://HOST:PORT.")


def _unreachable(number: int | None) -> CaptureError:
    cause = os.strerror(number) if number and number > 0 else "No answer"
    return CaptureError(f"{cause}. Check the address and that it is running.")
