"""Feeds recordings through the pipeline as one room's sensors, and learns from them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.daemon.household import Household
from kinfolk.daemon.learner import MAX_LESSONS, Learner
from kinfolk.daemon.news import Learned
from kinfolk.daemon.pipeline import Pipeline
from kinfolk.errors import BadInputError, RefusedError
from kinfolk.files import MediaFile
from kinfolk.sensing.events import Event
from kinfolk.sensing.media import Recording, open_media
from kinfolk.settings import Room
from kinfolk.words import Modality

# Each file is an occasion of its own, so nothing carries over as if it were one conversation.
GAP_S = 600.0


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
            "Nobody is enrolled, so there is nothing to learn. Run `kinfolk enroll`."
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
        self._offset = household.clock_offset(None)
        self._latest_s = 0.0

    def play(self, recording: Recording, played: Played) -> None:
        room, names = self._room, self._household.names()
        senses = self._household.senses(room, self._offset)
        sources = dict.fromkeys(Modality, played.file) if self.replay.learning else None
        pipeline = Pipeline(room.name, senses, self._arbiter, sources)
        seen: set[str | None] = set()
        heard: set[str | None] = set()
        for consequences in pipeline.play(self._shifted(recording.events())):
            seen.update(f.verdict.person_id for f in consequences.faces or () if f.track.alive)
            for voice in consequences.voices:
                played.utterances += 1
                heard.add(voice.speaker.verdict.person_id)
                self._learner.heard(voice.speaker)
            for outcome in consequences.outcomes:
                self._learner.take(outcome)
                played.lessons += len(outcome.lessons)
                played.untaught.update([outcome.reason] if outcome.reason else [])
            if self._learner.waiting >= MAX_LESSONS // 2:
                self._evolve()
        played.seen = [name for id, name in names.items() if id in seen]
        played.heard = [name for id, name in names.items() if id in heard]

    def finish(self) -> None:
        self._evolve()
        self._learner.store_tally()
        if self.replay.learning:
            self._household.keep_clock_offset(None, self._offset)

    def _evolve(self) -> None:
        self.replay.learned += self._learner.evolve(self._arbiter.strangers())
        self._arbiter.galleries = self._household.galleries

    def _shifted(self, events: Iterable[Event]) -> Iterator[Event]:
        start_s = round(self._latest_s + GAP_S)
        for event in events:
            self._latest_s = start_s + event.at_s
            yield replace(event, at_s=self._latest_s)
