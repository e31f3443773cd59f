"""Who is seen, who spoke, and what an encounter teaches (guards 1 to 4)."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from kinfolk.arbiter.drift import Drift
from kinfolk.arbiter.fusion import TALKING_DOUBT, fuse
from kinfolk.arbiter.galleries import Galleries
from kinfolk.arbiter.odds import RULED_OUT
from kinfolk.arbiter.table import Reason, choose_pupil
from kinfolk.arbiter.vectors import pooled
from kinfolk.arbiter.waiting import Pairing, WaitingRoom
from kinfolk.values import Capture, Encounter, Lesson, Track, Utterance, Vector, Verdict
from kinfolk.words import Flaw, Modality

MAX_STRANGERS = 100
MAX_FACES_CHECKED = 4
"""The talking check is costly. In a larger crowd it is asked only of the largest faces."""
MEETING_S = 60.0
"""A face that stays in view counts towards drift once in this time."""
UNLIKE_SHARE = 0.5
"""Below this share of the leaning similarity, a sample is not even worth a wait."""


@dataclass(frozen=True)
class Speaker:
    verdict: Verdict
    """Fused with the face that spoke, if one did."""
    voice: Verdict
    track_id: int | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    lessons: tuple[Lesson, ...] = ()
    reason: Reason | None = None
    """Why there is no lesson."""
    true_pair: Track | None = None
    """The face that surely spoke, known without the talking check."""


class Arbiter:
    """Keeps a bounded memory of recent encounters. For one thread at a time."""

    def __init__(self, galleries: Galleries) -> None:
        self.galleries = galleries
        self._waiting = {modality: WaitingRoom() for modality in Modality}
        self._strangers = {m: deque[Vector](maxlen=MAX_STRANGERS) for m in Modality}
        self._drift = Drift()
        self._met_s: dict[str, dict[int, float]] = {}

    def see(self, room: str, tracks: Sequence[Track]) -> dict[int, Verdict]:
        verdicts = self.galleries.judge_faces(tracks)
        before = self._met_s.get(room, {})
        met_s = self._met_s[room] = {t.id: before[t.id] for t in tracks if t.id in before}
        for track in tracks:
            verdict = verdicts[track.id]
            due = track.id not in met_s or track.last_s - met_s[track.id] >= MEETING_S
            if track.alive and verdict.person_id is not None and (due or verdict.sure):
                met_s[track.id] = track.last_s
                self._drift.note(verdict, _face_capture(track, f"camera in {room}"))
        return verdicts

    def hear(self, encounter: Encounter) -> Speaker:
        """Name the speaker. A face has a say only if it was seen to talk."""
        voice = self.galleries.judge_voice(encounter.utterance)
        faces = self._living_faces(encounter)
        own = next(
            (t for t in faces if voice.person_id and faces[t].person_id == voice.person_id), None
        )
        if own is not None:
            return Speaker(fuse(voice, faces[own], TALKING_DOUBT), voice, own.id)
        if voice.sure:
            return Speaker(voice, voice)
        fused = {track: fuse(voice, face, TALKING_DOUBT) for track, face in faces.items()}
        matters = [track for track in fused if fused[track].person_id != voice.person_id]
        talking = [track for track in matters[:MAX_FACES_CHECKED] if encounter.is_talking(track)]
        if len(talking) != 1:
            return Speaker(voice, voice)
        return Speaker(fused[talking[0]], voice, talking[0].id)

    def consider(self, encounter: Encounter, sources: Mapping[Modality, str]) -> Outcome:
        """Decide what an encounter teaches. Guards 5 and 6 come later, in `evolve`."""
        encounter = replace(encounter, is_talking=cache(encounter.is_talking))
        voice = self.galleries.judge_voice(encounter.utterance)
        self._drift.note(voice, _voice_capture(encounter.utterance, sources[Modality.VOICE]))
        faces = self._living_faces(encounter)
        if not faces:
            return Outcome(reason=Reason.NO_FACE)
        own = next(
            (t for t in faces if voice.person_id and faces[t].person_id == voice.person_id), None
        )
        if own is not None and voice.sure and faces[own].sure:
            return Outcome(reason=Reason.BOTH_SURE, true_pair=own)
        if not voice.sure and not any(face.sure for face in faces.values()):
            self._note_visitor(encounter, faces, voice)
            return Outcome(reason=Reason.NEITHER_SURE, true_pair=own)
        return replace(self._teach(encounter, faces, voice, sources), true_pair=own)

    def strangers(self) -> Mapping[Modality, Vector]:
        """Return the visitors met lately, who were strangers by both face and voice."""
        return {m: np.array(seen) for m, seen in self._strangers.items() if seen}

    def drifting(self) -> Mapping[str, Sequence[Capture]]:
        """Return who needs a confirmation, with the captures to confirm."""
        return self._drift.drifting()

    def forget(self, person_id: str) -> None:
        """Drop what is held in memory about a person."""
        self._drift.forget(person_id)
        for waiting in self._waiting.values():
            waiting.forget(person_id)

    def _living_faces(self, encounter: Encounter) -> dict[Track, Verdict]:
        """Largest first."""
        verdicts = self.galleries.judge_faces(encounter.tracks)
        tracks = sorted(encounter.tracks, key=lambda track: -track.box.area)
        return {track: verdicts[track.id] for track in tracks if track.alive}

    def _note_visitor(
        self, encounter: Encounter, faces: Mapping[Track, Verdict], voice: Verdict
    ) -> None:
        """One modality alone cannot tell a stranger from a member in new conditions."""
        track, face = next(iter(faces.items()))
        for modality, verdict in (Modality.FACE, face), (Modality.VOICE, voice):
            if verdict.nearest_id is None or self.galleries.leans(modality, verdict):
                return
        if not encounter.utterance.flaws and encounter.is_talking(track):
            self._strangers[Modality.FACE].append(pooled(track))
            self._strangers[Modality.VOICE].append(encounter.utterance.embedding)

    def _teach(
        self,
        encounter: Encounter,
        faces: Mapping[Track, Verdict],
        voice: Verdict,
        sources: Mapping[Modality, str],
    ) -> Outcome:
        pairs = [track for track, face in faces.items() if choose_pupil(face, voice)]
        if not pairs:
            return Outcome(reason=Reason.CONTRADICTED)
        track = max(pairs, key=lambda t: _affinity(faces[t], voice))
        if voice.sure:
            modality, teacher, pupil = Modality.FACE, voice, faces[track]
            capture = _face_capture(track, sources[modality])
        else:
            modality, teacher, pupil = Modality.VOICE, faces[track], voice
            capture = _voice_capture(encounter.utterance, sources[modality])
        assert teacher.person_id is not None
        if capture is None or Flaw.MIXED in encounter.utterance.flaws:
            return Outcome(reason=Reason.FLAWED)

        calibration = self.galleries.calibrations[modality]
        waiting = self._waiting[modality]
        talking = encounter.is_talking(track)
        pairing = Pairing(
            teacher.person_id, capture.embedding, encounter.utterance.embedding, talking
        )
        record = waiting.note(pairing, calibration)
        if not talking:
            return Outcome(reason=Reason.NOT_TALKING)
        if any(encounter.is_talking(t) for t in list(faces)[:MAX_FACES_CHECKED] if t is not track):
            return Outcome(reason=Reason.SEVERAL_TALKING)
        if objection := self._objection(modality, teacher.person_id, capture):
            return Outcome(reason=objection)

        lesson = Lesson(
            teacher.person_id, capture, encounter.room, teacher.confidence, pupil.confidence
        )
        leans = pupil.nearest_id == teacher.person_id and self.galleries.leans(modality, pupil)
        if record.is_agreed:
            return Outcome((*waiting.release(lesson, calibration), lesson))
        if leans and not record.is_doubtful:
            return Outcome((lesson,))
        waiting.hold(lesson)
        return Outcome(reason=Reason.WAITING)

    def _objection(self, modality: Modality, person_id: str, capture: Capture) -> Reason | None:
        """Guard 3: what the sample itself has against being this person's."""
        pupil = self.galleries.judge(capture)
        if person_id not in pupil.log_odds:  # Enrolled by the other modality alone.
            return Reason.CONTRADICTED if self.galleries.leans(modality, pupil) else None
        if pupil.nearest_id != person_id or pupil.log_odds[person_id] <= RULED_OUT:
            return Reason.CONTRADICTED
        floor = UNLIKE_SHARE * self.galleries.calibrations[modality].leaning.similarity
        return Reason.UNLIKE if pupil.similarity < floor else None


def _affinity(face: Verdict, voice: Verdict) -> float:
    """The pupil's evidence for the teacher's person."""
    teacher, pupil = (voice, face) if voice.sure else (face, voice)
    return pupil.log_odds.get(teacher.person_id or "", 0.0)


def _face_capture(track: Track, source: str) -> Capture | None:
    """Guard 4: the track's most typical look, of those good enough to keep."""
    centre = pooled(track)
    good = (look for look in track.looks if not look.flaws)
    look = max(good, key=lambda look: float(look.embedding @ centre), default=None)
    return Capture(look.crop, look.embedding, source) if look else None


def _voice_capture(utterance: Utterance, source: str) -> Capture | None:
    """Guard 4: the clip, if it is good enough to keep."""
    return None if utterance.flaws else Capture(utterance.clip, utterance.embedding, source)
