"""One room in the running daemon: its pipeline, its presence, and the news that they make."""

import time
from dataclasses import dataclass, replace

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.recognition.speaker import Speaker
from kinfolk.arbiter.vectors import pooled
from kinfolk.clock import now_s
from kinfolk.daemon.commands import RoomCommands
from kinfolk.daemon.learner import Learner
from kinfolk.daemon.review.group import likeness
from kinfolk.household.household import Household
from kinfolk.pipeline.events import Departure, Event, Presence, Speech, Topic
from kinfolk.pipeline.pipeline import Face, Pipeline, StepResult, Voice
from kinfolk.pipeline.presence import RoomPresence
from kinfolk.sensing.events import SensorChange, SensorEvent, SensorState
from kinfolk.settings import Room
from kinfolk.sources.live.addresses import describe
from kinfolk.sources.live.children.pace import Attention
from kinfolk.values import Track, Utterance
from kinfolk.words import Modality

_LINGER_S = 1.0
"""A face that was lost is usually found again within moments."""
_NEW_FACE_S = 2.0
"""A face that has no name by now is a visitor's or a picture, and nobody waits for it."""


@dataclass(frozen=True)
class Sensor:
    room: str
    sensor: str
    source: str
    state: SensorState
    detail: str = ""


class LiveRoom:
    """Changed under the driver's lock. What it publishes is replaced whole, for any reader."""

    def __init__(
        self, room: Room, household: Household, arbiter: Arbiter, learner: Learner
    ) -> None:
        self.room = room
        self.present: tuple[Presence, ...] = ()
        self.faces: tuple[Face, ...] = ()
        self.last_speech: tuple[float, Speech] | None = None
        self.last_command: tuple[float, Speech] | None = None
        sources = {Modality.FACE: room.camera, Modality.VOICE: room.microphone}
        self.sensors = {
            modality: Sensor(room.name, modality.sensor, describe(source), SensorState.STARTING)
            for modality, source in sources.items()
            if source
        }
        self.stepped_s = now_s()
        self._household = household
        self._arbiter = arbiter
        self._learner = learner
        self._presence = RoomPresence(household.settings.presence.leave_after_s, self._same_face)
        self._tallied: set[int] = set()
        self.restart()

    def restart(self) -> None:
        """Begin afresh, keeping no picture or sound from before."""
        household, room = self._household, self.room
        self.offset = household.av_offset(room)
        perception = household.perception(room, self.offset)
        sources = {modality: sensor.source for modality, sensor in self.sensors.items()}
        learns = household.settings.learning.enabled
        self.pipeline = Pipeline(room.name, perception, self._arbiter, sources if learns else None)
        self.commands = RoomCommands(room, household, self._arbiter, perception, sources)
        self.faces = ()
        self.hears_speech = False
        """Somebody is speaking just now, named or not."""
        self.attention = Attention.WATCH
        self._face_seen_s = now_s()

    def reset(self, modality: Modality) -> None:
        """Begin one sense afresh after an error in it. The other goes on."""
        self.pipeline.perception.reset(modality)
        if modality is Modality.FACE:
            self._see(())
        else:
            self.hears_speech = False

    def step(self, event: SensorEvent) -> None:
        self.stepped_s = now_s()
        if isinstance(event, SensorChange):
            self.set_state(event.modality, event.state, event.detail)
            if event.modality is Modality.FACE and self.pipeline.perception.latest:
                self.commands.offset.doubt()
        self.take(self.pipeline.step(event))

    def take(self, result: StepResult) -> None:
        self.hears_speech = result.speaking
        if result.faces is not None:
            self._attend(result.faces)
            self._see(result.faces)
            self._group_faces()
        spoken = [self._hear(voice) for voice in result.voices]
        for voice in result.voices:
            self._group_voice(voice)
        for outcome in (*result.outcomes, *self.commands.outcomes()):
            self._learner.take(outcome)
        if result.began is not None:
            self._presence.begin_speech(result.began, now_s())
        changed = self._presence.pass_time(result.speaking, now_s())
        self.pipeline.perception.hears_beginnings = self._presence.awaits_speaker(now_s())
        if changed or spoken or result.began or result.faces is not None:
            self.publish()
        for speech in spoken:
            self.tell(speech)

    def take_command(self, voice: Voice) -> None:
        """Count a voice command, which has been told already, towards presence."""
        self._hear(voice)
        self.publish()

    def set_state(self, modality: Modality, state: SensorState, detail: str = "") -> None:
        sensor = self.sensors[modality]
        if (state, detail) != (sensor.state, sensor.detail):
            self.sensors = self.sensors | {modality: replace(sensor, state=state, detail=detail)}
            if modality is Modality.FACE:
                self._see(())
            self._household.news.tell(Event(Topic.CHANGED))

    def empty(self) -> None:
        """Everyone leaves, because the room is paused."""
        for person_id in list(self._presence.stays):
            self._presence.drop(person_id)
        self.last_speech = self.last_command = None
        self._household.groups.clear()
        self.publish(Departure.PAUSED)

    def drop(self, person_id: str) -> None:
        self._presence.drop(person_id)
        self.faces = tuple(face for face in self.faces if face.verdict.person_id != person_id)
        if self.last_speech and self.last_speech[1].id == person_id:
            self.last_speech = None
        if self.last_command and self.last_command[1].id == person_id:
            self.last_command = None
        self.publish(Departure.GONE)

    def publish(self, reason: Departure | None = None) -> None:
        presence, names = self._presence, self._household.names()
        calendar_s = time.time() - now_s()
        before = {entry.id: entry for entry in self.present}
        self.present = tuple(
            Presence(
                id=person_id,
                person=names[person_id] if person_id else None,
                room=self.room.name,
                confidence=round(stay.confidence, 4),
                modalities=tuple(sorted(stay.sensed_s)),
                speaking=person_id in presence.speaking,
                nearest=person_id in presence.nearest,
                last_seen=round(calendar_s + stay.last_s, 2),
                count=stay.count,
                sighting=stay.sighting,
            )
            for person_id, stay in presence.stays.items()
        )
        visitors = presence.visitors.take_arrivals()
        for entry in self.present:
            is_new = before.pop(entry.id, None) is None
            for _ in range(is_new if entry.id else visitors):
                self._household.news.tell(Event(Topic.ARRIVED, entry))
        for entry in before.values():
            watched = any(
                sensor.state is SensorState.WORKING
                for modality, sensor in self.sensors.items()
                if modality in entry.modalities
            )
            cause = reason or (Departure.GONE if watched else Departure.SENSOR_LOST)
            self._household.news.tell(Event(Topic.LEFT, entry, cause))

    def _same_face(self, one: Track, other: Track) -> bool:
        calibration = self._household.networks.face_embedder.calibration
        alike = likeness([pooled(one)], pooled(other), calibration)[0]
        return bool(alike >= calibration.same_similarity)

    def _attend(self, faces: tuple[Face, ...]) -> None:
        if not faces:
            lingering = now_s() - self._face_seen_s < _LINGER_S
            self.attention = Attention.WATCH if lingering else Attention.REST
            return
        self._face_seen_s = now_s()
        unnamed = (f.track for f in faces if not (f.track.alive and f.verdict.person_id))
        awaited = any(track.last_s - track.first_s < _NEW_FACE_S for track in unnamed)
        self.attention = Attention.WATCH if awaited else Attention.FOLLOW

    def _see(self, faces: tuple[Face, ...]) -> None:
        self.faces = tuple(self._presence.see(faces, now_s()))
        self._tallied &= {face.track.id for face in faces}
        for face in self.faces:
            if (person_id := face.verdict.person_id) is None:
                continue
            track, confidence = face.track, face.verdict.confidence
            self._presence.stays[person_id].sighting = self._household.sightings.note(
                (track.id, track.first_s),
                person_id,
                self.room.name,
                Modality.FACE,
                confidence,
                pooled(track),
                track.id,
            )
            if track.id not in self._tallied:
                self._tallied.add(track.id)
                self._learner.recognised(person_id, Modality.FACE, confidence)

    def _group_faces(self) -> None:
        if camera := self.sensors.get(Modality.FACE):
            faces = [(face.track, face.verdict) for face in self.faces]
            calibration = self._household.networks.face_embedder.calibration
            self._household.groups.see(self.room.name, faces, camera.source, calibration, now_s())

    def _group_voice(self, voice: Voice) -> None:
        microphone = self.sensors.get(Modality.VOICE)
        if microphone and voice.speaker.verdict.person_id is None:
            groups, calibration = (
                self._household.groups,
                self._household.networks.voice_embedder.calibration,
            )
            hear = groups.hear if self.room.camera else groups.overhear
            hear(voice.encounter, microphone.source, calibration, now_s())

    def _hear(self, voice: Voice) -> Speech:
        utterance, speaker = voice.encounter.utterance, voice.speaker
        seen = speaker.track_id is not None
        self._presence.hear(speaker.verdict, seen, now_s())
        speech = self.speech((utterance, speaker))
        if speech.id is not None:
            stay = self._presence.stays[speech.id]
            stay.sighting = stay.sighting if Modality.FACE in stay.sensed_s else speech.sighting
        self._learner.heard(speaker)
        return speech

    def speech(self, heard: tuple[Utterance, Speaker] | None) -> Speech:
        """Put a verdict into words, or the lack of one. Like `tell`, it needs no lock."""
        household, room = self._household, self.room.name
        unknown = Speech(None, None, room, 0.0, (Modality.VOICE,), round(time.time(), 2), 0.0, None)
        if heard is None:
            return unknown
        utterance, speaker = heard
        modalities = unknown.modalities if speaker.track_id is None else tuple(Modality)
        speech = replace(unknown, modalities=modalities, speech_s=round(utterance.clip.speech_s, 2))
        person_id, confidence = speaker.verdict.person_id, speaker.verdict.confidence
        if person_id is None or (name := household.names().get(person_id)) is None:
            return speech
        sighting = household.sightings.note(
            utterance.start_s,
            person_id,
            room,
            Modality.VOICE,
            confidence,
            utterance.embedding,
            speaker.track_id,
        )
        return replace(
            speech, id=person_id, person=name, confidence=round(confidence, 4), sighting=sighting
        )

    def tell(self, speech: Speech) -> None:
        self.last_speech = (now_s(), speech)
        self._household.news.tell(Event(Topic.SPOKE, speech))
