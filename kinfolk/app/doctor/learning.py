"""Whether a room can learn, and why not."""

from dataclasses import dataclass

from kinfolk.app.doctor.findings import Finding, Result
from kinfolk.daemon.status.advice import MIN_FRAMES_PER_S, too_few_frames


@dataclass(frozen=True)
class RoomFacts:
    room: str
    learning: bool
    enrolled: bool
    camera: bool | None
    """Whether it works, or None if the room has none."""
    microphone: bool | None
    satellite: bool
    clock_offset_s: float | None
    frames_per_s: float | None = None


def can_learn(facts: RoomFacts) -> Finding:
    if obstacle := _obstacle(facts):
        return Finding("learning", Result.NOTE, f"It cannot learn: {obstacle}", facts.room)
    if facts.camera is None:
        text = "It can learn voices, from commands that closely match enrolled samples."
        return Finding("learning", Result.OK, text, facts.room)
    if facts.microphone is None and not facts.satellite:
        detail = "It learns only faces: it has no microphone, so it hears no voice to learn."
        return Finding("learning", Result.NOTE, detail, facts.room)
    if facts.clock_offset_s is None:
        lag = (
            "The camera's lag is not known yet, so it learns slowly until members have talked "
            "in view of it."
        )
    else:
        word = "behind" if facts.clock_offset_s >= 0 else "ahead of"
        lag = f"The picture is {abs(facts.clock_offset_s):.2f} s {word} the sound."
    return Finding("learning", Result.OK, f"It can learn. {lag}", facts.room)


def _obstacle(facts: RoomFacts) -> str | None:
    if not facts.learning:
        return "learning is switched off. Set enabled = true under [learning]."
    if not facts.enrolled:
        return "nobody is enrolled. Start with: kinfolk enroll NAME"
    if facts.camera is None:
        lack = "it has no camera and no satellite, and a microphone alone teaches nothing."
        return None if facts.satellite else lack
    if not facts.camera:
        return "its camera is giving no pictures that can be used."
    if facts.microphone is False and not facts.satellite:
        return "its microphone is giving no sound that can be used."
    hears = facts.microphone or facts.satellite
    if hears and facts.frames_per_s is not None and facts.frames_per_s < MIN_FRAMES_PER_S:
        return too_few_frames(facts.frames_per_s)
    return None
