"""Feeds recordings through the pipeline as one room's sensors, and learns from them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from kinfolk.arbiter.arbiter import Arbiter, Outcome
from kinfolk.arbiter.learning.gallery_update import as_reference, plan_update
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.cancellation import stop_if_cancelled
from kinfolk.daemon.learner import MAX_LESSONS, Learner
from kinfolk.errors import BadInputError, RefusedError
from kinfolk.files import MediaFile
from kinfolk.household.household import Household
from kinfolk.pipeline.events import Learned
from kinfolk.pipeline.pipeline import Pipeline
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import SensorEvent
from kinfolk.settings import Room
from kinfolk.sources.files.media import Recording, open_media
from kinfolk.values import Lesson
from kinfolk.words import Modality

# Each file is an occasion of its own, so nothing carries over as if it were one conversation.
GAP_S = 600.0
_TRY_AFTER_LESSONS = 32


@dataclass
class Played:
    file: str
    seen: list[str] = field(default_factory=list)
    heard: list[str] = field(default_factory=list)
    utterances: int = 0
    lessons: int = 0
    untaught: Counter[str] = field(default_factory=Counter)
    error: str | None = None


@dataclass
class Replay:
    files: list[Played] = field(default_factory=list)
    learned: list[Learned] = field(default_factory=list)
    learning: bool = True


def replay_files(household: Household, room: Room, files: Iterable[MediaFile]) -> Replay:
    if not household.names():
        raise RefusedError(
            "Nobody is enrolled, so there is nothing to learn.", "Run `kinfolk enroll`."
        )
    player = _Player(household, room)
    for file in files:
        played = Played(file.name)
        try:
            with open_media(file) as media:
                if not isinstance(media, Recording):
                    raise BadInputError(f"{file.name} is a photo, and only recordings replay.")
                player.play(media, played)
                played.error = media.damage
        except BadInputError as error:
            played.error = str(error)
        player.replay.files.append(played)
    player.finish()
    return player.replay


class _Player:
    def __init__(self, household: Household, room: Room) -> None:
        self.replay = Replay(learning=household.settings.learning.enabled)
        self._household = household
        self._room = room
        self._arbiter = Arbiter(household.galleries)
        self._learner = Learner(household)
        self._latest_s = 0.0
        self._lessons: list[Lesson] = []
        """Nothing is stored until the end, so that a replay which is stopped leaves nothing."""
        self._tried = 0

    def play(self, recording: Recording, played: Played) -> None:
        room, names = self._room, self._household.names()
        perception = self._household.perception(room, AvOffset.of_a_file())
        sources = dict.fromkeys(Modality, played.file) if self.replay.learning else None
        pipeline = Pipeline(room.name, perception, self._arbiter, sources)
        seen: set[str | None] = set()
        heard: set[str | None] = set()
        for result in pipeline.play(self._shifted(recording.events())):
            seen.update(f.verdict.person_id for f in result.faces or () if f.track.alive)
            for voice in result.voices:
                played.utterances += 1
                heard.add(voice.speaker.verdict.person_id)
                self._learner.heard(voice.speaker)
            for outcome in result.outcomes:
                self._lessons += outcome.lessons
                self._learner.take(Outcome(reason=outcome.reason))
                played.lessons += len(outcome.lessons)
                played.untaught.update([outcome.reason] if outcome.reason else [])
            if len(self._lessons) - self._tried >= _TRY_AFTER_LESSONS:
                self._rehearse()
        played.seen = [name for id, name in names.items() if id in seen]
        played.heard = [name for id, name in names.items() if id in heard]

    def finish(self) -> None:
        stop_if_cancelled()
        for first in range(0, len(self._lessons), MAX_LESSONS):
            self._learner.take(Outcome(tuple(self._lessons[first : first + MAX_LESSONS])))
            self.replay.learned += self._learner.evolve(self._arbiter.strangers())
        self._learner.store_tally()

    def _rehearse(self) -> None:
        """Go on with the galleries that the lessons would give, holding only those that count."""
        stored = self._household.galleries
        evolution = plan_update(stored, self._lessons, self._arbiter.strangers())
        for _, reason in evolution.refused:
            self._learner.take(Outcome(reason=reason))
        self._lessons, self._tried = list(evolution.learned), len(evolution.learned)
        references = [r for r in stored.references if r.sample_id not in evolution.dropped]
        references += [as_reference(x, -1 - i) for i, x in enumerate(self._lessons)]
        self._arbiter.galleries = Galleries.fit(references, stored.rejections, stored.calibrations)

    def _shifted(self, events: Iterable[SensorEvent]) -> Iterator[SensorEvent]:
        start_s = round(self._latest_s + GAP_S)
        for event in events:
            self._latest_s = start_s + event.at_s
            yield replace(event, at_s=self._latest_s)
