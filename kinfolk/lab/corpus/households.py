"""Households drawn from a corpus, and enrolled from each member's first files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import TypeVar

import numpy as np

from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.corpus.takes import Take, Takes
from kinfolk.values import Reference
from kinfolk.words import Modality, Origin

ENROLLED_FILES = 12
"""At most, and never more than half of a person's."""
LATER_FILES = 32
ENROLLED_FACES = 5
ENROLLED_SPEECH_S = 20.0

Someone = TypeVar("Someone")
_sample_ids = count(1)


def later_files(person: Person) -> tuple[Path, ...]:
    """Return the files that enrollment leaves, or an even spread of them."""
    left = person.files[len(_first_files(person)) :]
    kept = min(len(left), LATER_FILES)
    return tuple(left[i * len(left) // kept] for i in range(kept))


def enrollment(
    person: Person, takes: Takes, modality: Modality, microphone: Condition = Condition.CLEAN
) -> list[Take]:
    """Return up to 5 faces, or 20 to 28 s of speech. With none, the person stays a stranger."""
    files = _first_files(person)
    if modality is Modality.FACE:
        spread = files[:: max(1, len(files) // ENROLLED_FACES)]
        return [t for file in spread for t in takes.faces(file, simulated=True)[:1]][
            :ENROLLED_FACES
        ]
    pieces: list[Take] = []
    for file in files:
        if sum(piece.speech_s for piece in pieces) < ENROLLED_SPEECH_S:
            pieces += takes.voices(file, microphone, pieces=range(2), simulated=True)
    return pieces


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


def _first_files(person: Person) -> tuple[Path, ...]:
    return person.files[: min(len(person.files) // 2, ENROLLED_FILES)] if person.may_enroll else ()
