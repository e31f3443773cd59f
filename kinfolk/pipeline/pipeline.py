"""The one pipeline: a synchronous step from a room's event to finished facts."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from kinfolk.arbiter.arbiter import Arbiter, Outcome
from kinfolk.arbiter.learning.policy import Reason
from kinfolk.arbiter.recognition.context import Context, ContextParameters, Occupant
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.speaker import Speaker
from kinfolk.pipeline.events import Departure, Event, Topic
from kinfolk.pipeline.lip_demand import LipDemand
from kinfolk.pipeline.naming import FaceNamer, NamedFace, NamingParameters
from kinfolk.pipeline.person_tracks import PersonNamer, PersonParameters, PersonTrack, with_reasons
from kinfolk.pipeline.presence import PresenceParameters, RoomPresence
from kinfolk.pipeline.recent_turns import RecentTurns
from kinfolk.pipeline.turns import SpeechTurn, by_voice
from kinfolk.sensing.bodies.parameters import BodyParameters
from kinfolk.sensing.commands import CommandUnderWay, VoiceCommand
from kinfolk.sensing.events import SensorChange, SensorState
from kinfolk.sensing.perception import Percept, Perception, RoomEvent
from kinfolk.sensing.skips import Skip
from kinfolk.settings import Room, Settings, satellite_in
from kinfolk.values import Encounter, Lesson, Track, Utterance, Verdict
from kinfolk.words import Flaw, Modality


@dataclass(frozen=True)
class PipelineParameters:
    naming: NamingParameters = field(default_factory=NamingParameters)
    people: PersonParameters = field(default_factory=PersonParameters)
    presence: PresenceParameters = field(default_factory=PresenceParameters)
    bodies: BodyParameters = field(default_factory=BodyParameters)
    context: ContextParameters = field(default_factory=ContextParameters)
    follows_bodies: bool = False
    """Also find screens. A summary of a file needs neither, and is quicker without."""
    names_first_words: bool = False
    """Show who is speaking before the sentence has ended. It costs up to two embeddings a turn."""
    skims: bool = False
    """Pass over frames while the faces keep their places and their lips are not wanted."""

    @classmethod
    def of(cls, settings: Settings, room: Room | None = None) -> "PipelineParameters":
        """Return the daemon's."""
        own_s = room and room.leave_after_s
        presence = PresenceParameters(own_s or settings.presence.leave_after_s)
        return cls(presence=presence, follows_bodies=True, names_first_words=True, skims=True)


@dataclass(frozen=True, eq=False)
class StepResult:
    """All its times are on the clock of the events."""

    at_s: float
    faces: tuple[NamedFace, ...] | None = None
    """All faces in view, or None if the event brought no news of them."""
    turns: tuple[SpeechTurn, ...] = ()
    """The utterances that have just ended."""
    speaking: bool = False
    moves: tuple[Event, ...] = ()
    """Arrivals and departures, and the room becoming occupied or empty."""
    outcomes: Mapping[Encounter, Outcome] = field(default_factory=dict)
    """The utterances of which the camera has now shown all that it will, and what each teaches."""
    skips: tuple[Skip, ...] = ()
    """What was passed over before it became a track or an utterance."""
    people: tuple[PersonTrack, ...] | None = None
    """Everyone in view who counts, or None if the event brought no news of them."""
    found_screen: bool = False
    """What was lately taken for people, and learned from them, may have been on it."""
    track_lessons: tuple[Lesson, ...] = ()
    """What sure looks taught other looks of their tracks, some minutes ago."""

    @property
    def lessons(self) -> list[Lesson]:
        """All that there is to learn."""
        return [*(x for o in self.outcomes.values() for x in o.lessons), *self.track_lessons]

    @property
    def events(self) -> list[Event]:
        """All that there is to tell, in order."""
        return [*self.moves, *(Event(Topic.SPOKE, turn.speech) for turn in self.turns)]


class Pipeline:
    """One room's. The same events always give the same results. Rooms may share an arbiter."""

    def __init__(
        self,
        perception: Perception,
        arbiter: Arbiter,
        names: Mapping[str, str],
        sources: Mapping[Modality, str] | None = None,
        parameters: PipelineParameters | None = None,
    ) -> None:
        """`names` is by person's id. `sources` labels lessons, and without it there are none."""
        self.perception, self.names = perception, names
        self.next_door: Collection[str | None] = ()
        """Those in view of other rooms, whose voices may come through the wall."""
        self._arbiter, self.sources = arbiter, sources
        self._parameters = parameters = parameters or PipelineParameters()
        faces = arbiter.galleries.calibrations[Modality.FACE]
        self.presence = RoomPresence(perception.room, parameters.presence, faces)
        self._namer = FaceNamer(parameters.naming)
        self._people = PersonNamer(parameters.people)
        self.has_satellite = False
        self._in_view: tuple[Occupant, ...] = ()
        self._recent, self._lips = RecentTurns(), LipDemand()
        self._is_enrollee: Callable[[Utterance], bool] | None = None
        self._screen_ids = {screen.id for screen in perception.screens.screens}
        self._at_s = 0.0

    @classmethod
    def for_enrollment(
        cls, perception: Perception, is_enrollee: Callable[[Utterance], bool]
    ) -> "Pipeline":
        """Return one that names nobody, and goes on taking many looks at every face."""
        pipeline = cls(
            perception, Arbiter(Galleries.fit((), (), perception.networks.calibrations)), {}
        )
        pipeline._is_enrollee = is_enrollee
        return pipeline

    def step(self, event: RoomEvent) -> StepResult:
        self._at_s = event.at_s
        if self._parameters.follows_bodies:
            self.perception.sight.body_parameters = self._parameters.bodies
        if isinstance(event, SensorChange):
            self.presence.working[event.modality] = event.state is SensorState.WORKING
        # A command overtakes the room's waiting events, so it must not let a stay run out.
        overtakes = isinstance(event, CommandUnderWay | VoiceCommand)
        percept = self.perception.step(event)
        if overtakes or percept.speaking:
            self._lips.note_speech(event.at_s)
        if overtakes:
            self._lips.note_turn(is_plain=False)
        result = self._judge(percept, passes_time=not overtakes)
        # With no microphone to hear the wake word, nothing warns of a command.
        is_unwarned = self.has_satellite and not self.presence.working[Modality.VOICE]
        may_skim = self._parameters.skims and not (is_unwarned and self._in_view)
        calm = may_skim and self.perception.sight.calm_faces()
        self.perception.skims = bool(calm) and not self._lips.is_wanted(event.at_s, calm)
        return result

    def finish(self) -> StepResult:
        """End what is under way, as at the end of a file."""
        result = self._judge(self.perception.finish())
        rest = self._arbiter.track_lessons(self.perception.room).release(math.inf)
        return replace(result, track_lessons=result.track_lessons + rest)

    def play(self, events: Iterable[RoomEvent]) -> Iterator[StepResult]:
        yield from map(self.step, events)
        yield self.finish()

    def read(self, occupied: bool | None, at_s: float) -> StepResult:
        """Take what the home's own occupancy sensor says, or None if it cannot be heard."""
        self.presence.read(occupied, at_s)
        return self._report()

    def drop(self, person_ids: Collection[str | None]) -> StepResult:
        """End these stays at once. It takes fresh evidence to begin them again."""
        for person_id in person_ids:
            self.presence.drop(person_id)
        self._namer.names = {id: n for id, n in self._namer.names.items() if n not in person_ids}
        self._people.drop(person_ids)
        self._recent.forget(person_ids)
        self._in_view = tuple(o for o in self._in_view if o.person_id not in person_ids)
        return self._report()

    def empty(self) -> None:
        """Forget everybody, named or not, and the occupancy sensor."""
        self.presence.read(None, self._at_s)
        self.presence.expire(math.inf)
        self._arbiter.drop_lessons(self.perception.room)
        self._namer.names, self._people = {}, PersonNamer(self._parameters.people)
        self._in_view, self._recent = (), RecentTurns()
        self._report()

    def note_elsewhere(self, since_s: Mapping[str, float]) -> StepResult | None:
        """End the stays of those whose faces other rooms have seen since these times."""
        here = since_s.keys() & self.presence.stays.keys()
        if gone := [id for id in here if self.presence.has_moved_on(id, since_s[id], self._at_s)]:
            self.presence.forget_nameless(self._at_s)
            return self.drop(gone)
        return None

    def _report(self) -> StepResult:
        return StepResult(self._at_s, moves=tuple(self.presence.report(self.names, Departure.GONE)))

    def _judge(self, percept: Percept, passes_time: bool = True) -> StepResult:
        presence, at_s = self.presence, self._at_s
        faces, people = (None, None) if percept.tracks is None else self._see(percept)
        found_screen = faces is not None and self._notes_new_screen()
        turns = tuple(map(self._hear, percept.heard))
        outcomes = {encounter: self._consider(encounter) for encounter in percept.complete}
        if began := percept.begun and self._speaker(percept.begun).verdict.person_id:
            presence.begin_speech(began, at_s)
        ran_out = passes_time and presence.pass_time(percept.speaking, at_s)
        changed = ran_out or turns or began or faces is not None
        if self._parameters.names_first_words:
            self.perception.hears_beginnings = presence.awaits_speaker(at_s)
        moves = tuple(presence.report(self.names)) if changed else ()
        return StepResult(
            at_s,
            faces,
            turns,
            percept.speaking,
            moves,
            outcomes,
            percept.skips,
            people,
            found_screen,
            self._arbiter.track_lessons(self.perception.room).release(at_s),
        )

    def _see(self, percept: Percept) -> tuple[tuple[NamedFace, ...], tuple[PersonTrack, ...]]:
        tracks, galleries = percept.tracks or (), self._arbiter.galleries
        verdicts = self._arbiter.see(self.perception.room, tracks)
        if source := (self.sources or {}).get(Modality.FACE):
            by_track = self._arbiter.track_lessons(self.perception.room)
            by_track.see(tracks, verdicts, galleries, source)
        faces = self._namer.name(tracks, verdicts, self.presence.stays)
        people = self._people.name(percept.bodies, faces, galleries, self._at_s)
        if self._is_enrollee is None:
            strangers = {p.face.id for p in people if p.face and p.is_stranger}
            for id, verdict in verdicts.items():
                is_plain = id in strangers and not galleries.leans(Modality.FACE, verdict)
                self.perception.settle(id, steady=is_plain or verdict.person_id is not None)
        self.presence.see(people, self._at_s)
        self._in_view = tuple(person.occupant for person in people)
        return with_reasons(faces, people), people

    def _notes_new_screen(self) -> bool:
        before, self._screen_ids = self._screen_ids, {s.id for s in self.perception.screens.screens}
        if is_new := bool(self._screen_ids - before):  # Whoever is out of view may have been on it.
            self.presence.keep_only_seen(self._at_s)
            self._arbiter.drop_lessons(self.perception.room)
        return is_new

    def _hear(self, encounter: Encounter) -> SpeechTurn:
        speaker = self._speaker(encounter)
        self._recent.note(encounter, speaker)
        self.perception.sight.note_speaker(speaker.track_id)
        seen, verdict = speaker.track_id is not None, speaker.verdict
        self._lips.note_turn(is_plain=seen and speaker.voice.sure)
        if speaker.is_presumed and verdict.person_id:
            self.presence.begin_speech(verdict.person_id, self._at_s)
        else:
            if seen or verdict.person_id not in self.next_door:
                self._people.hear(verdict, speaker.track_id, self._arbiter.galleries)
            self.presence.hear(verdict, seen, encounter.utterance.end_s, self._at_s)
        return SpeechTurn.of(encounter, speaker, self.names)

    def _speaker(self, encounter: Encounter) -> Speaker:
        if encounter.command and Flaw.MIXED in encounter.utterance.flaws:
            return by_voice(encounter.utterance, self._arbiter.galleries)
        speaker = self._arbiter.hear(encounter, self._context(encounter))
        is_doubtful = self._may_be_a_screen_s(encounter, speaker)
        return Speaker(Verdict(), speaker.voice) if is_doubtful else speaker

    def _context(self, encounter: Encounter) -> Context:
        said, presence = encounter.utterance, self.presence
        return Context(
            self._in_view,
            presence.out_of_view(),
            self._recent.before(encounter),
            not encounter.command and self.perception.screens.was_playing(said.start_s, said.end_s),
            self._parameters.context,
        )

    def _may_be_a_screen_s(self, encounter: Encounter, speaker: Speaker) -> bool:
        """While a screen plays, a voice alone is believed only if more than a voice holds them."""
        said, name = encounter.utterance, speaker.verdict.person_id
        if name is None or encounter.command or self.presence.is_vouched_for(name):
            return False
        return self.perception.screens.was_playing(said.start_s, said.end_s)

    def _consider(self, encounter: Encounter) -> Outcome:
        outcome = Outcome()
        if (sources := self.sources) is not None:
            if encounter.command:
                sources = {**sources, Modality.VOICE: satellite_in(encounter.room)}
            outcome = self._arbiter.consider(encounter, sources, self._context(encounter))
            if not encounter.tracks and any(x.person_id in self.next_door for x in outcome.lessons):
                outcome = Outcome(reason=Reason.CONTRADICTED)  # It may be a relative's voice.
            if outcome.reason is not Reason.BOTH_SURE:
                self._lips.note_turn(is_plain=False)
        # Naming needs the audio/video offset too, so it is estimated where nothing is learned.
        if (face := self._true_pair(encounter)) is not None:
            encounter.lips.note_true(face)
        return outcome

    def _true_pair(self, encounter: Encounter) -> Track | None:
        """Return the face that is known to have spoken, on other evidence than its lips."""
        if self._is_enrollee is None:
            return self._arbiter.true_pair(encounter)
        is_alone = len(encounter.tracks) == 1 and self._is_enrollee(encounter.utterance)
        return encounter.tracks[0] if is_alone else None
