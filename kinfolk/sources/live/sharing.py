"""Notices other programs reaching for a camera, which V4L2 streams to one of them only."""

import ctypes
import os
import select
import struct
from contextlib import suppress
from pathlib import Path

_CLOSE_WRITE, _CLOSE_NOWRITE, _OPEN = 0x08, 0x10, 0x20
_EVENT = struct.Struct("iIII")
_LOOK_S = 0.05
"""udev and browsers list cameras by opening each read-only and closing it at once."""
_libc = ctypes.CDLL(None, use_errno=True)


class Rivals:
    """Watches a device with inotify, which unlike /proc also tells of other users' programs."""

    def __init__(self, device: Path) -> None:
        self._fd = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        mask = _OPEN | _CLOSE_WRITE | _CLOSE_NOWRITE
        if self._fd < 0 or _libc.inotify_add_watch(self._fd, bytes(device), mask) < 0:
            number = ctypes.get_errno()
            self.close()
            raise OSError(number, os.strerror(number))

    def fileno(self) -> int:
        return int(self._fd)

    def want_it(self) -> bool:
        """Whether, since the last call, a program did more with the device than look at it."""
        masks = self._read()
        if _is_open(masks):
            waiting = select.poll()
            waiting.register(self, select.POLLIN)
            while _is_open(masks) and waiting.poll(_LOOK_S * 1000):
                masks += self._read()
        return _CLOSE_WRITE in masks or _is_open(masks)

    def close(self) -> None:
        if self._fd >= 0:
            os.close(self._fd)

    def _read(self) -> list[int]:
        masks: list[int] = []
        with suppress(BlockingIOError):
            while events := os.read(self._fd, 256 * _EVENT.size):
                masks += [mask for _, mask, _, _ in _EVENT.iter_unpack(events)]
        return masks


def _is_open(masks: list[int]) -> bool:
    return _CLOSE_WRITE not in masks and masks.count(_OPEN) > masks.count(_CLOSE_NOWRITE)
