"""What is wrong in the running daemon, and when errors amount to a fault."""

from collections import deque
from dataclasses import dataclass
from enum import StrEnum

from kinfolk.clock import now_s

ERRORS_FOR_A_FAULT = 3
"""Fewer are strays. Raising it delays the alarm, by a sentence each if only speech fails."""
CALM_S = 3.0
"""The least time without an error that ends a fault."""
CALM_SPANS = 3
"""Errors that came slowly need a longer calm: this many times the time that they took."""
RECURRING_WITHIN_S = 3600.0
"""For work that is seldom done, such as learning. Errors further apart than this are strays."""
SEE_LOG = "The daemon's log says why."


class Component(StrEnum):
    BROKER = "broker"
    RECOGNISER = "recogniser"
    PROXY = "proxy"
    SATELLITE = "satellite"
    OCCUPANCY = "occupancy"
    LEARNING = "learning"
    STORE = "store"
    PIPELINE = "pipeline"
    SETTINGS = "settings"
    PAGE = "page"


@dataclass(frozen=True)
class Fault:
    """Something that is wrong beyond the sensors."""

    component: Component
    room: str | None
    text: str
    """For the page, so it names no command."""
    cure: str = ""
    """For the terminal and the log."""


class ErrorRun:
    """Tells a stray error from work that keeps failing.

    Most steps of a broken sense succeed, because they hold no face or no end of speech. So a
    fault ends when its errors have stopped coming, or when whoever has better proof clears it.
    """

    def __init__(self, within_s: float) -> None:
        self._within_s = within_s
        self._at_s: deque[float] = deque(maxlen=ERRORS_FOR_A_FAULT)
        self._until_s: float | None = None

    def note(self, at_s: float) -> None:
        if self._until_s is not None and not self.is_fault(at_s):
            self.clear()
        self._at_s.append(at_s)
        span_s = at_s - self._at_s[0]
        if len(self._at_s) == ERRORS_FOR_A_FAULT and span_s <= self._within_s:
            self._until_s = at_s + max(CALM_S, CALM_SPANS * span_s)

    def clear(self) -> None:
        self._at_s.clear()
        self._until_s = None

    def is_fault(self, at_s: float) -> bool:
        until_s = self._until_s
        return until_s is not None and at_s < until_s


class Health:
    """Any thread may report, and any may ask."""

    def __init__(self) -> None:
        self._reported: dict[tuple[Component, str | None], Fault | None] = {}
        self._runs: dict[tuple[Component, str | None], tuple[Fault, ErrorRun]] = {}

    def report(self, fault: Fault) -> None:
        """Tell of a fault that lasts until it is cleared."""
        self._reported[fault.component, fault.room] = fault

    def note_error(self, fault: Fault) -> None:
        """Tell of one error, which becomes this fault only if it keeps coming."""
        first = fault, ErrorRun(RECURRING_WITHIN_S)
        self._runs.setdefault((fault.component, fault.room), first)[1].note(now_s())

    def clear(self, component: Component, room: str | None = None) -> None:
        self._reported[component, room] = None
        self._runs.pop((component, room), None)

    def forget(self, *components: Component) -> None:
        """Have them count as never tried, in every room."""
        self._reported = {k: v for k, v in list(self._reported.items()) if k[0] not in components}
        self._runs = {k: v for k, v in list(self._runs.items()) if k[0] not in components}

    def was_tried(self, component: Component) -> bool:
        return (component, None) in self._reported

    def faults(self) -> list[Fault]:
        recurring = [fault for fault, run in list(self._runs.values()) if run.is_fault(now_s())]
        return [*filter(None, list(self._reported.values())), *recurring]
