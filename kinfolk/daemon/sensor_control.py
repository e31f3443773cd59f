"""The one opener of sensors. It obeys the pause, which outlasts a restart, and loans."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kinfolk.clock import now_s
from kinfolk.daemon.pause_lock import is_pause_held
from kinfolk.daemon.pause_watch import PauseWatch
from kinfolk.errors import BadInputError, RefusedError, StoreError
from kinfolk.settings import Room
from kinfolk.store.store import Store

if TYPE_CHECKING:
    from kinfolk.sources.live.inbox import Inbox
    from kinfolk.sources.live.sensors import Sensors

log = logging.getLogger(__name__)

MAX_PAUSE_S = 366 * 86_400
_KEY = "pause"
_TRIAL = ""
"""Stands for a trial among the names of rooms, none of which is empty."""


class SensorControl:
    """For any thread: a pause must close the devices even while the pipeline is stuck."""

    def __init__(self, store: Store) -> None:
        self.apply: Callable[[], None] = lambda: None
        """Called after each change, for the runner to follow it."""
        self.pauses = 0
        """How many have begun."""
        self._store = store
        self._lock = threading.Lock()
        self._loans: Counter[str | None] = Counter()
        self._open: dict[str, Sensors] = {}
        self._watches: dict[str, PauseWatch] = {}
        self._pause_lock: Path | None = None
        self._is_held = self._was_paused = self._is_shut = False
        # Only the calendar survives a restart. From here on, a clock that cannot jump counts.
        match store.recall(_KEY):
            case {"until": None}:
                self._until_s = math.inf
            case {"until": until, "seconds": seconds}:
                self._until_s = now_s() + min(until - time.time(), seconds)
            case _:
                self._until_s = -math.inf

    @property
    def paused(self) -> bool:
        return now_s() < self._until_s or self.paused_for_command

    @property
    def paused_for_command(self) -> bool:
        """Such a pause ends with its command, and not by `resume`."""
        return self._is_held or self._loans[None] > 0

    @property
    def paused_until(self) -> float | None:
        left_s = self._until_s - now_s()
        return time.time() + left_s if 0 < left_s < math.inf else None

    @property
    def has_sitting(self) -> bool:
        """Whether an enrollment has sensors open, as one that began in a pause does."""
        return any(watch.holds_sensors for watch in list(self._watches.values()))

    def wants(self, room: str) -> bool:
        """Whether the daemon should have a room's sensors open."""
        return not (self.paused or self._is_shut or self._loans[room])

    def is_open(self, room: str) -> bool:
        return room in self._open

    def open(self, room: Room, inbox: "Inbox") -> "Sensors | None":
        """Open a room's sensors for the daemon, for as long as they are wanted."""
        with self._lock:
            if self.wants(room.name):
                self._open[room.name] = _sensors(room, inbox)
            return self._open.get(room.name)

    @contextmanager
    def borrow(self, room: Room, inbox: "Inbox", watch: PauseWatch) -> Iterator[None]:
        """Open a room's sensors for an enrollment, which may begin in a pause."""
        self.poll()  # A command may have begun while the models loaded.
        with watch.holding(lambda: closing(_sensors(room, inbox))):
            yield

    @contextmanager
    def trying(
        self, room: Room, inbox: "Inbox", sharers: Sequence[Room]
    ) -> Iterator[Callable[[], None]]:
        """Open sensors for a trial, and meanwhile close those of the rooms that share them.

        Gives a function that raises once there is a pause.
        """

        def stop_if_paused() -> None:
            self.poll()
            if self.paused or watch.interrupted:
                raise RefusedError("Kinfolk is paused, so it opens no sensor. Resume it first.")

        with ExitStack() as held:
            watch = held.enter_context(self._watching(_TRIAL, "Another sensor is being tried."))
            stop_if_paused()
            for sharer in sharers:
                held.enter_context(self.enrolling(sharer))
                held.enter_context(self.lend(sharer.name))
            held.enter_context(self.borrow(room, inbox, watch))
            yield stop_if_paused

    def shut(self) -> None:
        with self._flipping():
            self._is_shut = True

    def pause(self, seconds: float) -> None:
        """Close the sensors for a time, or with 0 until `resume`."""
        if not 0 <= seconds <= MAX_PAUSE_S:
            raise BadInputError("A pause lasts from 0 seconds, meaning until resumed, to a year.")
        # The devices close first, so that a full disk cannot keep a camera on.
        with self._flipping(pausing=True):
            self._until_s = now_s() + (seconds or math.inf)
        until = time.time() + seconds if seconds else None
        try:
            self._store.remember(_KEY, {"until": until, "seconds": seconds})
        except StoreError as error:
            raise StoreError(
                f"Paused, but the pause will not survive a restart. {error}"
            ) from error

    def resume(self) -> None:
        self._store.remember(_KEY, None)  # Outside the lock: a pause must not wait for the disk.
        with self._flipping():
            self._until_s = -math.inf

    @contextmanager
    def lend(self, room: str | None) -> Iterator[None]:
        """Close one room's sensors, or with no room pause them all, for the length of a block."""
        try:
            with self._flipping(pausing=room is None):
                self._loans[room] += 1
            yield
        finally:
            with self._flipping():
                self._loans[room] -= 1

    def obey(self, pause_lock: Path) -> None:
        """Be paused for as long as a command holds this lock."""
        self._pause_lock, self._is_held = pause_lock, is_pause_held(pause_lock)

    def poll(self) -> None:
        """Notice a pause that no call began or ended. Whoever has sensors open calls this."""
        if self._pause_lock and (held := is_pause_held(self._pause_lock)) != self._is_held:
            with self._flipping(pausing=held):
                self._is_held = held
        elif self.paused != self._was_paused:
            with self._flipping():
                pass

    def enrolling(self, room: Room) -> AbstractContextManager[PauseWatch]:
        """Have the next pause interrupt the block. One that is already in force does not."""
        return self._watching(room.name, f"Somebody is being enrolled in {room.name}.")

    @contextmanager
    def _watching(self, key: str, busy: str) -> Iterator[PauseWatch]:
        if self._watches.setdefault(key, watch := PauseWatch()) is not watch:
            raise RefusedError(f"{busy} Wait until that is done.")
        try:
            yield watch
        finally:
            del self._watches[key]

    def end_enrollment(self, room: Room) -> None:
        """Have it end now and keep what it has."""
        if watch := self._watches.get(room.name):
            watch.asked_to_end = True

    def abandon_enrollment(self, room: str) -> None:
        """Have it close the sensors that the room had, and store nothing."""
        if watch := self._watches.get(room):
            watch.interrupt(f"the settings of {room} were changed")

    @contextmanager
    def _flipping(self, pausing: bool = False) -> Iterator[None]:
        """Returns once the devices are released, which waits for no store and no pipeline."""
        with self._lock:
            yield
            for room in [room for room in self._open if not self.wants(room)]:
                self._open[room].close()
                del self._open[room]
            if self._was_paused != (paused := self.paused):
                self._was_paused, self.pauses = paused, self.pauses + paused
                log.info("Paused: the sensors are closed." if paused else "Resumed.")
        for watch in list(self._watches.values()) if pausing else ():
            watch.interrupt()
        self.apply()
        if pausing:
            # A commit under way ends before this returns, and any later one finds the pause.
            with suppress(StoreError), self._store.database.transaction():
                pass


def _sensors(room: Room, inbox: "Inbox") -> "Sensors":
    from kinfolk.sources.live.sensors import Sensors  # Slow to import, and most commands do not.

    return Sensors(room, inbox)
