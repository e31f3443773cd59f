"""Whether the sensors may be open: the pause, which outlasts a restart, and loans."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kinfolk.clock import now_s
from kinfolk.daemon.news import Listeners, News, Topic
from kinfolk.errors import BadInputError, StoreError
from kinfolk.store.store import Store

MAX_PAUSE_S = 366 * 86_400
_KEY = "pause"


class Switch:
    def __init__(self, store: Store, news: Listeners) -> None:
        self.apply: Callable[[], None] = lambda: None
        """Opens and closes the devices to match. The live driver sets it."""
        self._store = store
        self._news = news
        self._lock = threading.Lock()
        self._loans: Counter[str | None] = Counter()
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
        return now_s() < self._until_s or self._loans[None] > 0

    @property
    def paused_until(self) -> float | None:
        left_s = self._until_s - now_s()
        return time.time() + left_s if 0 < left_s < math.inf else None

    def is_lent(self, room: str) -> bool:
        return self._loans[room] > 0

    def pause(self, seconds: float) -> None:
        """Close the sensors for a time, or with 0 until `resume`."""
        if not 0 <= seconds <= MAX_PAUSE_S:
            raise BadInputError("A pause lasts from 0 seconds, meaning until resumed, to a year.")
        # The devices close first, so that a full disk cannot keep a camera on.
        with self._flipping():
            self._until_s = now_s() + (seconds or math.inf)
        until = time.time() + seconds if seconds else None
        try:
            self._store.remember(_KEY, {"until": until, "seconds": seconds})
        except StoreError as error:
            raise StoreError(
                f"Paused, but the pause will not survive a restart. {error}"
            ) from error

    def resume(self) -> None:
        with self._flipping():
            self._store.remember(_KEY, None)
            self._until_s = -math.inf

    @contextmanager
    def lend(self, room: str | None) -> Iterator[None]:
        """Close one room's sensors, or with no room pause them all, for the length of a block."""
        try:
            with self._flipping():
                self._loans[room] += 1
            yield
        finally:
            with self._flipping():
                self._loans[room] -= 1

    @contextmanager
    def _flipping(self) -> Iterator[None]:
        with self._lock:
            yield
        self.apply()
        self._news.tell(News(Topic.CHANGED))
