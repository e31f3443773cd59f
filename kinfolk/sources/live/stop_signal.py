"""Waits that another thread can cut short."""

import io
import os
import select
from collections.abc import Sequence
from typing import Protocol


class HasFile(Protocol):
    def fileno(self) -> int: ...


class Stopped(BaseException):
    """Unwinds a sensor's thread, releasing what it holds on the way."""


class Stop:
    def __init__(self) -> None:
        self._signal = io.FileIO(os.eventfd(0))

    def set(self) -> None:
        os.eventfd_write(self._signal.fileno(), 1)

    def wait(
        self, files: Sequence[HasFile], timeout_s: float, event: int = select.POLLIN
    ) -> list[HasFile]:
        """Return the files that are ready, by default to read. Raise Stopped once told to stop."""
        waiting = select.poll()
        waiting.register(self._signal, select.POLLIN)
        for file in files:
            waiting.register(file, event)
        ready = dict(waiting.poll(1000 * max(timeout_s, 0)))
        if self._signal.fileno() in ready:
            raise Stopped
        return [file for file in files if file.fileno() in ready]

    def sleep(self, duration_s: float) -> None:
        self.wait((), duration_s)

    def close(self) -> None:
        self._signal.close()
