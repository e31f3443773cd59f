"""Where sensors' threads leave events, and which the pipeline gets next: fair queuing by time."""

import math
import threading
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from kinfolk.sensing.events import Frame, SensorEvent, Sound
from kinfolk.words import Modality

MAX_FRAMES = 18
"""A bunch and half a second: lips stay in view while a voice is embedded, with little lag."""
MAX_SOUNDS = 200
"""Over ten seconds, because a gap in speech costs more than a late name."""
_MAX_OTHERS = 100
_LIMITS: dict[type, int] = {Frame: MAX_FRAMES, Sound: MAX_SOUNDS}
_CREDIT_S = 0.2
"""The most time that a quiet room saves up. Raising it lets a sudden crowd delay the others."""
_HICCUP_S = 1.0
"""Losses within this of the first are one hold-up, which any machine has now and then."""
_AGAIN_WITHIN_S = 30.0
CAUGHT_UP_AFTER_S = 8.0
"""With nothing lost. Lowering it makes a slight overload flicker between behind and working."""


@dataclass
class _Queue:
    events: deque[SensorEvent] = field(default_factory=deque)
    counts: Counter[type] = field(default_factory=Counter)
    spent_s: float = 0.0
    lost_s: dict[type, tuple[float, float]] = field(default_factory=dict)
    """When the last two hold-ups that lost events of a kind began."""

    def is_behind(self, kind: type, at_s: float) -> bool:
        earlier_s, last_s = self.lost_s.get(kind, (-math.inf, -math.inf))
        return at_s - last_s < CAUGHT_UP_AFTER_S and last_s - earlier_s < _AGAIN_WITHIN_S

    def add(self, event: SensorEvent) -> None:
        kind = type(event)
        if self.counts[kind] < _LIMITS.get(kind, _MAX_OTHERS):
            self.counts[kind] += 1
            self.events.append(event)
            return
        _, last_s = self.lost_s.get(kind, (-math.inf, -math.inf))
        if event.at_s - last_s >= _HICCUP_S:
            self.lost_s[kind] = last_s, event.at_s
        oldest = next(i for i, old in enumerate(self.events) if type(old) is kind)
        if kind is Frame and self.is_behind(kind, event.at_s):
            # The newest frame takes the oldest one's turn, or sound could keep every frame waiting.
            self.events = deque(old for old in self.events if type(old) is not Frame)
            self.events.insert(oldest, event)
            self.counts[kind] = 1
        else:
            del self.events[oldest]
            self.events.append(event)


class Inbox:
    """A bounded queue for each room. The room that has had the least time goes first."""

    def __init__(self) -> None:
        self._arrival = threading.Condition()
        self._queues: defaultdict[str, _Queue] = defaultdict(_Queue)
        self._waiting: deque[str] = deque()
        self._served_s = 0.0
        self._woken = False

    def put(self, room: str, event: SensorEvent) -> None:
        with self._arrival:
            queue = self._queues[room]
            if not queue.events:
                self._waiting.append(room)
                queue.spent_s = max(queue.spent_s, self._served_s - _CREDIT_S)
            queue.add(event)
            self._arrival.notify()

    def get(self, timeout_s: float) -> tuple[str, SensorEvent] | None:
        with self._arrival:
            self._arrival.wait_for(lambda: self._waiting or self._woken, timeout_s)
            woken, self._woken = self._woken, False
            if woken or not self._waiting:
                return None
            room = min(self._waiting, key=lambda room: self._queues[room].spent_s)
            queue = self._queues[room]
            event, self._served_s = queue.events.popleft(), max(self._served_s, queue.spent_s)
            queue.counts[type(event)] -= 1
            self._waiting.remove(room)
            if queue.events:
                self._waiting.append(room)
            return room, event

    def charge(self, room: str, spent_s: float) -> None:
        """Count what a step took."""
        with self._arrival:
            self._queues[room].spent_s += spent_s

    def wake(self) -> None:
        """Have `get` return nothing, at once, because there is more urgent work."""
        with self._arrival:
            self._woken = True
            self._arrival.notify()

    def clear(self, room: str) -> None:
        with self._arrival:
            if self._queues.pop(room, _Queue()).events:
                self._waiting.remove(room)

    def has_backlog(self, room: str) -> bool:
        with self._arrival:
            return room in self._waiting

    def is_behind(self, room: str, modality: Modality, now_s: float) -> bool:
        """Whether a sensor's events keep being dropped."""
        queue = self._queues.get(room)
        return bool(queue and queue.is_behind(Frame if modality is Modality.FACE else Sound, now_s))
