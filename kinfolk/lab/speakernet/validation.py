"""How well a speaker network tells apart people it was not trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from kinfolk.lab.measures import equal_error_rate
from kinfolk.lab.speakernet.speakers import Speakers
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Vector

PIECE_SAMPLES = 2 * SAMPLE_RATE_HZ
PIECES_A_SPEAKER = 10


@dataclass(frozen=True, eq=False)
class Piece:
    speaker: str
    audio: Audio


def cut_pieces(speakers: Speakers, read: Callable[[Path], Audio | None]) -> list[Piece]:
    """Return pieces of 2 s, spread over as many of each speaker's recordings as there are."""
    pieces = []
    for speaker, files in speakers.items():
        spread = files[:: max(1, len(files) // PIECES_A_SPEAKER)]
        sounds = islice((s for s in map(read, spread) if s is not None), PIECES_A_SPEAKER)
        cuts = [
            (start, sound[start : start + PIECE_SAMPLES])
            for sound in sounds
            for start in range(0, len(sound) - PIECE_SAMPLES // 2 + 1, PIECE_SAMPLES)
        ]
        cuts.sort(key=lambda cut: cut[0])
        pieces += [Piece(speaker, audio.copy()) for _, audio in cuts[:PIECES_A_SPEAKER]]
    return pieces


def pair_error_rate(embeddings: Vector, speakers: Sequence[str]) -> float:
    """Return the equal error rate over every pair of pieces."""
    names, pairs = np.array(list(speakers)), np.triu_indices(len(speakers), 1)
    cosines, same = (embeddings @ embeddings.T)[pairs], (names[:, None] == names)[pairs]
    return equal_error_rate(cosines[same], cosines[~same])
