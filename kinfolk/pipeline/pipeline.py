"""The one pipeline: a synchronous step from a room's event to its consequences."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from kinfolk.arbiter.arbiter import Arbiter, Outcome
from kinfolk.arbiter.recognition.speaker import Speaker
from kinfolk.sensing.events import Event
from kinfolk.sensing.perception import Sensed, Senses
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
class Consequences:
    faces: tuple[Face, ...] | None = None
    """All the faces in view, or None if the event brought no news of them."""
    voices: tuple[Voice, ...] = ()
    speaking: bool = False
    outcomes: tuple[Outcome, ...] = ()
    began: str | None = None
    """The member who has begun to speak, if the first words are enough to tell."""


class Pipeline:
    def __init__(
        self, room: str, senses: Senses, arbiter: Arbiter, sources: Mapping[Modality, str] | None
    ) -> None:
        """`sources` names the sensors for lessons. Without it, nothing is learned."""
        self.room = room
        self.senses = senses
        self._arbiter = arbiter
        self._sources = sources

    def step(self, event: Event) -> Consequences:
        return self._judge(self.senses.step(event))

    def play(self, events: Iterable[Event]) -> Iterator[Consequences]:
        """The file driver: drops nothing, and gives the same result every time."""
        yield from map(self.step, events)
        yield self._judge(self.senses.finish())

    def _judge(self, sensed: Sensed) -> Consequences:
        faces = None
        if sensed.tracks is not None:
            verdicts = self._arbiter.see(self.room, sensed.tracks)
            faces = tuple(Face(track, verdicts[track.id]) for track in sensed.tracks)
            for face in faces:
                self.senses.settle(face.track.id, steady=face.verdict.person_id is not None)
        voices = tuple(Voice(heard, self._arbiter.hear(heard)) for heard in sensed.heard)
        outcomes = []
        for encounter in sensed.complete:
            if self._sources is not None:
                outcomes.append(self._arbiter.consider(encounter, self._sources))
            # Naming needs the clock offset too, so it is estimated even where nothing is learned.
            if (track := self._arbiter.true_pair(encounter)) is not None:
                self.senses.note_true_pair(encounter, track)
        began = self._arbiter.hear(sensed.begun).verdict.person_id if sensed.begun else None
        return Consequences(faces, voices, sensed.speaking, tuple(outcomes), began)
