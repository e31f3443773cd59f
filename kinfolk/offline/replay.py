"""Plays recordings through the pipeline as one room's sensors: to learn, and to show why."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.learning.gallery_update import plan_update
from kinfolk.cancellation import stop_if_cancelled
from kinfolk.errors import BadInputError, RefusedError
from kinfolk.files import MediaFile
from kinfolk.household.household import Household
from kinfolk.household.lessons import MAX_LESSONS, learn, lessons_in
from kinfolk.household.offsets import perception_of
from kinfolk.offline.trace import Row, Trace
from kinfolk.pipeline.events import Learned
from kinfolk.pipeline.pipeline import Pipeline, PipelineParameters
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import SensorEvent
from kinfolk.settings import Room
from kinfolk.sources.files.media import open_media
from kinfolk.sources.files.recordings import Recording
from kinfolk.store.tallies import Tally
from kinfolk.values import Lesson
from kinfolk.words import Modality

# Each file is an occasion of its own, so nothing carries over as if it were one conversation.
GAP_S = 600.0
_TRY_AFTER_LESSONS = 32


@dataclass(frozen=True)
class ReplayOptions:
    learning: bool = True
    """Without it, nothing at all is stored."""
    events: bool = False
    reasons: bool = False
    """Also give the reason for each face or utterance that was passed over."""


@dataclass
class Played:
    file: str
    seen: list[str] = field(default_factory=list)
    heard: list[str] = field(default_factory=list)
    utterances: int = 0
    lessons: int = 0
    untaught: Counter[str] = field(default_factory=Counter)
    error: str | None = None
    events: list[Row] = field(default_factory=list)


@dataclass
class Replay:
    files: list[Played] = field(default_factory=list)
    learned: list[Learned] = field(default_factory=list)
    learning: bool = True


def replay_files(
    household: Household, room: Room, files: Iterable[MediaFile], options: ReplayOptions
) -> Replay:
    if not (household.names() or options.events):
        raise RefusedError(
            "Nobody is enrolled, so there is nothing to learn.", "Run `kinfolk enroll`."
        )
    player = _Player(household, room, options)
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
    if options.learning:
        player.store()
    return player.replay


class _Player:
    def __init__(self, household: Household, room: Room, options: ReplayOptions) -> None:
        self.replay = Replay(learning=options.learning and household.settings.learning.enabled)
        self._household, self._room, self._options = household, room, options
        with household.lock:
            self._galleries, self._names = household.galleries, household.names()
        self._arbiter = Arbiter(self._galleries)
        self._latest_s = 0.0
        self._tally = Tally()
        self._lessons: list[Lesson] = []
        """Nothing is stored until the end, so that a replay which is stopped leaves nothing."""
        self._tried = 0

    def play(self, recording: Recording, played: Played) -> None:
        household, start_s = self._household, round(self._latest_s + GAP_S)
        pipeline = Pipeline(
            perception_of(household, self._room, AvOffset.of_a_file()),
            self._arbiter,
            self._names,
            dict.fromkeys(Modality, played.file) if self.replay.learning else None,
            replace(PipelineParameters.of(household.settings, self._room), names_first_words=False),
        )
        trace = Trace(self._room.name, self._names, start_s, self._options.reasons)
        seen: set[str | None] = set()
        heard: set[str | None] = set()
        for result in pipeline.play(self._shifted(recording.events(), start_s)):
            seen.update(person.verdict.person_id for person in result.people or ())
            heard.update(turn.speech.id for turn in result.turns)
            if result.found_screen:  # What was learned so far may have been on it.
                self._lessons = [x for x in self._lessons if x.capture.source != played.file]
            self._lessons += (lessons := lessons_in(result, self._tally))
            played.utterances += len(result.turns)
            played.lessons += len(lessons)
            played.untaught.update(o.reason for o in result.outcomes.values() if o.reason)
            if self._options.events:
                trace.note(result)
            if len(self._lessons) - self._tried >= _TRY_AFTER_LESSONS:
                self._rehearse()
        played.events = trace.rows()
        played.seen = [name for id, name in self._names.items() if id in seen]
        played.heard = [name for id, name in self._names.items() if id in heard]

    def store(self) -> None:
        stop_if_cancelled()
        for first in range(0, len(self._lessons), MAX_LESSONS):
            batch = self._lessons[first : first + MAX_LESSONS]
            learned, refused = learn(self._household, batch, self._arbiter.strangers())
            self.replay.learned += learned
            self._tally.untaught.update(refused)
        self._household.store.tallies.add(self._tally)

    def _rehearse(self) -> None:
        """Go on with the galleries that the lessons would give, holding only those that count."""
        update = plan_update(self._galleries, self._lessons, self._arbiter.strangers())
        self._tally.untaught.update(reason for _, reason in update.refused)
        self._lessons, self._tried = list(update.learned), len(update.learned)
        self._arbiter.galleries = update.applied_to(self._galleries)

    def _shifted(self, events: Iterable[SensorEvent], start_s: float) -> Iterator[SensorEvent]:
        for event in events:
            self._latest_s = start_s + event.at_s
            yield replace(event, at_s=self._latest_s)
