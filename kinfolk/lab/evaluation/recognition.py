"""Recognition as enrolled, before anything is learned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from kinfolk.arbiter.recognition.gallery import Gallery
from kinfolk.calibration import Calibration
from kinfolk.lab.corpus.households import as_references, draw, enrollment, later_files
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.subjects import COMMAND_S, Probe, Subject
from kinfolk.lab.corpus.takes import FIRST, Take, Takes
from kinfolk.lab.evaluation.scores import Figures, Mark, mark
from kinfolk.words import Modality

SIZES = (1, 2, 5)
HOUSEHOLDS = 40


@dataclass(frozen=True)
class Recognition:
    subject: str
    household: int
    figures: Figures


def as_recorded(person: Person, takes: Takes, modality: Modality) -> Subject:
    """One look at each later file, or as much of its speech as a command holds."""

    def commands(file: Path) -> list[Take]:
        whole = takes.voices(file, pieces=FIRST)
        if not whole or whole[0].speech_s <= COMMAND_S:
            return whole
        return takes.voices(file, piece_s=COMMAND_S, pieces=FIRST)

    files = later_files(person)
    found = (takes.faces(f)[:1] if modality is Modality.FACE else commands(f) for f in files)
    later = [list(map(Probe, file)) for file in found if file]
    return Subject(person.name, enrollment(person, takes, modality), later)


def recognise(
    title: str, folds: Sequence[tuple[Sequence[Subject], Calibration]], rng: np.random.Generator
) -> Iterator[Recognition]:
    """Give a result for each size of household that leaves somebody to be a stranger."""
    for size in SIZES:
        marks: list[Mark] = []
        for subjects, calibration in folds:
            candidates = [subject for subject in subjects if subject.enrolled and subject.later]
            probes = [(s.name, probe.take) for s in subjects for file in s.later for probe in file]
            if size > len(candidates) or size >= len({name for name, _ in probes}):
                continue
            for members in islice(draw(candidates, size, rng), HOUSEHOLDS):
                references = [r for m in members for r in as_references(m.name, m.enrolled)]
                marks += mark(Gallery.fit(references, (), calibration), probes)
        if marks:
            yield Recognition(title, size, Figures.of(marks))
