"""Households drawn from a corpus, and enrolled from each member's first files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count
from pathlib import Path
from typing import TypeVar

import numpy as np

from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.takes import Take, Takes
from kinfolk.values import Reference
from kinfolk.words import Modality, Origin

ENROLLED_FILES = 12
"""At most, and never more than half of a person's."""
ENROLLED_FACES = 5
ENROLLED_SPEECH_S = 25.0

Someone = TypeVar("Someone")
_sample_ids = count(1)


def halves(people: Sequence[Someone]) -> tuple[Sequence[Someone], Sequence[Someone]]:
    """Return those whom thresholds are fitted on, and those held out: every second person."""
    return people[::2], people[1::2]


def later_files(person: Person) -> tuple[Path, ...]:
    """The files that enrollment leaves."""
    return person.files[min(len(person.files) // 2, ENROLLED_FILES) * person.may_enroll :]


def enrollment(person: Person, takes: Takes, modality: Modality) -> list[Take]:
    """Return up to 5 faces, or about 25 s of speech. With none, the person stays a stranger."""
    files = person.files[: -len(later_files(person))]
    if modality is Modality.FACE:
        spread = files[:: max(1, len(files) // ENROLLED_FACES)]
        return [t for file in spread for t in takes.faces(file, simulated=True)[:1]][
            :ENROLLED_FACES
        ]
    pieces = [take for file in files for take in takes.voices(file, simulated=True)]
    before_s = accumulate((piece.speech_s for piece in pieces), initial=0.0)
    return [piece for piece, s in zip(pieces, before_s, strict=False) if s < ENROLLED_SPEECH_S]


def as_references(
    name: str, takes: Iterable[Take], origin: Origin = Origin.ENROLLED
) -> list[Reference]:
    return [
        Reference(next(_sample_ids), name, take.modality, origin, take.embeddings, take.speech_s)
        for take in takes
    ]


def draw(
    candidates: Sequence[Someone], size: int, rng: np.random.Generator
) -> Iterator[list[Someone]]:
    """Yield households for ever. Everyone is a member about as often as everyone else."""
    while True:
        order = rng.permutation(len(candidates))
        for first in range(0, len(order) - size + 1, size):
            yield [candidates[i] for i in order[first : first + size]]
