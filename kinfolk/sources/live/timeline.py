"""Puts a stream's own timestamps on Kinfolk's clock."""

from collections import deque

WINDOW_S = 2.0
"""A delay that lasts this long is the stream's new lag. A shorter one was a burst."""
SLEW = 0.005
"""Seconds a second by which stamps may follow a slow clock: fifty times a poor crystal's error."""
JUMP_S = 0.1
"""A lasting delay above this is lost time, not drift, and is taken up at once."""


class Timeline:
    """Arrival is late by a varying amount and never early, so the least delay is the true one."""

    def __init__(self) -> None:
        self.offset_s: float | None = None
        self._least: deque[tuple[float, float]] = deque()
        self._stream_s = self._arrived_s = self._stamp_s = float("-inf")

    def stamp(self, stream_s: float, arrived_s: float, ahead_s: float = 0.0) -> float:
        """Return when it happened: never after it arrived, nor before the last stamp.

        `ahead_s` is a lag that is known from elsewhere.
        """
        if stream_s < self._stream_s - JUMP_S:
            self._least.clear()
        least_s = self._least_delay_s(arrived_s - stream_s, arrived_s)
        if self.offset_s is None or least_s > self.offset_s + JUMP_S:
            self.offset_s = least_s
        else:
            self.offset_s = min(least_s, self.offset_s + SLEW * (arrived_s - self._arrived_s))
        self._stream_s, self._arrived_s = stream_s, arrived_s
        self._stamp_s = max(self._stamp_s, stream_s + self.offset_s - ahead_s)
        return self._stamp_s

    def _least_delay_s(self, delay_s: float, arrived_s: float) -> float:
        while self._least and self._least[-1][1] >= delay_s:
            self._least.pop()
        self._least.append((arrived_s, delay_s))
        while self._least[0][0] < arrived_s - WINDOW_S:
            self._least.popleft()
        return self._least[0][1]
