"""The embeddings of a corpus's files, kept on disk so that a second run is quick."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import compress
from pathlib import Path

import numpy as np

from kinfolk.embeddings.interface import Networks
from kinfolk.errors import BadInputError
from kinfolk.lab.array_cache import ArrayCache, Arrays
from kinfolk.lab.corpus.reading import Condition, read_looks, read_speech
from kinfolk.lab.degrade import Acoustics
from kinfolk.values import SAMPLE_RATE_HZ, Clip, Crop, Vector
from kinfolk.words import Flaw, Modality

PIECE_S = 4.0
FIRST = range(1)
MIN_PIECE_S = 1.0
_READING = 5
"""Part of every key. Raise it when a file would give other looks or other speech."""


@dataclass(frozen=True, eq=False)
class Take:
    """One embedded look, or one piece of speech."""

    embeddings: Vector
    """Row 0 is as it is. Further rows, if asked for, are the model's simulated conditions."""
    speech_s: float = 0.0
    flaws: frozenset[Flaw] = frozenset()

    @property
    def embedding(self) -> Vector:
        return np.asarray(self.embeddings[0])

    @property
    def modality(self) -> Modality:
        return Modality.VOICE if self.speech_s else Modality.FACE


class Takes:
    """Embeds on demand. A file that cannot be read gives no takes, and is noted in `skipped`."""

    def __init__(self, networks: Networks, cache: Path, acoustics: Acoustics | None = None) -> None:
        self.networks = networks
        self.skipped: dict[Path, str] = {}
        self.real_rooms = acoustics is not None
        self._speech = lru_cache(8)(partial(read_speech, networks=networks, acoustics=acoustics))
        self._known: dict[tuple[Path, str], list[Take]] = {}
        self._disk = ArrayCache(cache / "lab-embeddings.db")

    def close(self) -> None:
        self._disk.close()

    def faces(
        self, path: Path, condition: Condition = Condition.CLEAN, *, simulated: bool = False
    ) -> list[Take]:
        def make() -> list[Take]:
            return [
                Take(self._rows(look.embedding, look.crop, simulated), flaws=look.flaws)
                for look in read_looks(path, self.networks, condition)
            ]

        return self._cached(
            path, f"{self.networks.face_embedder.key}|{condition}|{simulated}", make
        )

    def voices(
        self,
        path: Path,
        condition: Condition = Condition.CLEAN,
        piece_s: float = PIECE_S,
        *,
        pieces: range = range(3),
        simulated: bool = False,
    ) -> list[Take]:
        """Return those pieces of the file's speech that it has. The last may be shorter."""
        size = round(piece_s * SAMPLE_RATE_HZ)

        def make(number: int) -> list[Take]:
            piece = Clip(self._speech(path, condition=condition).audio[number * size :][:size])
            if piece.speech_s < min(MIN_PIECE_S, piece_s):
                return []
            return [Take(self._rows(self.networks.embed(piece), piece, simulated), piece.speech_s)]

        rooms = "real" if self.real_rooms and condition is Condition.FAR_FIELD else ""
        recipe = f"{self.networks.voice_embedder.key}|{condition}{rooms}|{piece_s:g}|{simulated}"
        return [t for n in pieces for t in self._cached(path, f"{recipe}|{n}", partial(make, n))]

    def _rows(self, embedding: Vector, media: Crop | Clip, simulated: bool) -> Vector:
        return np.array([embedding, *(self.networks.embed_simulated(media) if simulated else ())])

    def _cached(self, path: Path, recipe: str, make: Callable[[], list[Take]]) -> list[Take]:
        if (path, recipe) not in self._known:
            status = path.stat()
            key = ascii(
                f"{path.resolve()}|{status.st_size}|{status.st_mtime_ns}|{recipe}|{_READING}"
            )
            try:
                self._known[path, recipe] = _unpack(self._disk.get(key, lambda: _pack(make())))
            except BadInputError as error:
                self._known[path, recipe], self.skipped[path] = [], str(error)
        return self._known[path, recipe]


def _pack(takes: Sequence[Take]) -> Arrays:
    facts = [(take.speech_s, *(flaw in take.flaws for flaw in Flaw)) for take in takes]
    return np.array([take.embeddings for take in takes]), np.array(facts)


def _unpack(arrays: Arrays) -> list[Take]:
    rows, facts = arrays
    return [
        Take(r, speech_s, frozenset(compress(Flaw, flawed)))
        for r, (speech_s, *flawed) in zip(rows, facts.tolist(), strict=True)
    ]
