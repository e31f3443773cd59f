"""Lists this machine's cameras and microphones, and tries those that the rooms name."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing

from kinfolk.app.doctor.findings import Finding, Result
from kinfolk.daemon.trial import Trial, run_trials
from kinfolk.errors import KinfolkError
from kinfolk.installation import in_container
from kinfolk.sensing.events import SensorState
from kinfolk.settings import Room
from kinfolk.sources.live import v4l2
from kinfolk.sources.live.child import list_microphones
from kinfolk.sources.live.inbox import Inbox
from kinfolk.sources.live.sensors import Sensors
from kinfolk.words import Modality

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


def judge(trial: Trial, rotate: int) -> tuple[Result, str]:
    if not trial.works:
        return Result.NOTE if trial.state is SensorState.LENT else Result.FAILED, trial.detail
    flaw = trial.flaw
    if trial.frame:
        shape = trial.frame.pixels.grey().shape
        width, height = shape if rotate % 180 else shape[::-1]
        seen = f"{width}×{height}, {trial.frames_per_s or 0:.0f} frames a second."
        return (Result.NOTE, f"{seen} {flaw}") if flaw else (Result.OK, seen)
    if flaw:
        return Result.NOTE, flaw
    return Result.OK, f"Its loudest sound was {trial.peak_db:.0f} dB."


def try_sensors(rooms: Sequence[Room]) -> dict[tuple[str, Modality], Trial]:
    """Open every room's sensors at once, just as the daemon would."""
    inbox = Inbox()
    with ExitStack() as opened:
        for room in rooms:
            opened.enter_context(closing(Sensors(room, inbox)))
        return run_trials(inbox)
