"""Self-training: what a voice that is sure against its enrolled samples teaches itself."""

from kinfolk.arbiter.learning.policy import Reason
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.values import Capture, Lesson, Verdict
from kinfolk.words import Modality


def teach_itself(
    voice: Verdict, capture: Capture | None, room: str, galleries: Galleries
) -> tuple[Lesson, ...] | Reason:
    """`voice` is the verdict on the voice alone, and `capture` is None if the sound is flawed.

    Only for a command, or a face that is seen to say it: a room also hears home videos and calls.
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
