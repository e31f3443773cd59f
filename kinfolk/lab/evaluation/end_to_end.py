"""Households that learn through the whole pipeline, from clips in which lips can be read."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.embeddings.interface import Networks
from kinfolk.enrollment.files.importer import import_files
from kinfolk.enrollment.roster import Roster
from kinfolk.files import MediaFile
from kinfolk.household.gallery_cache import as_if_enrolled
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.takes import Take
from kinfolk.lab.evaluation.encounters import Staged
from kinfolk.lab.evaluation.footage import Change, Footage
from kinfolk.lab.evaluation.rules import Learner, Rule
from kinfolk.lab.evaluation.scores import Figures, Mark, mark
from kinfolk.pipeline.pipeline import Pipeline, PipelineParameters, StepResult
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import Tick
from kinfolk.sensing.perception import Perception
from kinfolk.settings import DEFAULT_ROOM, Settings
from kinfolk.values import Audio, Reference
from kinfolk.words import Modality

RULES = Rule.NONE, Rule.KINFOLK, Rule.TRUTH
_TRIES = 4
"""Of each examined clip of a member, with other noise or at another moment."""
_FALSE_CLIPS = 3
"""In each visit but a member's own."""
_UNLABELLED = "anybody"
_FRAME_S, _BETWEEN_VISITS_S = 0.04, 600.0


class Occasion(StrEnum):
    OWN = "a member talks"
    TELEVISION = "a member chats under a louder television"
    VISITOR = "a visitor talks"
    DROWNED = "a visitor chats under a member's louder voice"


@dataclass(frozen=True)
class Split:
    """How many of a person's clips, in order, are enrolled and at the end examined."""

    enrolled: int
    examined: int
    others_in_view: bool = False
    """Only the speaker is labelled, so learned faces cannot be checked, and are not counted."""

    def lived(self, person: Person) -> Sequence[Path]:
        return person.files[self.enrolled : -self.examined]


@dataclass(frozen=True, eq=False)
class _Visit:
    occasion: Occasion
    clips: Sequence[Path]
    seen: str
    heard: str
    over: Audio | None = None


@dataclass
class Tally:
    """What one kind of visit taught Kinfolk."""

    utterances: int = 0
    learned: int = 0
    learned_wrongly: int = 0
    untaught: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Lived:
    change: Change
    figures: dict[Rule, Figures]
    """Of the changed modality alone, on clips that no household met."""
    learned: dict[Rule, int]
    """Samples of that modality."""
    occasions: dict[Occasion, Tally]


def enroll(
    people: Iterable[Person], split: Split, networks: Networks
) -> dict[Person, list[Reference]]:
    """Each as the first of a household, so that they can be members of several."""
    references, ids = {}, count(1)
    for person in people:
        files = [MediaFile(str(file), file) for file in person.files[: split.enrolled]]
        roster = Roster(person.name, (), {}, networks.calibrations)
        captures = import_files(files, networks, roster).captures
        references[person] = as_if_enrolled(person.name, captures, networks, ids)
    return references


class Study:
    """Adds up households that all meet one change. Whoever is no member is a stranger."""

    def __init__(self, people: Sequence[Person], split: Split, footage: Footage) -> None:
        self._people, self._split, self._footage = people, split, footage
        self._trials = cache(footage.trials)
        self._marks: dict[Rule, list[Mark]] = defaultdict(list)
        self._learned = Counter[Rule]()
        self._occasions = {occasion: Tally() for occasion in Occasion}

    def live(self, references: Sequence[Reference], rng: np.random.Generator) -> None:
        networks, pupil = self._footage.networks, self._footage.change.pupil
        enrolled = Galleries.fit(references, (), networks.calibrations)
        learners = {rule: Learner(rule, enrolled) for rule in RULES}
        names = {r.person_id for r in references}
        room = _Room(self._footage, learners[Rule.KINFOLK], names)
        visits = list(self._visits(names, rng))
        for visit in (visits[i] for i in rng.permutation(len(visits))):
            seen = _UNLABELLED if self._split.others_in_view else visit.seen
            met = room.receive(replace(visit, seen=seen), self._occasions[visit.occasion])
            if visit.occasion is Occasion.OWN:
                learners[Rule.TRUTH].live(met)
        trials = list(self._examination(names))
        for rule, learner in learners.items():
            if gallery := learner.galleries.fitted.get(pupil):
                self._marks[rule] += mark(gallery, trials)
            self._learned[rule] += sum(x.capture.modality is pupil for x in learner.learned)

    def result(self) -> Lived:
        figures = {rule: Figures.of(self._marks[rule]) for rule in RULES}
        return Lived(self._footage.change, figures, dict(self._learned), self._occasions)

    def _visits(self, names: set[str], rng: np.random.Generator) -> Iterator[_Visit]:
        """A television has the voice of a stranger who is near in the corpus: often of one sex."""
        lived, talk = self._split.lived, self._footage.endless_talk
        others = {i: p for i, p in enumerate(self._people) if p.name not in names}
        members = {i: p for i, p in enumerate(self._people) if p.name in names}
        for number, (place, member) in enumerate(members.items()):
            near = others[min(others, key=lambda i: abs(i - place))]
            own, theirs = lived(member), lived(near) or near.files
            yield _Visit(Occasion.OWN, own, member.name, member.name)
            if self._footage.change.pupil is Modality.VOICE:  # Only a sure face could teach it.
                yield _Visit(
                    Occasion.TELEVISION, own[:_FALSE_CLIPS], member.name, near.name, talk(theirs)
                )
            if number % 2:
                yield _Visit(Occasion.VISITOR, theirs[:_FALSE_CLIPS], near.name, near.name)
            else:
                yield _Visit(
                    Occasion.DROWNED, theirs[:_FALSE_CLIPS], near.name, member.name, talk(own)
                )

    def _examination(self, names: set[str]) -> Iterator[tuple[str, Take]]:
        """Nothing of a stranger should have been learned, so all their clips are trials."""
        for person in self._people:
            is_member = person.name in names
            for clip in person.files[-self._split.examined :] if is_member else person.files:
                for take in self._trials(clip, _TRIES if is_member else 1):
                    yield person.name, take


class _Room:
    """The daemon's pipeline with its default settings. It learns after each visit."""

    def __init__(self, footage: Footage, learner: Learner, names: set[str]) -> None:
        self._footage, self._learner = footage, learner
        self._truth = dict.fromkeys(Modality, "")
        """Given as the sources, it marks every lesson."""
        self._pipeline = Pipeline(
            Perception(footage.networks, DEFAULT_ROOM, AvOffset()),
            learner.arbiter,
            {name: name for name in names},
            self._truth,
            replace(PipelineParameters.of(Settings()), names_first_words=False),
        )
        self._at_s = 0.0

    def receive(self, visit: _Visit, tally: Tally) -> list[Staged]:
        """Return what true labels can learn from: each clip's longest utterance."""
        self._truth |= {Modality.FACE: visit.seen, Modality.VOICE: visit.heard}
        results, starts_s = [], []
        for clip in visit.clips:
            starts_s.append(self._at_s)
            for event in self._footage.events(clip, self._at_s, visit.over):
                results.append(self._pipeline.step(event))
            self._at_s = event.at_s + _FRAME_S
        self._at_s += _BETWEEN_VISITS_S
        results += [self._pipeline.finish(), self._pipeline.step(Tick(self._at_s))]
        self._learn(results, tally)
        met = sorted(
            (e for r in results for e in r.outcomes), key=lambda e: e.utterance.clip.speech_s
        )
        longest = {bisect(starts_s, (e.utterance.start_s + e.utterance.end_s) / 2): e for e in met}
        return [Staged(encounter, dict(self._truth)) for encounter in longest.values()]

    def _learn(self, results: Sequence[StepResult], tally: Tally) -> None:
        outcomes = [outcome for result in results for outcome in result.outcomes.values()]
        update = self._learner.evolve([lesson for result in results for lesson in result.lessons])
        tally.utterances += len(outcomes)
        labelled = [x for x in update.learned if x.capture.source != _UNLABELLED]
        tally.learned += len(labelled)
        tally.learned_wrongly += sum(x.capture.source != x.person_id for x in labelled)
        tally.untaught.update(outcome.reason for outcome in outcomes if outcome.reason)
        tally.untaught.update(reason for _, reason in update.refused)
