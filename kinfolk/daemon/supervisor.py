"""Keeps an error in one of a room's senses from the other, and shows one that keeps coming."""

import math
from functools import partial

from kinfolk.daemon.attempts import Attempts
from kinfolk.daemon.health import SEE_LOG, ErrorRun
from kinfolk.daemon.probes import probe
from kinfolk.daemon.room import LiveRoom
from kinfolk.embeddings.interface import Networks
from kinfolk.sensing.events import Frame, SensorChange, SensorEvent, SensorState, Sound
from kinfolk.words import Modality

FAILING_WITHIN_S = 10.0
"""Errors further apart than this are strays. Three times it must be less than the watchdog's
time, or strays restart the daemon."""
SENTENCES_WITHIN_S = 300.0
"""The same for errors that cost a sentence each, which come only as often as people speak."""
PROBE_EVERY_S = 1.0
_DETAIL = f"It delivers, but recognition keeps failing. {SEE_LOG}"


class RoomSupervisor:
    """For the pipeline's thread."""

    def __init__(self, live: LiveRoom, networks: Networks, attempt: Attempts) -> None:
        self._live = live
        self._networks = networks
        self._attempt = partial(attempt, f"Recognition in {live.room.name}")
        self._errors = {modality: ErrorRun(FAILING_WITHIN_S) for modality in Modality}
        self._lost_sentences = ErrorRun(SENTENCES_WITHIN_S)
        self._probe_due_s: dict[Modality, float] = {}

    def step(self, event: SensorEvent) -> None:
        live, now_s = self._live, event.at_s
        in_speech, last_speech = live.hears_speech, live.last_speech
        failed = not self._attempt(partial(live.step, event))
        if not failed and live.last_speech is not last_speech:
            self._lost_sentences.clear()
        delivered = isinstance(event, Frame | Sound)
        for modality in _senses_of(event):
            if failed:
                self._note_error(modality, now_s)
                if in_speech and modality is Modality.VOICE:
                    self._lost_sentences.note(now_s)
                self._attempt(partial(live.reset, modality))
            elif delivered:
                self._probe_if_due(modality, now_s)
            if sensor := live.sensors.get(modality):
                self._show(modality, sensor.state, delivered, now_s)

    def show(self, state: SensorState, at_s: float) -> None:
        """Give all the room's sensors a state that does not come from them."""
        for modality, sensor in self._live.sensors.items():
            if sensor.state is not state:
                self._change(SensorChange(at_s, modality, state))

    def _change(self, change: SensorChange) -> None:
        self._attempt(partial(self._live.step, change))

    def _note_error(self, modality: Modality, now_s: float) -> None:
        self._errors[modality].note(now_s)
        self._probe_due_s[modality] = now_s + PROBE_EVERY_S

    def _probe_if_due(self, modality: Modality, now_s: float) -> None:
        """An empty room gives a dead network nothing to fail on, so it is tried until it works."""
        if now_s >= self._probe_due_s.get(modality, math.inf):
            del self._probe_due_s[modality]
            if not self._attempt(partial(probe, self._networks, modality)):
                self._note_error(modality, now_s)

    def _show(self, modality: Modality, state: SensorState, delivered: bool, now_s: float) -> None:
        """Any other state, such as unavailable, says more than that the sensor was failing."""
        failing = self._errors[modality].is_fault(now_s) or (
            modality is Modality.VOICE and self._lost_sentences.is_fault(now_s)
        )
        if failing and state is SensorState.WORKING:
            self._change(SensorChange(now_s, modality, SensorState.FAILING, _DETAIL))
        elif delivered and not failing and state is SensorState.FAILING:
            self._change(SensorChange(now_s, modality, SensorState.WORKING))


def _senses_of(event: SensorEvent) -> tuple[Modality, ...]:
    match event:
        case Frame():
            return (Modality.FACE,)
        case Sound():
            return (Modality.VOICE,)
        case SensorChange():
            return (event.modality,)
    return tuple(Modality)
