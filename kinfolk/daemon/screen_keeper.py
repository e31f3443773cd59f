"""The thread that stores the rooms' found screens, so that the pipeline waits for no disk."""

import threading
from collections.abc import Callable, Iterable

from kinfolk.daemon.attempts import Attempts
from kinfolk.daemon.room import LiveRoom
from kinfolk.household.household import Household
from kinfolk.household.screens import store_memory, stored_memory
from kinfolk.sensing.screens.memory import ScreenMemory

_RETRY_S = 60


class ScreenKeeper:
    def __init__(self, household: Household, rooms: Callable[[], Iterable[LiveRoom]]) -> None:
        self._household, self._rooms = household, rooms
        self._noticed: dict[str, ScreenMemory] = {}
        self._due = threading.Event()

    def notice(self, room: LiveRoom) -> None:
        """For the pipeline's thread, after a step."""
        memory = _memory(room)
        if self._noticed.get(room.room.name) is not memory:
            self._noticed[room.room.name] = memory
            self.wake()

    def wake(self) -> None:
        self._due.set()

    def run(self, stopped: threading.Event) -> None:
        attempt, stored = Attempts(), True
        while True:
            self._due.wait(None if stored else _RETRY_S)
            self._due.clear()
            if stopped.is_set():
                return
            stored = attempt("Storing screens", self.store)

    def store(self) -> None:
        memories = [(live.room, _memory(live)) for live in self._rooms()]
        if all(memory == stored_memory(self._household, room) for room, memory in memories):
            return
        # Read again in the transaction, so that an older memory never overwrites a newer one.
        with self._household.store.database.transaction():
            for live in self._rooms():
                store_memory(self._household, live.room, _memory(live))


def _memory(room: LiveRoom) -> ScreenMemory:
    return room.pipeline.perception.screens.memory
