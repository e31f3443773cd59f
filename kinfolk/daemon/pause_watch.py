"""How a pause, or a change to its room, ends an enrollment, whatever its thread is doing."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from kinfolk.cancellation import cancellable
from kinfolk.errors import RefusedError


class PauseWatch:
    def __init__(self) -> None:
        self.interrupted = self.asked_to_end = False
        self.holds_sensors = False
        self._cause = ""
        self._lock = threading.Lock()
        self._held = ExitStack()

    @contextmanager
    def holding(self, take: Callable[[], AbstractContextManager[object]]) -> Iterator[None]:
        """Hold sensors until the block ends, or until a pause takes them away."""
        with self._lock:
            self.stop_if_interrupted()
            self._held.enter_context(take())
            self.holds_sensors = True
        try:
            yield
        finally:
            self._release()

    def interrupt(self, cause: str = "Kinfolk was paused") -> None:
        """Return once the sensors are released."""
        self._cause, self.interrupted = cause, True
        self._release()

    def stop_if_interrupted(self) -> None:
        if self.interrupted:
            raise RefusedError(f"The enrollment ended, as {self._cause}. Nothing was stored.")

    @contextmanager
    def storing(self) -> Iterator[None]:
        """Have a pause roll back a change that is made in the block, unless it is committed."""
        self.stop_if_interrupted()
        with cancellable(lambda: self.interrupted):
            yield

    def _release(self) -> None:
        with self._lock:
            self._held.close()
            self.holds_sensors = False
