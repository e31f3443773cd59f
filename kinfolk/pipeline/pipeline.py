"""The one pipeline: a synchronous step from a room's event to its result."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from kinfolk.arbiter.arbiter import Arbiter, Outcome
from kinfolk.arbiter.recognition.speaker import Speaker
from kinfolk.sensing.events import SensorEvent
from kinfolk.sensing.perception import Percept, Perception
from kinfolk.values import Encounter, Track, Verdict
from kinfolk.words import Modality


@dataclass(frozen=True, eq=False)
class Face:
    track: Track
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class Voice:
    encounter: Encounter
    speaker: Speaker


@dataclass(frozen=True, eq=False)
class StepResult:
    faces: tuple[Face, ...] | None = None
    """All the faces in view, or None if the event brought no news of them."""
    voices: tuple[Voice, ...] = ()
    speaking: bool = False
    outcomes: tuple[Outcome, ...] = ()
    began: str | None = None
    """The member who has begun to speak, if the first words are enough to tell."""


class Pipeline:
    def __init__(
        self,
        room: str,
        perception: Perception,
        arbiter: Arbiter,
        sources: Mapping[Modality, str] | None,
    ) -> None:
        """`sources` names the sensors for lessons. Without it, nothing is learned."""
        self.room = room
        self.perception = perception
        self._arbiter = arbiter
        self._sources = sources

    def step(self, event: SensorEvent) -> StepResult:
        return self._judge(self.perception.step(event))

    def play(self, events: Iterable[SensorEvent]) -> Iterator[StepResult]:
        """The file driver: drops nothing, and gives the same result every time."""
        yield from map(self.step, events)
        yield self._judge(self.perception.finish())

    def _judge(self, percept: Percept) -> StepResult:
        faces = None
        if percept.tracks is not None:
            verdicts = self._arbiter.see(self.room, percept.tracks)
            faces = tuple(Face(track, verdicts[track.id]) for track in percept.tracks)
            for face in faces:
                self.perception.settle(face.track.id, steady=face.verdict.person_id is not None)
        voices = tuple(Voice(heard, self._arbiter.hear(heard)) for heard in percept.heard)
        outcomes = []
        for encounter in percept.complete:
            if self._sources is not None:
                outcomes.append(self._arbiter.consider(encounter, self._sources))
            # Naming needs the clock offset too, so it is estimated even where nothing is learned.
            if (track := self._arbiter.true_pair(encounter)) is not None:
                self.perception.note_true_pair(encounter, track)
        began = self._arbiter.hear(percept.begun).verdict.person_id if percept.begun else None
        return StepResult(faces, voices, percept.speaking, tuple(outcomes), began)
