"""What a guided sitting shows from moment to moment."""

from dataclasses import dataclass
from enum import StrEnum

from kinfolk.enrollment.poses import Pose


class Stage(StrEnum):
    STARTING = "starting"
    SPEECH = "speech"
    POSES = "poses"
    CHECK = "check"
    DONE = "done"


@dataclass(frozen=True)
class Progress:
    step: Stage
    instruction: str
    sentence: str
    """To read aloud. Empty outside the speech step."""
    advice: tuple[str, ...]
    """What to fix."""
    missing: tuple[str, ...]
    """The sensors that the sitting goes on without, and why."""
    poses: dict[Pose, bool]
    """Those asked for, and whether each has been made."""
    speech_s: float
    wanted_speech_s: float
    level: float | None
    """From 0 to 1, or None with no microphone."""
    preview: list[str]
    """For a terminal."""
    jpeg: str | None = None
    """For the page, in place of `preview`."""
