"""How alike two sets of samples are, and how alike is the same person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kinfolk.arbiter.vectors import without
from kinfolk.calibration import Calibration
from kinfolk.values import Capture, Clip, Vector
from kinfolk.words import Modality

_TYPICAL_SPEECH_S = 3.0
_NOISY_SPEECH_S = 0.8
"""The length of speech whose embedding is half speaker and half noise."""
_SHARES = {Modality.FACE: (0.35, 0.7, 1.2), Modality.VOICE: (0.2, 0.5, 0.9)}
"""Where the bars lie from a model's `same_similarity` to its `name_similarity`.

For SFace that is 0.35, 0.38 and 0.43. Of 430 LFW photos 99% reach 0.36 against the person's others,
and none passes 0.39 against somebody else's. For CAM++ it is 0.39, 0.47 and 0.57. In DeepfakeTIMIT,
where all share a room and a microphone, every recording reaches 0.41 against the person's others,
every part of one 0.48 against its rest, and none passes 0.54 against somebody else's.
"""


@dataclass(frozen=True)
class Thresholds:
    """The likeness that it takes to be one person."""

    across_files: float
    """To join the samples of another day or sensor."""
    within_recording: float
    """With the same sensor, minutes apart."""
    same_member: float
    """For a newcomer to be refused as a member."""

    @classmethod
    def of(cls, modality: Modality, calibration: Calibration) -> "Thresholds":
        low, high = calibration.same_similarity, calibration.name_similarity
        return cls(*(low + share * (high - low) for share in _SHARES[modality]))


def centroid(embeddings: Vector, speech_s: Sequence[float], calibration: Calibration) -> Vector:
    """Return the vector whose product with another is the two sets' mean likeness, pair by pair.

    Unlike the cosine between two means, this does not grow with the number of samples. Short
    speech scores low even against its own speaker, so each clip is scaled to a typical length.
    Faces have a `speech_s` of zero. What different people share, such as childhood, is removed.
    """
    lengths_s = np.array([length_s or _TYPICAL_SPEECH_S for length_s in speech_s])
    scales = np.sqrt(_speaker_share(_TYPICAL_SPEECH_S) / _speaker_share(lengths_s))
    shared = _shared(calibration.shared, embeddings.shape[1])
    return np.asarray(
        (lengths_s * scales) @ without(shared, embeddings) / lengths_s.sum(), np.float32
    )


def centroid_of(captures: Sequence[Capture], calibration: Calibration) -> Vector:
    embeddings = np.array([capture.embedding for capture in captures])
    return centroid(embeddings, [speech_in([capture]) for capture in captures], calibration)


def likeness(embeddings: Sequence[Vector], probe: Vector, calibration: Calibration) -> Vector:
    """Return the probe's cosine to each, without what different people share, such as childhood."""
    shared = _shared(calibration.shared, len(probe))
    return without(shared, np.array(embeddings)) @ without(shared, probe)


@cache
def _shared(directions: tuple[tuple[float, ...], ...], size: int) -> Vector:
    return np.array(directions, np.float32).reshape(-1, size)


def speech_in(captures: Iterable[Capture]) -> float:
    """Return the seconds of speech."""
    return sum(c.media.speech_s for c in captures if isinstance(c.media, Clip))


def _speaker_share(speech_s: ArrayLike) -> NDArray[np.float64]:
    return np.divide(speech_s, np.add(speech_s, _NOISY_SPEECH_S), dtype=np.float64)
