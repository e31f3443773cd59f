"""Keeps an error in one of a room's senses from the other, and shows one that keeps coming."""

from functools import partial

from kinfolk.clock import now_s
from kinfolk.daemon.attempts import Attempts
from kinfolk.daemon.health import SEE_LOG, ErrorRun
from kinfolk.daemon.room import LiveRoom
from kinfolk.sensing.events import Event, Frame, SensorChange, SensorState, Sound
from kinfolk.words import Modality

FAILING_WITHIN_S = 300.0
"""Errors further apart than this are strays. Raising it makes a fault slower to end."""
_DETAIL = f"It delivers, but recognition keeps failing. {SEE_LOG}"


class RoomSupervisor:
    """Used under the driver's lock."""

    def __init__(self, live: LiveRoom, attempt: Attempts) -> None:
        self.live = live
        self._attempt = attempt
        self._what = f"Recognition in {live.room.name}"
        self._errors = {modality: ErrorRun(FAILING_WITHIN_S) for modality in Modality}

    def step(self, event: Event) -> None:
        live = self.live
        failed = not self._attempt(self._what, partial(live.step, event))
        for modality in _senses_of(event):
            if failed:
                self._errors[modality].note(now_s())
                self._attempt(self._what, partial(live.reset, modality))
            if sensor := live.sensors.get(modality):
                self._show(modality, sensor.state, isinstance(event, Frame | Sound))

    def _show(self, modality: Modality, state: SensorState, delivered: bool) -> None:
        """Any other state, such as unavailable, says more than that the sensor was failing."""
        failing = self._errors[modality].is_fault(now_s())
        change = partial(self.live.set_state, modality)
        if failing and state is SensorState.WORKING:
            self._attempt(self._what, partial(change, SensorState.FAILING, _DETAIL))
        elif delivered and not failing and state is SensorState.FAILING:
            self._attempt(self._what, partial(change, SensorState.WORKING))


def _senses_of(event: Event) -> tuple[Modality, ...]:
    match event:
        case Frame():
            return (Modality.FACE,)
        case Sound():
            return (Modality.VOICE,)
        case SensorChange():
            return (event.modality,)
    return tuple(Modality)
