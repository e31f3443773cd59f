"""Enrolls a scenario's members, and plays its scenes through the pipeline, learning as it goes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.learning.gallery_update import plan_update
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.daemon.satellite_stream import Chunk
from kinfolk.errors import BadInputError, RefusedError
from kinfolk.files import MediaFile
from kinfolk.household.enrollments import enroll_files
from kinfolk.household.household import Household
from kinfolk.lab.media import command_of, open_path
from kinfolk.lab.scenarios.composition import compose
from kinfolk.lab.scenarios.labels import Labels, Point
from kinfolk.lab.scenarios.overrides import overridden
from kinfolk.lab.scenarios.scenario import Scenario, Scene
from kinfolk.lab.scenarios.scoring import (
    PresenceScorer,
    Scores,
    ToldTurn,
    score_lesson,
    score_turns,
)
from kinfolk.offline.replay import GAP_S
from kinfolk.pipeline.events import Presence, Topic
from kinfolk.pipeline.pipeline import Pipeline, PipelineParameters, StepResult
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import Frame
from kinfolk.sensing.perception import Perception, RoomEvent
from kinfolk.sensing.vision.geometry import centre
from kinfolk.settings import DEFAULT_ROOM
from kinfolk.sources.files.media import Photo
from kinfolk.values import Box, Clip, Crop, Encounter, Lesson
from kinfolk.words import Modality


class ScenarioPlayer:
    """The household must be empty. What one scene teaches holds in the next."""

    def __init__(
        self,
        scenario: Scenario,
        household: Household,
        parameters: PipelineParameters,
        learning: bool,
    ) -> None:
        self.problems: list[str] = []
        """What enrollment refused or left out."""
        self._scenario, self._household, self._parameters = scenario, household, parameters
        self._sources = dict.fromkeys(Modality, "scenario") if learning else None
        self._arbiter = Arbiter(self._enroll())
        self._lessons: list[Lesson] = []
        self._truths = WeakKeyDictionary[Crop | Clip, set[str] | None]()
        """Whose each face and clip is. A lesson may be held until a later scene releases it."""
        self._teachable = WeakKeyDictionary[Crop | Clip, Scores]()
        self._start_s = GAP_S
        self._size_px = (1, 1)

    def enrolled_by(self, modality: Modality) -> list[str]:
        """Ask before any scene is played, because a face or a voice can also be learned."""
        references = self._arbiter.galleries.references
        return sorted({r.person_id for r in references if r.modality is modality})

    def play(self, scene: Scene, scores: Scores) -> None:
        """Add the scene's scores to those given."""
        if scene.clips:
            self._play(scene, compose(scene, self._start_s), scores)
        for recording in self._scenario.recordings_of(scene):
            self._play(scene, self._read(recording), scores)

    def _enroll(self) -> Galleries:
        """People are known by their names from here on: ids are random, and set their order."""
        household, names = self._household, {}
        for name, member in self._scenario.members.items():
            files = [MediaFile(str(file), file) for file in member.enrolled]
            try:
                enrolled = enroll_files(household, name, files, twin=False)
            except RefusedError as error:
                self.problems.append(str(error))
            else:
                self.problems += [problem.error for problem in enrolled.problems]
                names[enrolled.id] = name
        references = [replace(r, person_id=names[r.person_id]) for r in household.references()]
        return Galleries.fit(references, (), household.networks.calibrations)

    def _play(self, scene: Scene, events: Iterable[RoomEvent | Chunk], scores: Scores) -> None:
        household, labels = self._household, scene.labels(self._scenario.members)
        parameters = self._parameters
        if scene.leave_after_s:
            parameters = overridden(parameters, f"presence.leave_after_s={scene.leave_after_s}")
        pipeline = Pipeline(
            Perception(household.networks, DEFAULT_ROOM, AvOffset.of_a_file(), scene.ignore),
            self._arbiter,
            {name: name for name in labels.members},
            self._sources,
            parameters,
        )
        presence = PresenceScorer(scores, labels, parameters.presence.leave_after_s)
        turns: list[ToldTurn] = []
        learned_s = self._start_s
        for result in pipeline.play(self._delivered(events)):
            self._follow(result, presence)
            presence.listed = [entry.id for entry in pipeline.presence.present]
            presence.is_occupied = pipeline.presence.occupancy.held_by is not None
            screens = pipeline.perception.screens.screens
            middles = {screen.id: tuple(np.mean(screen.corners, axis=0)) for screen in screens}
            presence.see_screens(middles, result.at_s - self._start_s)
            for turn in result.turns:
                span_s, speech = self._span_s(turn.encounter), turn.speech
                turns.append(ToldTurn(*span_s, speech.speech_s, speech.id, speech.command))
            if result.found_screen:  # What is waiting may have been learned from it.
                self._lessons = []
            self._note_truths(result, labels)
            for encounter in result.outcomes:
                self._note_teachable(encounter, scores)
            self._lessons += result.lessons
            if result.at_s - learned_s >= household.settings.learning.every_s:
                learned_s = result.at_s
                self._learn(scores)
        self._learn(scores)
        presence.finish(result.at_s - self._start_s)
        score_turns(scores, labels, turns)
        scores.scenes += 1
        self._start_s = round(result.at_s + GAP_S)

    def _follow(self, result: StepResult, presence: PresenceScorer) -> None:
        at_s = result.at_s - self._start_s
        presence.pass_time(at_s)
        for move in result.moves:
            if isinstance(move.subject, Presence):
                note = presence.arrive if move.topic is Topic.ARRIVED else presence.leave
                note(move.subject.id, at_s)
            else:
                (presence.occupy if move.topic is Topic.OCCUPIED else presence.vacate)(at_s)
        if result.faces is not None:
            presence.named_faces = [
                (name, self._point(track.face.box))
                for track in result.faces
                if (name := track.verdict.person_id) and not track.skipped
            ]
        if result.people is not None:
            presence.named_bodies = [
                (name, self._point(person.box))
                for person in result.people
                if (name := person.verdict.person_id) and not person.is_tangled
            ]

    def _note_truths(self, result: StepResult, labels: Labels) -> None:
        tracks = [named.face for named in result.faces or ()]
        for encounter in result.outcomes:
            self._truths[encounter.utterance.clip] = labels.heard(*self._span_s(encounter))
            tracks += encounter.tracks
        for look in (x for track in tracks for x in track.looks if x.crop not in self._truths):
            self._truths[look.crop] = labels.seen(self._point(look.box), look.at_s - self._start_s)

    def _note_teachable(self, encounter: Encounter, scores: Scores) -> None:
        galleries, said = self._arbiter.galleries, encounter.utterance
        sure = {v.person_id for v in galleries.judge_faces(encounter.tracks).values() if v.sure}
        if sure & (self._truths[said.clip] or set()) and not galleries.judge_voice(said).sure:
            scores.teachable += 1
            self._teachable[said.clip] = scores

    def _learn(self, scores: Scores) -> None:
        galleries, lessons, self._lessons = self._arbiter.galleries, self._lessons, []
        update = plan_update(galleries, lessons, self._arbiter.strangers())
        for lesson in update.learned:
            capture = lesson.capture
            score_lesson(scores, capture.modality, lesson.person_id, self._truths[capture.media])
            if counted_in := self._teachable.pop(capture.media, None):
                counted_in.teachable_learned += 1
        if update.learned:
            self._arbiter.galleries = update.applied_to(galleries)

    def _read(self, recording: Path) -> Iterator[RoomEvent]:
        with open_path(recording) as media:
            if isinstance(media, Photo):
                raise BadInputError(f"{recording} is a photo. Place it in a scene as a clip.")
            for event in media.events():
                yield replace(event, at_s=self._start_s + event.at_s)
            if media.damage:
                raise BadInputError(media.damage)

    def _delivered(self, events: Iterable[RoomEvent | Chunk]) -> Iterator[RoomEvent]:
        """Turn what the satellite heard into a command, and note the frames' size."""
        is_sized = False
        for event in events:
            if isinstance(event, Frame) and not is_sized:
                height, width = event.pixels.grey().shape
                self._size_px, is_sized = (width, height), True
            if not isinstance(event, Chunk):
                yield event
            elif command := command_of(event, self._household.networks, self._arbiter.galleries):
                yield command

    def _span_s(self, encounter: Encounter) -> tuple[float, float]:
        utterance = encounter.utterance
        return utterance.start_s - self._start_s, utterance.end_s - self._start_s

    def _point(self, box: Box) -> Point:
        x, y = centre(box)
        return x / self._size_px[0], y / self._size_px[1]
