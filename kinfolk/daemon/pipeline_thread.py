"""The one thread that owns live state. Other threads hand it functions to run."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from kinfolk.errors import UnresponsiveError

Returned = TypeVar("Returned")

STEP_WITHIN_S = 1.5
"""How long a step is waited for by those who can do without the pipeline."""
STALLED_AFTER_S = 10.0
"""A step takes under a second. Lowering this risks taking an overloaded machine for a stall."""
GIVE_UP_AFTER_S = 60.0
"""As long as the service's watchdog waits. Nothing but a new process frees a stuck thread."""


class PipelineThread:
    """Runs what is submitted, in order, and only then the next sensor event."""

    def __init__(self, wake: Callable[[], None]) -> None:
        """`wake` makes a `step` that waits for an event return."""
        self.step: Callable[[], None] | None = None
        """Run again and again while there is nothing else to do."""
        self._wake = wake
        self._tasks = queue.SimpleQueue[tuple[Callable[[], object], Future[Any]]]()
        self._silent_s = 0.0
        self._thread = threading.Thread(target=self._work, name="pipeline", daemon=True)
        self._thread.start()

    @property
    def is_stalled(self) -> bool:
        """As it is inside a native call that never returns."""
        return self._silent_s >= STALLED_AFTER_S

    def submit(self, task: Callable[[], Returned]) -> Future[Returned]:
        future: Future[Returned] = Future()
        self._tasks.put((task, future))
        self._wake()
        return future

    def call(self, task: Callable[[], Returned], *, patient: bool = True) -> Returned:
        """Wait for a task. If the thread is stuck, raise, and leave the task for when it is free.

        Never call this inside a transaction, since the task may need the store.
        """
        if threading.current_thread() is self._thread:
            return task()
        future = self.submit(task)
        while not (self.is_stalled or wait([future], STEP_WITHIN_S).done) and patient:
            pass
        if not future.done():
            raise UnresponsiveError("Recognition is stuck. Try again in a minute.")
        return future.result()

    def look(self, passed_s: float) -> None:
        """For a watchdog to call. Raises once a stall has lasted too long.

        It counts looks and reads no clock, so no time counts in which the watchdog could not run
        either: a suspend, a stopped process, or a refit that holds the interpreter.
        """
        self._silent_s += passed_s
        if self._silent_s >= GIVE_UP_AFTER_S:
            raise UnresponsiveError(f"Recognition has been stuck for {GIVE_UP_AFTER_S:.0f} s.")

    def _work(self) -> None:
        while True:
            if self.step and self._tasks.empty():
                self.step()
            else:
                self._run(*self._tasks.get())
            self._silent_s = 0.0

    @staticmethod
    def _run(task: Callable[[], object], future: Future[Any]) -> None:
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)
