"""Lists this machine's cameras and microphones, and tries those that the rooms name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import numpy as np

from kinfolk import clock
from kinfolk.app.doctor.findings import Finding, Result
from kinfolk.daemon.status.meter import DARK_LEVEL, DEAD_DB
from kinfolk.errors import KinfolkError
from kinfolk.installation import in_container
from kinfolk.sensing.events import Frame, SensorChange, SensorEvent, SensorState, Sound
from kinfolk.settings import Room
from kinfolk.sources.live import v4l2
from kinfolk.sources.live.child import list_microphones
from kinfolk.sources.live.connection import OPEN_S
from kinfolk.sources.live.inbox import Inbox
from kinfolk.sources.live.sensors import Sensors
from kinfolk.words import Modality

TRY_S = 2.0
"""Long enough for a webcam to find its exposure."""
_NO_MICROPHONE = "A container has none of its own. Use a camera's sound or a voice satellite."


def list_devices() -> Iterator[Finding]:
    try:
        cameras = [
            f"{v4l2.lasting_path(camera)}  {camera.name}{' (infrared)' * camera.infrared}"
            for camera in v4l2.list_cameras()
        ]
        yield _listed("cameras", cameras)
    except KinfolkError as error:
        yield Finding("cameras", Result.NOTE, str(error))
    if in_container():
        yield Finding("microphones", Result.NOTE, _NO_MICROPHONE)
        return
    try:
        yield _listed("microphones", [f"{index}  {name}" for index, name in list_microphones()])
    except KinfolkError as error:
        yield Finding("microphones", Result.NOTE, str(error))


def _listed(check: str, lines: list[str]) -> Finding:
    return Finding(
        check, Result.OK if lines else Result.NOTE, "\n".join(lines) or "None is free to use."
    )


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

    def judge(self, rotate: int) -> tuple[Result, str]:
        if not self.works:
            return Result.NOTE if self.state is SensorState.LENT else Result.FAILED, self.detail
        if self.frame:
            grey = self.frame.pixels.grey()
            width, height = grey.shape if rotate % 180 else grey.shape[::-1]
            seen = f"{width}×{height}, {self.frames_per_s or 0:.0f} frames a second."
            if grey.mean() < DARK_LEVEL:
                return Result.NOTE, f"{seen} It is dark: open its shutter, or put a light on."
            return Result.OK, seen
        peak_db = 20 * np.log10(max(self.peak, 1e-9))
        if peak_db < DEAD_DB:
            return Result.NOTE, "It gives pure silence. Check that it is not muted."
        return Result.OK, f"Its loudest sound was {peak_db:.0f} dB."


def try_sensors(rooms: Sequence[Room]) -> dict[tuple[str, Modality], Trial]:
    """Open every room's sensors at once, just as the daemon would."""
    inbox = Inbox()
    trials: dict[tuple[str, Modality], Trial] = defaultdict(Trial)
    deadline_s = clock.now_s() + OPEN_S + 3 * TRY_S
    with ExitStack() as opened:
        for room in rooms:
            opened.enter_context(closing(Sensors(room, inbox)))
        while clock.now_s() < deadline_s:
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
