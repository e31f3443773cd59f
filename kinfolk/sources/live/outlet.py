"""One sensor's way into the inbox, which tells of each change of state once."""

import logging
from collections import deque
from collections.abc import Callable

from kinfolk import clock
from kinfolk.sensing.events import Frame, SensorChange, SensorState, Sound
from kinfolk.sources.live.addresses import describe
from kinfolk.sources.live.children.pace import Attention
from kinfolk.sources.live.inbox import Inbox
from kinfolk.words import Modality

_FLAPS, _FLAPS_WITHIN_S = 20, 600
"""A sensor that changes this often would fill the log."""

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # Outside the daemon, a command says this in its own way.


class Outlet:
    def __init__(self, room: str, modality: Modality, source: str, inbox: Inbox) -> None:
        self._room, self._modality, self._inbox = room, modality, inbox
        self._name = f"The {modality.sensor} {describe(source)!r} in {room}"
        self.attention = Attention.WATCH
        self._source: Callable[[Attention], None] | None = None
        self.expect_sound: Callable[[float], None] | None = None
        """Tells the source until when it may gather sound."""
        self.state: SensorState | None = None
        self._detail = ""
        self._logged: SensorState | None = None
        self._changed_s: deque[float] = deque(maxlen=_FLAPS)
        self._flapping = False
        self.report(SensorState.STARTING)

    def attend(self, attention: Attention) -> None:
        self.attention = attention
        if source := self._source:
            source(attention)

    def pass_attention_to(self, source: Callable[[Attention], None] | None) -> None:
        self._source = source
        self.attend(self.attention)

    def put(self, event: Frame | Sound) -> None:
        self.report(SensorState.WORKING, at_s=event.at_s)
        self._inbox.put(self._room, event)

    def report(self, state: SensorState, detail: str = "", at_s: float | None = None) -> None:
        if (state, detail) == (self.state, self._detail):
            return
        self.state, self._detail = state, detail
        at_s = clock.now_s() if at_s is None else at_s
        self._inbox.put(self._room, SensorChange(at_s, self._modality, state, detail))
        if state not in (self._logged, SensorState.STARTING):
            self._logged = state
            self._log(state, detail)

    def _log(self, state: SensorState, detail: str) -> None:
        self._changed_s.append(clock.now_s())
        was_flapping = self._flapping
        full = len(self._changed_s) == _FLAPS
        self._flapping = full and self._changed_s[-1] - self._changed_s[0] < _FLAPS_WITHIN_S
        if not self._flapping:
            level = logging.WARNING if state is SensorState.UNAVAILABLE else logging.INFO
            verb = "has" if state is SensorState.ENDED else "is"
            log.log(level, "%s", f"{self._name} {verb} {state}. {detail}".rstrip())
        elif not was_flapping:
            log.warning("%s keeps coming and going. `kinfolk doctor` gives its state.", self._name)
