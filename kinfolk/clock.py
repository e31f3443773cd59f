"""The clock that live events are stamped with."""

import time


def now_s() -> float:
    """Seconds on a clock that never jumps, and that keeps counting through a suspend."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)
