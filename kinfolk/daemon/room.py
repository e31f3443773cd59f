"""One room in the running daemon: it steps the pipeline, and publishes the results."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from math import inf
from typing import TypeVar

from kinfolk.arbiter.vectors import pooled
from kinfolk.clock import calendar_time
from kinfolk.daemon.sightings import Sighting
from kinfolk.daemon.state import LiveState
from kinfolk.daemon.status.meter import RoomMeter
from kinfolk.daemon.status.report import Sensor
from kinfolk.household.household import Household
from kinfolk.household.lessons import lessons_in
from kinfolk.household.offsets import perception_of, store_offset
from kinfolk.household.zones import ignored
from kinfolk.listeners import Listeners
from kinfolk.pipeline.events import Departure, Event, Hold, Occupancy, Presence, Speech, Topic
from kinfolk.pipeline.naming import NamedFace
from kinfolk.pipeline.person_tracks import PersonTrack
from kinfolk.pipeline.pipeline import Pipeline, PipelineParameters, StepResult
from kinfolk.pipeline.turns import SpeechTurn
from kinfolk.sensing.commands import CommandUnderWay
from kinfolk.sensing.events import Frame, SensorChange, SensorState
from kinfolk.sensing.perception import RoomEvent
from kinfolk.sensing.skips import SkipReason
from kinfolk.sensing.vision.tracklet import NEW_S
from kinfolk.settings import Region, Room
from kinfolk.sources.live.addresses import describe
from kinfolk.sources.live.children.pace import Attention
from kinfolk.words import Modality

Dated = TypeVar("Dated", Presence, Speech)

LINGER_S = 1.0
"""A face that was lost is usually found again within moments."""
_ROUSED_S = 5.0
"""How long a camera does not doze after speech or a preview."""
_STIRRED_S = 20.0
"""How long a seeming picture that stirred has to show life. Raising it makes shadows costly."""


class LiveRoom:
    """For the pipeline's thread, bar `tell`, `told`, `rouse` and `withdraw`.

    What it publishes, its public attributes, is replaced whole, so any thread may read it.
    """

    def __init__(
        self, room: Room, household: Household, state: LiveState, events: Listeners[Event]
    ) -> None:
        self.room = room
        self.present: tuple[Presence, ...] = ()
        self.occupancy = Occupancy(room.name)
        self.tracks: tuple[NamedFace, ...] = ()
        """Those in view who count."""
        self.hears_speech = False
        """Somebody is speaking just now, named or not."""
        self.last_speech: tuple[float, Speech] | None = None
        self.last_command: tuple[float, Speech] | None = None
        sources = {modality: describe(source) for modality, source in room.sources.items()}
        self.sensors = {
            modality: Sensor(room.name, modality.sensor, source, SensorState.STARTING)
            for modality, source in sources.items()
        }
        self.attention = Attention.WATCH
        self.is_behind = False
        """The runner's word that frames are being dropped."""
        self.meter = RoomMeter()
        self.pipeline = Pipeline(
            perception_of(household, room),
            state.arbiter,
            household.names(),
            sources if household.settings.learning.enabled else None,
            PipelineParameters.of(household.settings, room),
        )
        self.pipeline.presence.working = dict.fromkeys(Modality, False)
        self.pipeline.has_satellite = bool(room.wyoming_port)
        self._household, self._state, self._events = household, state, events
        self._sighting_ids: dict[str | None, str] = {}
        self._card: str | None = None
        self._reading: bool | None = None
        self._tallied: set[int] = set()
        self._face_seen_s = inf
        self._roused_s = self._stirred_s = -inf
        self._withdrawn = False
        self._enrolled = _enrolled_in(household)

    def follow(self, room: Room) -> None:
        """Take up the settings in use, in which the room's sensors are the same. Stays go on."""
        self.room, settings = room, self._household.settings
        sources = {modality: sensor.source for modality, sensor in self.sensors.items()}
        self.pipeline.sources = sources if settings.learning.enabled else None
        self.pipeline.has_satellite = bool(room.wyoming_port)
        self.pipeline.presence.tune(PipelineParameters.of(settings, room).presence)
        self.ignore(ignored(self._household, room))

    def ignore(self, regions: Sequence[Region]) -> None:
        if set(regions) - set(self.pipeline.perception.ignore):
            self._state.arbiter.drop_lessons(self.room.name)  # A new one may hold a television.
        self.pipeline.perception.ignore = regions

    def restart(self) -> None:
        """Begin afresh, keeping no picture or sound from before. Stays go on."""
        self.pipeline.perception = perception_of(self._household, self.room)
        self._state.in_view.pop(self.room.name, None)
        self.tracks, self.hears_speech = (), False
        self.attention, self._face_seen_s = Attention.WATCH, inf

    def reset(self, modality: Modality) -> None:
        """Begin one sense afresh after an error in it. The other goes on."""
        self.pipeline.perception.reset(modality)
        if modality is Modality.FACE:
            self.tracks = ()
        else:
            self.hears_speech = False

    def step(
        self, event: RoomEvent, announce: Callable[[SpeechTurn], None] | None = None
    ) -> StepResult:
        """`announce` tells of a command, before anything else since a transcript may be waiting."""
        if isinstance(event, SensorChange):
            sensor = replace(self.sensors[event.modality], state=event.state, detail=event.detail)
            self.sensors = self.sensors | {event.modality: sensor}
            self._events.tell(Event(Topic.CHANGED))
        self.pipeline.next_door = self._state.next_door(self.room.name)
        reported, result = self.pipeline.presence.occupancy, self.pipeline.step(event)
        if self._withdrawn:
            self.empty()
            return result
        self.hears_speech = result.speaking
        if result.speaking or self._reading or isinstance(event, CommandUnderWay):
            self.rouse(result.at_s)
        is_full = not self.attention.thins and not self.is_behind
        self.meter.note(event, result, self.pipeline.perception, is_full)
        self._watch_pictures(event)
        if result.faces is not None:
            self._attend(result.faces, bool(result.people), result.at_s)
            self._tallied &= {named.face.id for named in result.faces}
            self._see(result.people or (), result.at_s)
        if self.attention.bunches:
            self.attention = Attention.SKIM if self.pipeline.perception.skims else Attention.FOLLOW
        if self.attention is Attention.DOZE:
            self.pipeline.perception.dozed_s = max(self.pipeline.perception.dozed_s, result.at_s)
        if result.found_screen:
            self._state.take_back(self.room.name, result.at_s)
        for turn in result.turns:
            self._hear(turn, result.at_s)
            if announce:
                announce(turn)
        self._state.lessons += lessons_in(result, self._state.tally)
        if self.pipeline.presence.occupancy is not reported:
            self._publish(result)
        for turn in result.turns:
            if not turn.speech.command:
                self.tell(self.told(turn), result.at_s)
        if moved := self.pipeline.note_elsewhere(self._state.seen_outside(self.room.name)):
            self._publish(moved)
        return result

    def rouse(self, at_s: float) -> None:
        """Keep the camera from dozing for a while."""
        self._roused_s = at_s
        if self.attention is Attention.DOZE:
            self.attention = Attention.REST

    def read(self, occupied: bool | None, at_s: float) -> None:
        """Take what the room's occupancy sensor says. Saying it again costs nothing."""
        if occupied != self._reading and not self._withdrawn:
            self._reading = occupied
            self._publish(self.pipeline.read(occupied, at_s))

    def drop(self, *person_ids: str) -> None:
        """Take a name out of the room. With none, only publish again, as after a renaming."""
        self.tracks = tuple(t for t in self.tracks if t.verdict.person_id not in person_ids)
        names = [name for id, name in self.pipeline.names.items() if id not in person_ids]
        self.last_speech = _without(self.last_speech, person_ids, names)
        self.last_command = _without(self.last_command, person_ids, names)
        before, self._enrolled = self._enrolled, _enrolled_in(self._household)
        if self._enrolled > before:
            self.meter.start_afresh()
        self._publish(self.pipeline.drop(person_ids))

    def empty(self) -> None:
        """Have the pipeline follow a `withdraw`. Everyone must then be sensed afresh."""
        self.pipeline.empty()
        self._withdrawn, self._reading = False, None

    def withdraw(self, reason: Departure) -> None:
        """Tell that everyone has left. It needs no pipeline, which may be stuck."""
        self._withdrawn = True
        gone, self.present, self.tracks, self.hears_speech = self.present, (), (), False
        if reason is Departure.PAUSED:
            self.last_speech = self.last_command = None
        for entry in gone:
            self._events.tell(Event(Topic.LEFT, entry, reason))
        was, self.occupancy = self.occupancy, Occupancy(self.room.name)
        if was.held_by:
            self._events.tell(Event(Topic.VACATED, self.occupancy, reason))

    def told(self, turn: SpeechTurn) -> Speech:
        sighting = _sighting_of(turn)
        return _dated(turn.speech, sighting.id if sighting else None)

    def tell(self, speech: Speech, at_s: float) -> None:
        self.last_speech = (at_s, speech)
        self._events.tell(Event(Topic.SPOKE, speech))

    def store_offsets(self) -> None:
        perception = self.pipeline.perception
        store_offset(self._household, self.room, perception.offset)
        if self.room.wyoming_port:
            store_offset(
                self._household, self.room.through_satellite(), perception.satellite_offset
            )

    def _publish(self, result: StepResult) -> None:
        if self._withdrawn:
            return
        presence, ids = self.pipeline.presence, self._sighting_ids
        arrivals = (move.face_id for move in result.moves if move.face_id)
        cards = {face: self._state.groups.ask_about(self.room.name, face) for face in arrivals}
        self._card = [self._card, *cards.values()][-1]
        before = {entry.id: entry for entry in self.present}
        now = {e.id: _dated(e, ids.get(e.id)) for e in presence.present}
        if None in now:
            now[None] = replace(now[None], card=self._card)
        self.present, self.occupancy = tuple(now.values()), presence.occupancy
        self._sighting_ids = {id: ids[id] for id in now.keys() & ids.keys()}
        for move in result.moves:
            if not isinstance(move.subject, Presence):
                self._events.tell(move)
            elif entry := (before if move.topic is Topic.LEFT else now).get(move.subject.id):
                entry = replace(entry, card=cards[move.face_id]) if move.face_id else entry
                self._events.tell(replace(move, subject=entry))

    def _see(self, people: tuple[PersonTrack, ...], at_s: float) -> None:
        state, room = self._state, self.room.name
        listed = [person for person in people if person.is_listed]
        state.in_view[room] = {person.verdict.person_id for person in listed}
        seen = [(person.face, person.verdict) for person in listed if person.face]
        known = {(track.face.id, track.verdict.person_id) for track in self.tracks}
        self.tracks = tuple(NamedFace(*pair) for pair in seen)
        for face, verdict in seen:
            if (person_id := verdict.person_id) is None:
                continue
            evidence = verdict.confidence, pooled(face), face.first_s, face.last_s, face.id
            sighting = Sighting(person_id, room, Modality.FACE, *evidence)
            self._sighting_ids[person_id] = state.sightings.note(sighting)
            if (face.id, person_id) not in known:
                state.whereabouts[person_id] = room, at_s
            if face.id not in self._tallied:
                self._tallied.add(face.id)
                state.tally.recognised(person_id, Modality.FACE, verdict.confidence)
        for person in listed:
            if not person.face and (id := self._sighting_ids.get(person.verdict.person_id)):
                state.sightings.prolong(id, at_s)
        if camera := self.sensors.get(Modality.FACE):
            calibration = self._household.networks.face_embedder.calibration
            state.groups.see(room, seen, camera.source, calibration, at_s)

    def _watch_pictures(self, event: RoomEvent) -> None:
        """Telling a person from a picture takes every frame, and so ends dozing and skimming."""
        perception = self.pipeline.perception
        if perception.skims and isinstance(event, Frame) and perception.sight.picture_has_stirred:
            self._stirred_s = event.at_s
        if event.at_s - self._stirred_s < _STIRRED_S:
            perception.skims = False

    def _attend(self, tracks: tuple[NamedFace, ...], has_people: bool, at_s: float) -> None:
        pictures = all(track.skipped is SkipReason.STILL for track in tracks)
        if pictures and self.pipeline.perception.skims and not has_people:
            tracks = ()  # A photo on the wall must not keep the camera awake.
        self._face_seen_s = at_s if tracks else min(self._face_seen_s, at_s)
        unnamed = (t.face for t in tracks if t.skipped or not t.verdict.person_id)
        if not tracks:
            if at_s - self._face_seen_s < LINGER_S:
                self.attention = Attention.WATCH
            elif has_people or at_s - self._roused_s < _ROUSED_S:
                self.attention = Attention.REST
            else:
                self.attention = Attention.DOZE
        elif any(face.last_s - face.first_s < NEW_S for face in unnamed):
            self.attention = Attention.WATCH
        else:
            self.attention = Attention.FOLLOW

    def _hear(self, turn: SpeechTurn, at_s: float) -> None:
        if sighting := _sighting_of(turn):
            id, stay = self._state.sightings.note(sighting), self.pipeline.presence.stays
            is_unseen = (
                sighting.person_id in stay and Hold.FACE not in stay[sighting.person_id].signs_s
            )
            if is_unseen and not turn.speaker.is_presumed:
                self._sighting_ids[sighting.person_id] = id
        calibration = self._household.networks.voice_embedder.calibration
        self._state.groups.take_turn(turn, self.room, calibration, at_s)


def _enrolled_in(household: Household) -> int:
    return sum(person.faces + person.voices - person.learned for person in household.people)


def _without(
    told: tuple[float, Speech] | None, person_ids: Collection[str], names: Collection[str]
) -> tuple[float, Speech] | None:
    """A guess goes too, unless it is still one of these names."""
    if told is None or told[1].id in person_ids:
        return None
    if told[1].likely in (None, *names):
        return told
    return told[0], replace(told[1], likely=None, likely_confidence=0.0)


def _sighting_of(turn: SpeechTurn) -> Sighting | None:
    speech, said = turn.speech, turn.encounter.utterance
    if speech.id is None:
        return None
    evidence = speech.confidence, said.embedding, said.start_s, said.end_s, turn.speaker.track_id
    return Sighting(speech.id, speech.room, Modality.VOICE, *evidence)


def _dated(subject: Dated, sighting: str | None) -> Dated:
    return replace(subject, last_seen=calendar_time(subject.last_seen), sighting=sighting)
