"""Self-training: what a voice command teaches when no face is there to vouch for it."""

from kinfolk.arbiter.learning.policy import Reason
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.values import Capture, Lesson, Verdict
from kinfolk.words import Modality


def teach_by_command(
    voice: Verdict, capture: Capture | None, room: str, galleries: Galleries
) -> tuple[Lesson, ...] | Reason:
    """`voice` is the verdict on the voice alone, and `capture` is None if the sound is flawed.

    Only commands teach so. An open microphone also hears home videos and telephone calls.
    """
    if not voice.sure:
        return Reason.NEITHER_SURE
    if capture is None:
        return Reason.FLAWED
    # Learned samples raise the confidence of what is like them, so they are left out of it.
    teacher = galleries.enrolled.judge(capture)
    if not (teacher.sure and teacher.person_id and teacher.person_id == voice.person_id):
        return Reason.NEITHER_SURE
    confidences = teacher.confidence, voice.confidence
    return (Lesson(teacher.person_id, capture, room, *confidences, Modality.VOICE),)
