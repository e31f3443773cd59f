"""The daemon's threads and tasks. When one dies the process ends, so that it is restarted."""

import asyncio
import logging
import threading
from collections.abc import Coroutine, Sequence

log = logging.getLogger(__name__)

RETIRE_WITHIN_S = 2.0


class Workers:
    def __init__(self) -> None:
        self.ended = asyncio.Event()
        self.failed = False
        self._tasks: list[asyncio.Task[None]] = []
        self._loop = asyncio.get_running_loop()
        threading.excepthook = lambda death: self._fail(death.exc_value)

    def spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        self._tasks.append(task := asyncio.create_task(work))
        task.add_done_callback(self._note_end)
        return task

    async def retire(self, tasks: Sequence[asyncio.Task[None]]) -> None:
        """End some tasks, and give them a moment to close their ports and take their leave."""
        for task in tasks:
            self._tasks.remove(task)
            task.remove_done_callback(self._note_end)
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=RETIRE_WITHIN_S)

    async def until(self, event: asyncio.Event, within_s: float | None = None) -> None:
        """Wait for a worker's event, but not beyond the daemon's end."""
        waits = [asyncio.create_task(e.wait()) for e in (event, self.ended)]
        await asyncio.wait(waits, timeout=within_s, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()

    def cancel(self) -> None:
        for task in self._tasks:
            task.remove_done_callback(self._note_end)
            task.cancel()

    def _note_end(self, task: asyncio.Task[None]) -> None:
        try:
            task.result()
        except BaseException as error:  # A cancellation that is not ours is a death too.
            self._fail(error)

    def _fail(self, error: BaseException | None) -> None:
        log.critical("Kinfolk stops, because a part of it has died: %r", error, exc_info=error)
        self.failed = True
        self._loop.call_soon_threadsafe(self.ended.set)
