"""What a person's enrollment still lacks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from kinfolk.arbiter.recognition.likeness import speech_in
from kinfolk.enrollment.poses import Pose, poses_in
from kinfolk.enrollment.speech import WANTED_SPEECH_S
from kinfolk.values import Capture
from kinfolk.words import Modality

_LEAST_ASKED_S = 5.0


@dataclass(frozen=True)
class Needs:
    poses: tuple[Pose, ...]
    speech_s: float

    @classmethod
    def of(cls, own: Sequence[Capture], sensors: Collection[Modality]) -> "Needs":
        """Ask for what is missing. One who lacks nothing has come back for more, so ask for all."""
        shown = poses_in(own)
        missing = tuple(pose for pose in Pose if pose not in shown)
        missing_s = WANTED_SPEECH_S - speech_in(own)
        lacking = {Modality.FACE: bool(missing), Modality.VOICE: missing_s > 0}
        if not any(lacking[modality] for modality in sensors):
            return cls(tuple(Pose), WANTED_SPEECH_S)
        return cls(missing, max(missing_s, _LEAST_ASKED_S) if missing_s > 0 else 0.0)


def hint(name: str, own: Sequence[Capture]) -> str | None:
    """Say what would make the person easier to recognise."""
    faces = sum(capture.modality is Modality.FACE for capture in own)
    wanted = []
    if (more := len(Pose) - faces) > 0:
        photos = f"{more}{' more' * bool(faces)} photo{'s' * (more > 1)}"
        wanted.append(f"{photos} from different angles")
    if (more_s := round(WANTED_SPEECH_S - speech_in(own))) >= _LEAST_ASKED_S:
        wanted.append(f"about {more_s} s{' more' * bool(speech_in(own))} of speech")
    if not wanted:
        return None
    return f"To recognise {name} better, add {' and '.join(wanted)}, from files or in a sitting."
