"""How a child talks with its parent: one packet a message, and pictures through shared memory.

The parent asks for a capture. The child sends pictures and sound until that fails, says why, and
waits to be asked again. The source comes in the request, since anyone can read a command line.
"""

import ctypes
import json
import os
import resource
import signal
import socket
import struct
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from kinfolk import clock
from kinfolk.errors import KinfolkError
from kinfolk.sources.live.children.pace import BUNCH_S, Attention, sound_chunk_s

MAX_SOUND_BYTES = 65_536
MAX_PACKET_BYTES = 2 * MAX_SOUND_BYTES
TAKEN = b"t"
"""The parent's answer to pictures, which lets the child write more."""
_BUNCH_PICTURES, _BUNCH_BYTES = 8, 2_500_000

# The shared memory begins with what the parent wants, which may change at any moment.
ATTENTION_BYTE, SOUND_DUE_BYTE = 0, 8
SOUND_DUE = struct.Struct("d")
IN_USE_BYTE = 64
"""One byte for each slot: the child sets it as it writes a picture, and the parent clears it."""
LENT_SLOTS = 10
"""The parent may keep pictures in so many of the first. It empties the others before it answers."""
_SLOTS = LENT_SLOTS + _BUNCH_PICTURES
SLOT_BYTES = 12 << 20
"""Room for the largest picture. Only the pages in use take memory."""
FIRST_SLOT_BYTE = 1 << 16
MEMORY_BYTES = FIRST_SLOT_BYTE + _SLOTS * SLOT_BYTES
_PR_SET_PDEATHSIG = 1

Header: TypeAlias = dict[str, Any]


class CaptureError(KinfolkError):
    """Why a sensor gives nothing, and what to do about it."""

    def __init__(self, detail: str, *, busy: bool = False, wait_s: float = 0) -> None:
        super().__init__(detail)
        self.busy = busy
        """Another program has the device."""
        self.wait_s = wait_s
        """Trying again sooner would do harm."""


def pack(header: Header, payload: bytes = b"") -> bytes:
    return json.dumps(header).encode() + b"\n" + payload


def unpack(packet: bytes) -> tuple[Header, bytes]:
    header, _, payload = packet.partition(b"\n")
    return json.loads(header), payload


class Parent:
    """The child's end."""

    def __init__(self, packets: socket.socket, pictures_fd: int) -> None:
        self._packets = packets
        self._pictures_fd = pictures_fd
        self._pictures_out = False
        self._bunch: list[Header] = []
        self._bunch_due_s = 0.0
        self._heard_s = 0.0
        self._unsent = b""
        self._layout: dict[str, int] = {}

    def send(self, kind: str, payload: bytes = b"", /, **fields: object) -> None:
        self._packets.send(pack({"kind": kind, **fields}, payload))

    @property
    def attention(self) -> Attention:
        return Attention(os.pread(self._pictures_fd, 1, ATTENTION_BYTE)[0])

    def send_picture(self, planes: Sequence[memoryview], **fields: object) -> None:
        self._await_taken()
        slot = os.pread(self._pictures_fd, _SLOTS, IN_USE_BYTE).index(0)
        os.pwrite(self._pictures_fd, b"\1", IN_USE_BYTE + slot)
        size = os.pwritev(self._pictures_fd, planes, FIRST_SLOT_BYTE + slot * SLOT_BYTES)
        self._bunch.append({"slot": slot, "bytes": size, **fields})
        full = len(self._bunch) >= min(_BUNCH_PICTURES, _BUNCH_BYTES / size)
        if full or clock.now_s() >= self._bunch_due_s or not self.attention.bunches:
            self.send("pictures", pictures=self._bunch)
            self._pictures_out, self._bunch_due_s = True, clock.now_s() + BUNCH_S
            self._bunch = []

    def send_sound(
        self, pcm: bytes, rate_hz: int, width: int, channels: int, start_s: float | None = None
    ) -> None:
        """Send interleaved samples. With no `start_s` they follow the last without a gap."""
        layout = {"rate_hz": rate_hz, "width": width, "channels": channels}
        stride = width * channels
        bytes_per_s = stride * rate_hz
        self._heard_s = (self._heard_s if start_s is None else start_s) + len(pcm) / bytes_per_s
        self._unsent = self._unsent + pcm if layout == self._layout else pcm
        self._layout = layout
        arrived_s, size = clock.now_s(), MAX_SOUND_BYTES // stride * stride
        unsent_s = len(self._unsent) / bytes_per_s
        (due_s,) = SOUND_DUE.unpack(os.pread(self._pictures_fd, SOUND_DUE.size, SOUND_DUE_BYTE))
        if unsent_s < sound_chunk_s(due_s - arrived_s + unsent_s):
            return
        while self._unsent:
            part, self._unsent = self._unsent[:size], self._unsent[size:]
            stream_s = self._heard_s - len(self._unsent) / bytes_per_s
            self.send("sound", part, stream_s=stream_s, arrived_s=arrived_s, **layout)

    def next_request(self) -> Header | None:
        self._await_taken()
        packet = self._packets.recv(MAX_PACKET_BYTES)
        return unpack(packet)[0] if packet else None

    def _await_taken(self) -> None:
        if self._pictures_out:
            self._packets.recv(len(TAKEN))
            self._pictures_out = False


def serve(capture: Callable[..., None]) -> None:
    """Be a child: call `capture(parent, **request)` each time that the parent asks."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A dump would put visitors on the disk.
    parent = Parent(socket.socket(fileno=sys.stdin.fileno()), int(sys.argv[1]))
    with suppress(ConnectionError):
        parent.send("ready")  # Fails if the parent died before its death could be signalled.
        while request := parent.next_request():
            try:
                capture(parent, **request)
            except Exception as error:
                why = _as_capture_error(error)
                parent.send("failed", detail=str(why), busy=why.busy, wait_s=why.wait_s)


def _as_capture_error(error: Exception) -> CaptureError:
    if isinstance(error, CaptureError):
        return error
    if isinstance(error, KinfolkError):
        return CaptureError(str(error))
    # A library's own words may quote the URL, and with it the password.
    return CaptureError(f"The capture failed with {type(error).__name__}.")
