"""Pooling embeddings into centroids, and how alike two must be to be the same person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kinfolk.arbiter.vectors import unit, without
from kinfolk.calibration import Calibration
from kinfolk.values import Capture, Probe, Vector
from kinfolk.words import Modality

_TYPICAL_SPEECH_S = 3.0
_NOISY_SPEECH_S = 0.8
"""The length of speech whose embedding is half speaker and half noise."""
_SHARES = {Modality.FACE: (0.35, 0.7, 1.2), Modality.VOICE: (0.2, 0.5, 0.9)}
"""Where the thresholds lie from a model's `same_similarity` to its `name_similarity`.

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


def pool(utterances: Sequence[Probe]) -> Probe:
    """Return one speaker's utterances as one, so that a pause does not weaken the evidence."""
    rows, lengths_s = [u.embedding for u in utterances], [u.speech_s for u in utterances]
    return Probe(unit(_mean_over_time(rows, lengths_s)), sum(lengths_s))


def centroid(samples: Sequence[Probe | Capture], calibration: Calibration) -> Vector:
    """Return the vector whose product with another is the two sets' average linkage.

    Unlike the cosine between two means, this does not grow with the number of samples. Short
    speech scores low even against its own speaker, so each clip is scaled to a typical length.
    """
    lengths_s = [sample.speech_s or _TYPICAL_SPEECH_S for sample in samples]
    scales = length_scale(lengths_s)
    rows = without_shared([sample.embedding for sample in samples], calibration)
    return _mean_over_time(scales[:, None] * rows, lengths_s)


def length_scale(speech_s: ArrayLike) -> NDArray[np.float64]:
    """Return the factor that brings a clip's cosines to those of a typical length."""
    return np.sqrt(_speaker_share(_TYPICAL_SPEECH_S) / _speaker_share(speech_s))


def likeness(embeddings: Sequence[Vector], probe: Vector, calibration: Calibration) -> Vector:
    """Return the probe's cosine to each."""
    return without_shared(embeddings, calibration) @ without_shared(probe, calibration)


def without_shared(embeddings: ArrayLike, calibration: Calibration) -> Vector:
    """Nuisance attribute projection: remove what different people share, such as childhood."""
    rows = np.asarray(embeddings, np.float32)
    shared = _shared(calibration.shared, rows.shape[-1])
    return without(shared[: len(shared) - calibration.common], rows)


@cache
def _shared(directions: tuple[tuple[float, ...], ...], size: int) -> Vector:
    return np.array(directions, np.float32).reshape(-1, size)


def speech_in(captures: Iterable[Capture]) -> float:
    """Return the seconds of speech."""
    return sum(capture.speech_s for capture in captures)


def _mean_over_time(rows: ArrayLike, lengths_s: Sequence[float]) -> Vector:
    return np.asarray(np.average(np.asarray(rows), axis=0, weights=lengths_s), np.float32)


def _speaker_share(speech_s: ArrayLike) -> NDArray[np.float64]:
    return np.divide(speech_s, np.add(speech_s, _NOISY_SPEECH_S), dtype=np.float64)
