"""Who is seen, who spoke, and what an encounter teaches by co-training."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from kinfolk.arbiter.learning.balance import lags_behind
from kinfolk.arbiter.learning.captures import face_capture, voice_capture
from kinfolk.arbiter.learning.continuity import TrackLessons
from kinfolk.arbiter.learning.conversations import Conversations
from kinfolk.arbiter.learning.drift import Drift
from kinfolk.arbiter.learning.guards import CoTraining
from kinfolk.arbiter.learning.policy import Reason
from kinfolk.arbiter.learning.self_training import teach_itself
from kinfolk.arbiter.recognition.context import NO_CONTEXT, Context
from kinfolk.arbiter.recognition.galleries import Galleries, unnamed
from kinfolk.arbiter.recognition.rejected_visits import RejectedVisits
from kinfolk.arbiter.recognition.speaker import Speaker, face_of, name_speaker
from kinfolk.arbiter.recognition.talkers import MAX_FACES_CHECKED, is_talker
from kinfolk.arbiter.vectors import pooled
from kinfolk.values import Capture, Encounter, Lesson, Probe, Track, Vector, Verdict
from kinfolk.words import Flaw, Modality

MAX_STRANGERS = 100

Stranger = Mapping[Modality, Probe]
"""The face and the voice of a visitor, whom no lesson may turn into a member."""


@dataclass(frozen=True, eq=False)
class Outcome:
    lessons: tuple[Lesson, ...] = ()
    reason: Reason | None = None
    """Why there is no lesson."""

    @classmethod
    def of(cls, taught: tuple[Lesson, ...] | Reason) -> "Outcome":
        return cls(reason=taught) if isinstance(taught, Reason) else cls(taught)


class Arbiter:
    """Keeps a bounded memory of recent encounters. For one thread at a time."""

    def __init__(self, galleries: Galleries) -> None:
        self.galleries = galleries
        self._co_training = CoTraining(galleries.calibrations)
        self._visitors: deque[Stranger] = deque(maxlen=MAX_STRANGERS)
        self._conversations = Conversations()
        self._drift = Drift()
        self._by_track: dict[str, TrackLessons] = {}
        self._rejected = RejectedVisits(galleries.calibrations[Modality.FACE].sure.similarity)

    def see(self, room: str, tracks: Sequence[Track]) -> dict[int, Verdict]:
        verdicts = self.galleries.judge_faces(tracks, self._rejected.see(room, tracks))
        for track in tracks:
            if track.alive and (verdict := verdicts[track.id]).person_id:
                source = f"camera in {room}"
                capture = None if verdict.sure else face_capture(track, source, familiar=True)
                self._drift.note(verdict, capture, track.first_s)
        return verdicts

    def track_lessons(self, room: str) -> TrackLessons:
        """Return what the room's faces are teaching themselves."""
        return self._by_track.get(room) or self._by_track.setdefault(room, TrackLessons(room))

    def drop_lessons(self, room: str) -> None:
        """Drop those of a room that are still waiting."""
        self._by_track.pop(room, None)
        self._co_training.drop(room)

    def hear(self, encounter: Encounter, room: Context = NO_CONTEXT) -> Speaker:
        faces = self._faces(encounter)
        voice = self._voice(encounter, _living(faces))
        return name_speaker(voice, faces, self.galleries, encounter.lips, room)

    def true_pair(self, encounter: Encounter) -> Track | None:
        """Return the face that has the voice's name: evidence of the audio/video offset."""
        faces = _living(self._faces(encounter))
        return face_of(self._voice(encounter, faces), faces)

    def consider(
        self, encounter: Encounter, sources: Mapping[Modality, str], room: Context = NO_CONTEXT
    ) -> Outcome:
        """Decide what an encounter teaches. Guards 5 and 6 come later, in `plan_update`."""
        faces = _living(self._faces(encounter))
        voice = self._voice(encounter, faces)
        clip = voice_capture(encounter.utterance, sources[Modality.VOICE])
        self._drift.note(voice, clip, encounter.utterance.start_s)
        if not faces and encounter.command:
            return Outcome.of(teach_itself(voice, clip, encounter.room, self.galleries))
        if not faces:
            return Outcome(reason=Reason.NO_FACE)
        own = face_of(voice, faces)
        if own is not None and voice.sure and faces[own].sure:
            if lags_behind(voice.person_id, self.galleries) and is_talker(encounter, own):
                return Outcome.of(teach_itself(voice, clip, encounter.room, self.galleries))
            return Outcome(reason=Reason.BOTH_SURE)
        voice = self._over_conversation(encounter, faces, voice)
        if not voice.sure and not any(face.sure for face in faces.values()):
            self._note_visitor(encounter, faces, voice)
            return Outcome(reason=Reason.NEITHER_SURE)
        taught = self._co_training.teach(encounter, faces, voice, sources, self.galleries, room)
        return Outcome.of(taught)

    def strangers(self) -> Mapping[Modality, Sequence[Probe]]:
        """Return the visitors met lately, who were strangers by both face and voice."""
        judge = self.galleries.judge_embedding
        # One who is now sure has enrolled since.
        unknown = [
            v
            for v in self._visitors
            if not any(judge(m, s.embedding, s.speech_s).sure for m, s in v.items())
        ]
        return {m: [visitor[m] for visitor in unknown] for m in Modality if unknown}

    def drifting(self) -> Mapping[str, Sequence[Capture]]:
        """Return who needs a confirmation, with the captures to confirm."""
        return self._drift.drifting()

    def forget(self, person_id: str) -> None:
        """Drop what is held in memory about a person."""
        self._drift.forget(person_id)
        self._conversations.forget(person_id)
        self._co_training.forget(person_id)
        for lessons in self._by_track.values():
            lessons.forget(person_id)

    def forget_visitors(self) -> None:
        """One of them may be a member who is being forgotten, from before they enrolled."""
        self._visitors.clear()

    def disown(self, room: str, person_id: str, faces: Mapping[int, Vector], at_s: float) -> None:
        """Keep a name from these faces, by their tracks' ids, and from the room's voices."""
        self._rejected.add(room, person_id, faces, at_s)

    def own_again(self, person_id: str) -> None:
        self._rejected.forget(person_id)

    def _voice(self, encounter: Encounter, faces: Mapping[Track, Verdict]) -> Verdict:
        voice = self.galleries.judge_voice(encounter.utterance)
        in_view = {face.person_id for face in faces.values()}
        denied = self._rejected.voices(encounter.room, encounter.utterance.start_s)
        for person_id in denied - in_view:
            voice = unnamed(voice, person_id)
        return voice

    def _faces(self, encounter: Encounter) -> dict[Track, Verdict]:
        """Largest first."""
        denied = self._rejected.see(encounter.room, encounter.tracks)
        verdicts = self.galleries.judge_faces(encounter.tracks, denied)
        tracks = sorted(encounter.tracks, key=lambda track: -track.box.area)
        return {track: verdicts[track.id] for track in tracks}

    def _over_conversation(
        self, encounter: Encounter, faces: Mapping[Track, Verdict], voice: Verdict
    ) -> Verdict:
        """The verdict on all that an unsure face was seen to say, if only that is sure.

        A mean of utterances brings a sound-alike nearer too, so the face must suggest the name.
        So must the latest utterance: a face may have changed hands since the others.
        """
        pupils = [t for t, face in faces.items() if not face.sure and self.galleries.suggests(face)]
        track = next(filter(partial(is_talker, encounter), pupils[:MAX_FACES_CHECKED]), None)
        if track is None or Flaw.MIXED in encounter.utterance.flaws:
            return voice
        said = self._conversations.add(track, faces[track].nearest_id, encounter.utterance)
        whole = self.galleries.judge_embedding(Modality.VOICE, said.embedding, said.speech_s)
        agreed = whole.sure and whole.person_id == faces[track].nearest_id == voice.nearest_id
        leaning = self.galleries.leans(Modality.VOICE, voice)
        return whole if agreed and leaning and not voice.sure else voice

    def _note_visitor(
        self, encounter: Encounter, faces: Mapping[Track, Verdict], voice: Verdict
    ) -> None:
        """One modality alone cannot tell a stranger from a member in new conditions."""
        track, face = next(iter(faces.items()))
        for modality, verdict in (Modality.FACE, face), (Modality.VOICE, voice):
            if verdict.nearest_id is None or self.galleries.leans(modality, verdict):
                return
        if not encounter.utterance.flaws and is_talker(encounter, track):
            heard = Probe(encounter.utterance.embedding, encounter.utterance.clip.speech_s)
            self._visitors.append({Modality.FACE: Probe(pooled(track)), Modality.VOICE: heard})


def _living(faces: Mapping[Track, Verdict]) -> dict[Track, Verdict]:
    return {track: face for track, face in faces.items() if track.alive}
