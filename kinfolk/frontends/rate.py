"""The limit on how fast one caller may send requests."""

from collections.abc import Hashable

from kinfolk.errors import RefusedError

_MAX_CALLERS = 1000


class RateLimit:
    """A token bucket for each caller."""

    def __init__(self, per_s: float, burst: int) -> None:
        self._per_s = per_s
        self._burst = burst
        self._buckets: dict[Hashable, tuple[float, float]] = {}

    def admit(self, caller: Hashable, now_s: float) -> None:
        tokens, then_s = self._buckets.pop(caller, (self._burst, now_s))
        tokens = min(self._burst, tokens + (now_s - then_s) * self._per_s)
        self._buckets[caller] = (tokens - 1 if tokens >= 1 else tokens, now_s)
        if len(self._buckets) > _MAX_CALLERS:
            del self._buckets[next(iter(self._buckets))]
        if tokens < 1:
            raise RefusedError(f"Too many requests: the limit is {self._per_s:g} a second.")
