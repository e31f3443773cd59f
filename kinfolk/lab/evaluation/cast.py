"""The people of a video corpus, ready to play in constructed encounters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kinfolk.arbiter.vectors import unit
from kinfolk.lab.corpus.households import as_references, enrollment, later_files
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.reading import CHANGED, Condition
from kinfolk.lab.corpus.takes import FIRST, Take, Takes
from kinfolk.values import Reference
from kinfolk.words import Modality


@dataclass(frozen=True, eq=False)
class Shot:
    """One file, in each condition in which its face or its speech was found."""

    person: str
    looks: Mapping[Condition, Sequence[Take]]
    speech: Mapping[Condition, Take]

    def evidence(self, modality: Modality) -> Mapping[Condition, Take]:
        if modality is Modality.VOICE:
            return self.speech
        return {
            condition: Take(unit(np.mean([look.embedding for look in looks], axis=0))[None])
            for condition, looks in self.looks.items()
        }


@dataclass(frozen=True, eq=False)
class Actor:
    name: str
    references: Sequence[Reference]
    shots: Sequence[Shot]

    @property
    def may_enroll(self) -> bool:
        return len({r.modality for r in self.references}) == len(Modality) and len(self.shots) > 1


def cast(person: Person, takes: Takes) -> Actor:
    """Keep only the files that have both a face and speech."""
    shots = []
    for file in later_files(person):
        if takes.voices(file, pieces=FIRST) and takes.faces(file):
            seen = {c: takes.faces(file, c) for c in (Condition.CLEAN, *CHANGED[Modality.FACE])}
            heard = {
                c: takes.voices(file, c, pieces=FIRST)
                for c in (Condition.CLEAN, *CHANGED[Modality.VOICE])
            }
            looks = {condition: found for condition, found in seen.items() if found}
            shots.append(Shot(person.name, looks, {c: v[0] for c, v in heard.items() if v}))
    references = [
        reference
        for modality in Modality
        for reference in as_references(person.name, enrollment(person, takes, modality))
    ]
    return Actor(person.name, references, shots)
