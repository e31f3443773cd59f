"""One person's embeddings in one modality, split into an enrollment and what comes later."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinfolk.arbiter.vectors import unit
from kinfolk.errors import BadInputError
from kinfolk.lab.corpus.households import enrollment, later_files
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.reading import CHANGED, Condition
from kinfolk.lab.corpus.takes import FIRST, PIECE_S, Take, Takes
from kinfolk.words import Modality

CHILD_YEARS = 12
COMMAND_S = 2.0
WORD_S = 0.7
SHORT_S = (COMMAND_S, 1.0, WORD_S)
_DEGRADED_S = (COMMAND_S, 1.0)
_MAX_LATER_FILES = 8
_CHILD_PHOTOS = 4


@dataclass(frozen=True, eq=False)
class Probe:
    take: Take
    original: Take | None = None
    """The same look or speech before it was degraded."""


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    enrolled: Sequence[Take]
    """Empty for someone who can only be a stranger."""
    later: Sequence[Sequence[Probe]]
    """By file."""


@dataclass(frozen=True, eq=False)
class Life:
    """One person's photos, youngest first."""

    name: str
    years: Sequence[int]
    takes: Sequence[Take]

    def as_child(self) -> Subject:
        """Enroll a few photos spread over the childhood, and try the others."""
        young = [t for t, years in zip(self.takes, self.years, strict=True) if years <= CHILD_YEARS]
        chosen = np.random.default_rng(zlib.crc32(self.name.encode())).permutation(len(young))
        enrolled = [young[i] for i in chosen[:_CHILD_PHOTOS]] if len(young) > _CHILD_PHOTOS else []
        return Subject(self.name, enrolled, [[Probe(t)] for t in young if t not in enrolled])


def gather(person: Person, takes: Takes, modality: Modality) -> Subject:
    """Embed a few later files as they are and degraded, and speech at several lengths."""
    files = _tried_files(person)
    enrolled = enrollment(person, takes, modality)
    if modality is Modality.FACE:
        later = [_faces(person, file, takes) for file in files]
    elif person.may_enroll and len(person.files) == 1:
        enrolled = takes.voices(files[0], pieces=FIRST, simulated=True)
        later = [_voices(files[0], takes, from_s=PIECE_S)]
    else:
        later = [_voices(file, takes) for file in files]
    return Subject(person.name, enrolled, [probes for probes in later if probes])


def through_a_poor_microphone(
    person: Person, takes: Takes, lengths_s: Sequence[float] = _DEGRADED_S
) -> Subject:
    """A voice that enrolls through the microphone that it is later heard through."""
    poor = Condition.POOR_MICROPHONE
    later = (_degraded(file, takes, poor, lengths_s) for file in _tried_files(person))
    return Subject(
        person.name, enrollment(person, takes, Modality.VOICE, poor), [*filter(None, later)]
    )


def read_lives(path: Path) -> list[Life]:
    """Read the arrays `embedding`, `person` and `age` of an .npz file."""
    try:
        with np.load(path) as arrays:
            rows, people, years = unit(arrays["embedding"]), arrays["person"], arrays["age"]
    except (OSError, KeyError, ValueError, TypeError, EOFError) as error:
        raise BadInputError(f"{path} is no .npz file of embedding, person and age.") from error
    order = np.argsort(years, kind="stable")
    own = {str(person): order[people[order] == person] for person in np.unique(people)}
    return [Life(n, years[i].tolist(), [Take(r[None]) for r in rows[i]]) for n, i in own.items()]


def _faces(person: Person, file: Path, takes: Takes) -> list[Probe]:
    changes = CHANGED[Modality.FACE]
    change = changes[zlib.crc32(ascii(file.name + person.name)[1:-1].encode()) % len(changes)]
    clean = takes.faces(file)[:1]
    changed = zip(takes.faces(file, change), clean, strict=False)
    return [*map(Probe, clean), *(Probe(take, original) for take, original in changed)]


def _tried_files(person: Person) -> tuple[Path, ...]:
    files = later_files(person)
    return files[:: -(-len(files) // _MAX_LATER_FILES)]


def _voices(file: Path, takes: Takes, from_s: float = 0.0) -> list[Probe]:
    clean = (_piece(file, takes, Condition.CLEAN, s, from_s) for s in (PIECE_S, *SHORT_S))
    probes = [Probe(take) for piece in clean for take in piece]
    probes += _degraded(file, takes, Condition.FAR_FIELD, _DEGRADED_S, from_s)
    return probes + _degraded(file, takes, Condition.NARROW_BAND, [COMMAND_S], from_s)


def _degraded(
    file: Path, takes: Takes, change: Condition, lengths_s: Sequence[float], from_s: float = 0.0
) -> list[Probe]:
    probes: list[Probe] = []
    for piece_s in lengths_s:
        pair = (_piece(file, takes, c, piece_s, from_s) for c in (change, Condition.CLEAN))
        probes += map(Probe, *pair)
    return probes


def _piece(file: Path, takes: Takes, how: Condition, piece_s: float, from_s: float) -> list[Take]:
    first = round(from_s / piece_s)
    return takes.voices(file, how, piece_s, pieces=range(first, first + 1))
