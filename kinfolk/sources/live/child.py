"""The daemon's end of a capturing child: starting it, hearing from it and killing it."""

import ctypes
import io
import mmap
import os
import select
import socket
import subprocess
import sys
import weakref
from contextlib import suppress
from functools import partial

import av
import numpy as np
from numpy.typing import NDArray

from kinfolk.sources.live.children import link
from kinfolk.sources.live.children.link import CaptureError, Header
from kinfolk.sources.live.children.pace import Attention
from kinfolk.sources.live.shared_pixels import SharedPixels
from kinfolk.sources.mono import MonoMixer
from kinfolk.values import SAMPLE_RATE_HZ, Audio

START_S = 30.0
"""For Python and a device library to load from a cold memory card on a busy machine."""
_LIST_S = 10.0
_REAP_S = 1.0
"""A process that is stuck in a driver cannot even be killed."""
_LENT_BYTES, _MIN_LENT = 5_000_000, 4
"""Pictures beyond these are copied, so that the memory of a backlog is given back afterwards."""
_CRASHED = "Its driver or decoder crashed. Check the device, or try another format."
_SAMPLE_FORMATS = {1: "u8", 2: "s16", 4: "s32"}
_MFD_CLOEXEC = 1


def memory_file() -> io.FileIO:
    """Return a file that is on no disk. conda-forge's Python is built without `os.memfd_create`."""
    fd = ctypes.CDLL(None, use_errno=True).memfd_create(b"pictures", _MFD_CLOEXEC)
    if fd < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return io.FileIO(fd, "r+")


class Child:
    """Dies with the thread that started it."""

    def __init__(self, module: str) -> None:
        self._packets, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, memory_file() as memory:
            memory.truncate(link.MEMORY_BYTES)
            self._memory = mmap.mmap(memory.fileno(), link.MEMORY_BYTES)
            self._process = subprocess.Popen(
                [sys.executable, "-Pm", f"{__package__}.children.{module}", str(memory.fileno())],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # ALSA complains there of every card it lacks.
                # FFmpeg would send a camera's password and pictures through the shell's proxy.
                env={k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")},
                pass_fds=[memory.fileno()],
                start_new_session=True,  # Ctrl-C is for the parent to act on.
            )

    def fileno(self) -> int:
        return self._packets.fileno()

    def ask(self, request: Header) -> None:
        self._send(link.pack(request))

    def receive(self) -> tuple[Header, bytes]:
        with suppress(ConnectionError):
            if packet := self._packets.recv(link.MAX_PACKET_BYTES):
                return link.unpack(packet)
        raise CaptureError(_CRASHED)

    def attend(self, attention: Attention) -> None:
        """For any thread, even once the child is dead."""
        self._memory[link.ATTENTION_BYTE] = attention

    def expect_sound(self, due_s: float) -> None:
        """Have it gather the sound until then. For any thread, too."""
        link.SOUND_DUE.pack_into(self._memory, link.SOUND_DUE_BYTE, due_s)

    def take_pictures(self, headers: list[Header]) -> list[SharedPixels]:
        """Let the child write the next. It writes over none that is still looked at."""
        pictures = [SharedPixels(self._borrow(h["slot"], h["bytes"]), h) for h in headers]
        self._send(link.TAKEN)
        return pictures

    def _borrow(self, slot: int, size: int) -> NDArray[np.uint8]:
        first = link.FIRST_SLOT_BYTE + slot * link.SLOT_BYTES
        planes = np.ndarray((size,), np.uint8, self._memory, first)
        give_back = partial(self._memory.__setitem__, link.IN_USE_BYTE + slot, 0)
        if slot < min(max(_LENT_BYTES // size, _MIN_LENT), link.LENT_SLOTS):
            weakref.finalize(planes, give_back)  # Every view of an array keeps it alive.
            return planes
        planes = planes.copy()
        self._memory.madvise(mmap.MADV_REMOVE, first, link.SLOT_BYTES)
        give_back()
        return planes

    def kill(self) -> None:
        """Return once the device is free."""
        self._process.kill()
        self._packets.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_REAP_S)

    def _send(self, packet: bytes) -> None:
        try:
            self._packets.send(packet)
        except ConnectionError:
            raise CaptureError(_CRASHED) from None


def list_microphones() -> list[tuple[int, str]]:
    """Return each one's index and name. Asking hangs while a sound server is frozen."""
    child = Child("microphone")
    try:
        child.ask({"source": None})
        for within_s in (START_S, _LIST_S):
            if not select.select([child], [], [], within_s)[0]:
                raise CaptureError("The sound server does not answer. Restart it.")
            header, _ = child.receive()
    finally:
        child.kill()
    if header["kind"] == "failed":
        raise CaptureError(header["detail"])
    return [(index, name) for index, name in header["found"]]


def to_mono(header: Header, pcm: bytes, mixer: MonoMixer) -> Audio:
    """Return the sound in a child's message."""
    rate_hz, width, channels = header["rate_hz"], header["width"], header["channels"]
    if (rate_hz, width, channels) == (SAMPLE_RATE_HZ, 2, 1):
        return np.asarray(np.frombuffer(pcm, "<i2") * np.float32(2**-15))
    if width == 3:
        triples = np.frombuffer(pcm, np.uint8).reshape(-1, 3)
        width, pcm = 4, np.pad(triples, ((0, 0), (1, 0))).tobytes()
    samples = len(pcm) // (width * channels)
    frame = av.AudioFrame(_SAMPLE_FORMATS[width], f"{channels} channels", samples)
    frame.planes[0].update(pcm)
    frame.sample_rate = rate_hz
    return mixer.convert(frame)
