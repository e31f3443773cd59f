"""Recognition as enrolled, before anything is learned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from kinfolk.arbiter.gallery import Gallery
from kinfolk.calibration import Calibration
from kinfolk.lab.corpus.households import as_references, draw, enrollment, later_files
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.subjects import COMMAND_S, Probe, Subject
from kinfolk.lab.corpus.takes import Takes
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
    """One look at each later file, or its speech in pieces the length of a command."""
    found = (
        takes.faces(file)[:1]
        if modality is Modality.FACE
        else [t for t in takes.voices(file, piece_s=COMMAND_S) if t.speech_s == COMMAND_S]
        or takes.voices(file)
        for file in later_files(person)
    )
    later = [list(map(Probe, file)) for file in found if file]
    return Subject(person.name, enrollment(person, takes, modality), later)


def recognise(
    title: str, subjects: Sequence[Subject], calibration: Calibration, rng: np.random.Generator
) -> Iterator[Recognition]:
    """Give a result for each size of household that leaves somebody to be a stranger."""
    candidates = [subject for subject in subjects if subject.enrolled and subject.later]
    probes = [(s.name, probe.take) for s in subjects for file in s.later for probe in file]
    for size in SIZES:
        if size > len(candidates) or size >= len({name for name, _ in probes}):
            return
        marks: list[Mark] = []
        for members in islice(draw(candidates, size, rng), HOUSEHOLDS):
            references = [
                r for member in members for r in as_references(member.name, member.enrolled)
            ]
            marks += mark(Gallery.fit(references, (), calibration), probes)
        yield Recognition(title, size, Figures.of(marks))
