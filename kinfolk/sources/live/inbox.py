"""Where the sensors' threads leave events for the pipeline."""

import threading
from collections import Counter, deque

from kinfolk import clock
from kinfolk.sensing.events import Frame, SensorEvent, Sound

MAX_FRAMES = 18
"""A bunch and half a second: lips stay in view while a voice is embedded, with little lag."""
MAX_SOUNDS = 200
"""Over ten seconds, because a gap in speech costs more than a late name."""
_MAX_OTHERS = 100
_LIMITS: dict[type, int] = {Frame: MAX_FRAMES, Sound: MAX_SOUNDS}


class Inbox:
    """A bounded queue for each room. Rooms take turns, and a full one loses its oldest."""

    def __init__(self) -> None:
        self._arrival = threading.Condition()
        self._waiting: dict[str, deque[SensorEvent]] = {}
        self._counts: Counter[tuple[str, type]] = Counter()
        self._sound_due_s: dict[str, float] = {}

    def put(self, room: str, event: SensorEvent) -> None:
        kind = type(event)
        with self._arrival:
            events = self._waiting.setdefault(room, deque())
            if self._counts[room, kind] < _LIMITS.get(kind, _MAX_OTHERS):
                self._counts[room, kind] += 1
            else:
                del events[next(i for i, old in enumerate(events) if type(old) is kind)]
            events.append(event)
            if kind is not Sound or clock.now_s() >= self._sound_due_s.get(room, 0):
                self._arrival.notify()

    def let_sound_wait(self, room: str, until_s: float) -> None:
        """Until then the room's sound ends no wait, but is found when the wait ends."""
        self._sound_due_s[room] = until_s

    def get(self, timeout_s: float) -> tuple[str, SensorEvent] | None:
        with self._arrival:
            if not self._arrival.wait_for(lambda: self._waiting, timeout_s):
                return None
            room = next(iter(self._waiting))
            events = self._waiting.pop(room)
            event = events.popleft()
            self._counts[room, type(event)] -= 1
            if events:
                self._waiting[room] = events
            return room, event
