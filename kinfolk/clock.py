"""The clock that live events are stamped with."""

import time


def now_s() -> float:
    """Seconds on a clock that never jumps, and that keeps counting through a suspend."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def calendar_time(at_s: float) -> float:
    """Return a time of that clock as seconds since 1970."""
    return round(time.time() - now_s() + at_s, 2)
