"""A corpus's people, read once and parted into those for tuning and those for testing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from kinfolk.embeddings.interface import Networks
from kinfolk.errors import BadInputError
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.reading import Condition, read_looks, read_speech
from kinfolk.lab.degrade import Acoustics
from kinfolk.lab.methods.interface import Enrolled, Specimen
from kinfolk.values import SAMPLE_RATE_HZ, Clip
from kinfolk.words import Modality

HOUSEHOLD = 5
MAX_MEMBERS = 30
MAX_STRANGERS = 150
MIN_MEMBERS = 6
"""Two members and a stranger for tuning, and as many for testing."""
ENROLLED_FILES = range(5, 11)
"""Half of a person's files, within these bounds."""
MAX_PROBES = 15
SPEECH_RANGE_S = (0.5, 4.0)
CLEAN = "clean"
CONDITIONS = (CLEAN, "degraded")
_DEALS = 50


@dataclass(frozen=True, eq=False)
class Subject:
    enrolled: tuple[Specimen, ...]
    """Empty for someone who only ever plays a stranger."""
    probes: dict[str, tuple[Specimen, ...]]
    """By condition. Every one comes from a file that was not enrolled."""


@dataclass(frozen=True, eq=False)
class Household:
    members: Sequence[Subject]
    strangers: Sequence[Subject]
    enrolled: Enrolled


class Side:
    """The people for tuning, or those for testing."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        self.subjects = subjects
        self.members = [subject for subject in subjects if subject.enrolled]
        self.household_size = min(HOUSEHOLD, len(self.members), len(subjects) - 1)
        self._household = cache(self._gather)

    def households(self, most: int, size: int | None = None) -> list[Household]:
        """Deal the members into households, and shuffle and deal again. No two are the same."""
        size, rng = size or self.household_size, np.random.default_rng(0)
        order, dealt = list(range(len(self.members))), []
        for _ in range(_DEALS):
            dealt += [sorted(order[i : i + size]) for i in range(0, len(order) - size + 1, size)]
            rng.shuffle(order)
        return [self._household(chosen) for chosen in list(dict.fromkeys(map(tuple, dealt)))[:most]]

    def _gather(self, chosen: tuple[int, ...]) -> Household:
        members = [self.members[i] for i in chosen]
        strangers = [subject for subject in self.subjects if subject not in members]
        return Household(members, strangers, Enrolled(tuple(m.enrolled for m in members)))


@dataclass(frozen=True, eq=False)
class Split:
    modalities: tuple[Modality, ...]
    tuning: Side
    testing: Side

    @classmethod
    def of(cls, modalities: tuple[Modality, ...], subjects: Sequence[Subject]) -> "Split":
        """Give a third of the members, and a third of the strangers, to tuning."""
        members = [subject for subject in subjects if subject.enrolled]
        strangers = [subject for subject in subjects if not subject.enrolled]
        few, some = max(len(members) // 3, MIN_MEMBERS // 2), len(strangers) // 3
        tuning, testing = members[:few] + strangers[:some], members[few:] + strangers[some:]
        return cls(modalities, Side(tuning), Side(testing))


class SpecimenReader:
    """A file counts only if it has every modality, so that all methods meet the same trials.

    With `at_random`, so many of a person's files enroll, from anywhere among them.
    """

    def __init__(
        self, networks: Networks, acoustics: Acoustics | None, at_random: int | None = None
    ) -> None:
        self._networks, self._acoustics, self._at_random = networks, acoustics, at_random
        self._fewest_files = (at_random or ENROLLED_FILES.start) + 1
        self._rng = np.random.default_rng(0)
        self.unusable = 0

    def split(
        self,
        people: Sequence[Person],
        allowed: Sequence[Modality],
        track: Callable[[Sequence[Person]], Iterable[Person]] = iter,
    ) -> Split:
        shuffled = [people[i] for i in np.random.default_rng(0).permutation(len(people))]
        able = [p for p in shuffled if p.may_enroll and len(p.files) >= self._fewest_files]
        members = able[:MAX_MEMBERS]
        strangers = [person for person in shuffled if not person.may_enroll][:MAX_STRANGERS]
        tried = [person.files[0] for person in members[:5]]
        modalities = tuple(
            modality
            for modality in allowed
            if 2 * sum(self._media(file, modality, CLEAN) is not None for file in tried)
            > len(tried)
        )
        readable = members + strangers if modalities else []
        subjects = [self._subject(person, modalities) for person in track(readable)]
        usable = [subject for subject in subjects if subject.probes[CLEAN]]
        if (found := sum(bool(subject.enrolled) for subject in usable)) < MIN_MEMBERS:
            raise BadInputError(
                f"A comparison needs {MIN_MEMBERS} people with {self._fewest_files} usable files "
                f"each, and there are {found}."
            )
        return Split.of(modalities, usable)

    def _subject(self, person: Person, modalities: Sequence[Modality]) -> Subject:
        count = np.clip(len(person.files) // 2, ENROLLED_FILES.start, ENROLLED_FILES[-1])
        files, enrolled = list(person.files), list[Specimen]()
        if self._at_random:
            count, files = self._at_random, [files[i] for i in self._rng.permutation(len(files))]
        while person.may_enroll and files and len(enrolled) < count:
            enrolled += self._specimens([files.pop(0)], modalities, CLEAN)
        spread = np.linspace(0, len(files) - 1, min(len(files), MAX_PROBES)).round().astype(int)
        probes = {c: self._specimens([files[i] for i in spread], modalities, c) for c in CONDITIONS}
        return Subject(tuple(enrolled), probes)

    def _specimens(
        self, files: Sequence[Path], modalities: Sequence[Modality], condition: str
    ) -> tuple[Specimen, ...]:
        read = [{m: self._media(file, m, condition) for m in modalities} for file in files]
        whole = tuple(Specimen(media) for media in read if None not in media.values())
        self.unusable += len(files) - len(whole)
        return whole

    def _media(self, file: Path, modality: Modality, condition: str) -> Any:
        try:
            if modality is Modality.FACE:
                light = Condition.CLEAN if condition == CLEAN else Condition.DIM
                return next((look.crop for look in read_looks(file, self._networks, light)), None)
            room = Condition.CLEAN if condition == CLEAN else Condition.FAR_FIELD
            clip = read_speech(file, self._networks, room, self._acoustics)
        except BadInputError:
            return None
        least_s, most_s = SPEECH_RANGE_S
        kept = Clip(clip.audio[: round(most_s * SAMPLE_RATE_HZ)])
        return kept if kept.speech_s >= least_s else None
