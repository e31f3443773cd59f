"""Co-training: what a sure modality may teach the other one (guards 2 to 4)."""

from collections.abc import Mapping

from kinfolk.arbiter.learning.captures import face_capture, voice_capture
from kinfolk.arbiter.learning.pending import Pairing, PendingLessons
from kinfolk.arbiter.learning.policy import Reason, choose_pupil
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.scoring import RULED_OUT
from kinfolk.values import Encounter, Lesson, Track, Verdict
from kinfolk.words import Flaw, Modality


def teach(
    encounter: Encounter,
    faces: Mapping[Track, Verdict],
    voice: Verdict,
    sources: Mapping[Modality, str],
    galleries: Galleries,
    pending: Mapping[Modality, PendingLessons],
) -> tuple[Lesson, ...] | Reason:
    """Return the lessons of an encounter in which something is sure, or why there are none."""
    pairs = [track for track, face in faces.items() if choose_pupil(face, voice)]
    if not pairs:
        return Reason.CONTRADICTED
    track = max(pairs, key=lambda t: _affinity(faces[t], voice))
    utterance = encounter.utterance
    if choose_pupil(faces[track], voice) is Modality.FACE:
        familiar = galleries.suggests(faces[track])
        teacher, capture = voice, face_capture(track, sources[Modality.FACE], familiar)
    else:
        teacher, capture = faces[track], voice_capture(utterance, sources[Modality.VOICE])
    if capture is None or Flaw.MIXED in utterance.flaws:
        return Reason.FLAWED
    assert teacher.person_id is not None
    person_id, modality, pupil = teacher.person_id, capture.modality, galleries.judge(capture)

    calibration, earlier = galleries.calibrations[modality], pending[modality]
    talking = encounter.is_talking(track)
    # Someone enrolled by the other modality alone has nothing here to be like.
    comparable = person_id in pupil.log_odds
    if not talking and modality is Modality.FACE and comparable and pupil.nearest_id != person_id:
        return Reason.NOT_TALKING  # Listening to somebody else is nothing against a face.
    pairing = Pairing(person_id, capture.embedding, utterance.embedding, talking)
    record = earlier.note(pairing, galleries)
    if not talking:
        return Reason.NOT_TALKING

    leans = galleries.leans(modality, pupil)
    if leans and pupil.nearest_id != person_id:
        return Reason.CONTRADICTED
    if comparable and (
        pupil.nearest_id != person_id
        or pupil.log_odds[person_id] <= RULED_OUT
        or not calibration.possible.passes(pupil.confidence, pupil.similarity)
    ):
        return Reason.UNLIKE

    lesson = Lesson(
        person_id, capture, encounter.room, teacher.confidence, pupil.confidence, modality.other
    )
    if record.is_agreed:
        return (*earlier.release(lesson, galleries), lesson)
    if leans and not record.is_doubtful:
        return (lesson,)
    earlier.hold(lesson)
    return Reason.WAITING


def _affinity(face: Verdict, voice: Verdict) -> float:
    """The pupil's evidence for the teacher's person."""
    teacher, pupil = (voice, face) if voice.sure else (face, voice)
    return pupil.log_odds.get(teacher.person_id or "", 0.0)
