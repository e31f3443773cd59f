"""Co-training: what a sure modality may teach the other one (guards 2 to 4)."""

import math
from collections.abc import Mapping

from kinfolk.arbiter.learning.captures import face_capture, voice_capture
from kinfolk.arbiter.learning.pending import Pairing, PendingLessons
from kinfolk.arbiter.learning.policy import Reason, choose_pupil
from kinfolk.arbiter.recognition.context import Context
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.scoring import RULED_OUT, log_prior
from kinfolk.arbiter.recognition.talkers import is_talker
from kinfolk.calibration import Calibration
from kinfolk.values import Capture, Encounter, Lesson, Track, Verdict
from kinfolk.words import Flaw, Modality

PROOF = 4.0
"""The log-likelihood ratio that a lesson needs, from synchrony and its own likeness together."""
MOST_GATHERED = 4.0
"""What earlier encounters can add. Being like their samples proves no more than this."""
LEAST_LIKENESS = -2.0
"""A changed voice or face is unlike its enrollment, which is why it has to be learned."""

_MIXED = 0.3
"""The share of other voices that have the face's own under them. More while others are heard."""
_MIX_COST_PER_S = 0.65
"""A quarter of the evidence of synchrony that a second of a frontal true pair gives."""


class CoTraining:
    def __init__(self, calibrations: Mapping[Modality, Calibration]) -> None:
        self._pending = {modality: PendingLessons(modality, calibrations) for modality in Modality}

    def teach(
        self,
        encounter: Encounter,
        faces: Mapping[Track, Verdict],
        voice: Verdict,
        sources: Mapping[Modality, str],
        galleries: Galleries,
        room: Context,
    ) -> tuple[Lesson, ...] | Reason:
        """Return the lessons of an encounter in which something is sure, or why there are none."""
        pairs = [track for track, face in faces.items() if choose_pupil(face, voice)]
        if not pairs:
            return Reason.CONTRADICTED
        track = max(pairs, key=lambda t: _affinity(faces[t], voice))
        if choose_pupil(faces[track], voice) is Modality.FACE:
            familiar = galleries.suggests(faces[track])
            teacher, capture = voice, face_capture(track, sources[Modality.FACE], familiar)
        else:
            teacher = faces[track]
            capture = voice_capture(encounter.utterance, sources[Modality.VOICE])
        if capture is None or Flaw.MIXED in encounter.utterance.flaws:
            return Reason.FLAWED
        assert teacher.person_id is not None
        person_id, modality, pupil = teacher.person_id, capture.modality, galleries.judge(capture)
        if refusal := _mismatch(person_id, modality, pupil, galleries):
            return refusal

        # A sure face's track may have broken during the utterance.
        parts = [t for t in pairs if faces[t].sure and faces[t].person_id == person_id] or [track]
        lips, talking = encounter.lips, any(is_talker(encounter, part) for part in parts)
        evidence = sum(map(lips.synchrony, parts))
        if modality is Modality.VOICE:
            evidence = _as_the_loudest(evidence, capture.speech_s, room)
        # A mouth that talks proves nothing, but one that is still speaks against.
        evidence += min(max(map(lips.talking, parts)), 0)
        heard, earlier = encounter.utterance.embedding, self._pending[modality]
        pairing = Pairing(person_id, capture.embedding, heard, talking, evidence)
        record = earlier.note(pairing, galleries)
        if not talking:
            return Reason.NOT_TALKING

        confidences = teacher.confidence, pupil.confidence
        lesson = Lesson(person_id, capture, encounter.room, *confidences, modality.other)
        # Context only ever asks for more proof.
        needed = PROOF + (math.log(room.unseen_strangers) if modality is Modality.VOICE else 0)
        lacking = needed - evidence - _likeness(person_id, capture, galleries)
        if lacking <= min(record.gathered, MOST_GATHERED):
            if record.is_agreed:
                return (*earlier.release(lesson, record.gathered + evidence, galleries), lesson)
            if galleries.leans(modality, pupil) and not record.is_doubtful:
                return (lesson,)
        if lacking > MOST_GATHERED:
            return Reason.NOT_TALKING
        earlier.hold(lesson, lacking + evidence)
        return Reason.WAITING

    def drop(self, room: str) -> None:
        for pending in self._pending.values():
            pending.drop(room)

    def forget(self, person_id: str) -> None:
        for pending in self._pending.values():
            pending.forget(person_id)


def _affinity(face: Verdict, voice: Verdict) -> float:
    """The pupil's evidence for the teacher's person."""
    teacher, pupil = (voice, face) if voice.sure else (face, voice)
    return pupil.log_odds.get(teacher.person_id or "", 0.0)


def _mismatch(
    person_id: str, modality: Modality, pupil: Verdict, galleries: Galleries
) -> Reason | None:
    """Guard 3 comes before guard 2, so that a television costs no look at the viewer's lips."""
    if galleries.leans(modality, pupil) and pupil.nearest_id != person_id:
        return Reason.CONTRADICTED
    if person_id not in pupil.log_odds:  # Enrolled by the other modality alone.
        return None
    is_possible = galleries.calibrations[modality].possible.passes(
        pupil.confidence, pupil.similarity
    )
    is_nearest = pupil.nearest_id == person_id and pupil.log_odds[person_id] > RULED_OUT
    return None if is_possible and is_nearest else Reason.UNLIKE


def _as_the_loudest(synchrony: float, speech_s: float, room: Context) -> float:
    """Return the evidence that the face's voice is the one that was heard, and not one under it.

    Lips agree half as closely with a mix in which another voice is twice as loud. So do those
    of a turned or lively face with its own voice, so weak synchrony does not speak for a mix.
    """
    against_mix = max(synchrony / 2 - _MIX_COST_PER_S * speech_s, 0)
    mixed = min(_MIXED * room.unseen_strangers, 1)
    either = (1 - mixed) * math.exp(-synchrony) + mixed * math.exp(-against_mix)
    return min(synchrony, -math.log(either))


def _likeness(person_id: str, capture: Capture, galleries: Galleries) -> float:
    """The log-likelihood ratio by enrolled samples alone: learned ones vouch for nothing."""
    log_odds = galleries.enrolled.judge(capture).log_odds
    if person_id not in log_odds:
        return LEAST_LIKENESS
    return max(log_odds[person_id] - log_prior(len(log_odds)), LEAST_LIKENESS)
