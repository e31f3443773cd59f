"""What sensors give in their first few seconds, which tells whether they work."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from kinfolk import clock
from kinfolk.daemon.status.meter import DARK_LEVEL, DEAD_DB
from kinfolk.sensing.events import Frame, SensorChange, SensorEvent, SensorState, Sound
from kinfolk.sources.live.connection import OPEN_S
from kinfolk.sources.live.inbox import Inbox
from kinfolk.words import Modality

TRY_S = 2.0
"""Long enough for a webcam to find its exposure."""


@dataclass
class Trial:
    """What one sensor gave in a few seconds."""

    state: SensorState = SensorState.STARTING
    detail: str = "It gave nothing in time. Check its power and its connection."
    times_s: list[float] = field(default_factory=list)
    frame: Frame | None = None
    peak: float = 0.0

    def take(self, event: SensorEvent) -> None:
        match event:
            case SensorChange(state=state) if state is not SensorState.STARTING:
                self.state, self.detail = state, event.detail
            case Frame():
                self.frame = event
                self.times_s.append(event.at_s)
            case Sound():
                self.peak = max(self.peak, float(np.abs(event.audio).max()))
                self.times_s.append(event.at_s)

    @property
    def is_over(self) -> bool:
        if self.state is SensorState.WORKING:
            return bool(self.times_s) and self.times_s[-1] - self.times_s[0] >= TRY_S
        return self.state is not SensorState.STARTING

    @property
    def frames_per_s(self) -> float | None:
        if not self.frame or self.times_s[-1] <= self.times_s[0]:
            return None
        return (len(self.times_s) - 1) / (self.times_s[-1] - self.times_s[0])

    @property
    def works(self) -> bool:
        return self.state in (SensorState.WORKING, SensorState.ENDED) and bool(self.times_s)

    @property
    def peak_db(self) -> float:
        return float(20 * np.log10(max(self.peak, 1e-9)))

    @property
    def flaw(self) -> str | None:
        """Why a sensor that works is of no use as it is."""
        if self.frame:
            dark = self.frame.pixels.grey().mean() < DARK_LEVEL
            return "It is dark: open its shutter, or put a light on." if dark else None
        silent = self.peak_db < DEAD_DB
        return "It gives pure silence. Check that it is not muted." if silent else None


def run_trials(
    inbox: Inbox, check: Callable[[], None] = lambda: None
) -> dict[tuple[str, Modality], Trial]:
    """Follow the sensors that feed an inbox, by room. `check` may raise to end that early."""
    trials: dict[tuple[str, Modality], Trial] = defaultdict(Trial)
    deadline_s = clock.now_s() + OPEN_S + 3 * TRY_S
    while clock.now_s() < deadline_s:
        check()
        if delivery := inbox.get(0 if _all_over(trials) else 0.2):
            name, event = delivery
            trials[name, _modality_of(event)].take(event)
        elif _all_over(trials):
            break
    return trials


def _all_over(trials: dict[tuple[str, Modality], Trial]) -> bool:
    return all(trial.is_over for trial in trials.values())


def _modality_of(event: SensorEvent) -> Modality:
    if isinstance(event, SensorChange):
        return event.modality
    return Modality.FACE if isinstance(event, Frame) else Modality.VOICE
