"""Whether the sensors may be open: the pause, which outlasts a restart, and loans."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kinfolk.clock import now_s
from kinfolk.daemon.pause_lock import is_pause_held
from kinfolk.daemon.pause_watch import PauseWatch
from kinfolk.errors import BadInputError, StoreError
from kinfolk.pipeline.events import Event, Listeners, Topic
from kinfolk.store.store import Store

MAX_PAUSE_S = 366 * 86_400
_KEY = "pause"


class SensorControl:
    def __init__(self, store: Store, news: Listeners) -> None:
        self.apply: Callable[[], None] = lambda: None
        """Opens and closes the devices to match. The live driver sets it."""
        self._store = store
        self._news = news
        self._lock = threading.Lock()
        self._loans: Counter[str | None] = Counter()
        self._watches: set[PauseWatch] = set()
        self._pause_lock: Path | None = None
        self._is_held = False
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
        return any(watch.holds_sensors for watch in list(self._watches))

    def is_lent(self, room: str) -> bool:
        return self._loans[room] > 0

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
        """Notice that the pause lock was taken or dropped. Whoever has sensors open calls this."""
        if self._pause_lock and (held := is_pause_held(self._pause_lock)) != self._is_held:
            with self._flipping(pausing=held):
                self._is_held = held

    @contextmanager
    def watch(self) -> Iterator[PauseWatch]:
        """Have the next pause interrupt the block. One that is already in force does not."""
        with self._lock:
            self._watches.add(watch := PauseWatch())
        try:
            yield watch
        finally:
            with self._lock:
                self._watches.remove(watch)

    @contextmanager
    def _flipping(self, pausing: bool = False) -> Iterator[None]:
        with self._lock:
            yield
            watches = list(self._watches) if pausing else []
        for watch in watches:
            watch.interrupt()
        self.apply()
        if pausing:
            # A commit under way ends before this returns, and any later one finds the pause.
            with suppress(StoreError), self._store.database.transaction():
                pass
        self._news.tell(Event(Topic.CHANGED))
