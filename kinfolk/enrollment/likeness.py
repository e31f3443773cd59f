"""How alike two sets of samples are, and how alike is the same person.

The bars follow each model's calibration. With the default models, 99% of a person's photos (LFW)
reach 0.40 against the rest and 99% of strangers' stay below 0.27. For recordings that share a room
and a microphone (DeepfakeTIMIT) the figures are 0.46 and 0.45, and no two people's enrollments
pass 0.48.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kinfolk.arbiter.vectors import without
from kinfolk.calibration import Calibration
from kinfolk.values import Capture, Clip, Vector

_TYPICAL_SPEECH_S = 3.0
_NOISY_SPEECH_S = 0.8
"""The length of speech whose embedding is half speaker and half noise."""


def across_files(calibration: Calibration) -> float:
    """Return the likeness that a sample needs to join those of another day or sensor."""
    return _between(calibration, 1 / 3)


def within_recording(calibration: Calibration) -> float:
    """Return the likeness of one person to themselves with the same sensor, minutes apart."""
    return _between(calibration, 2 / 3)


def same_member(calibration: Calibration) -> float:
    """Return the likeness at which a newcomer is taken for a member."""
    return calibration.name_similarity


def portrait(embeddings: Vector, speech_s: Sequence[float], calibration: Calibration) -> Vector:
    """Return the vector whose product with another is the two sets' mean likeness, pair by pair.

    Unlike the cosine between two means, this does not grow with the number of samples. Short
    speech scores low even against its own speaker, so each clip is scaled to a typical length.
    Faces have a `speech_s` of zero. What different people share, such as childhood, is removed.
    """
    lengths_s = np.array([length_s or _TYPICAL_SPEECH_S for length_s in speech_s])
    scales = np.sqrt(_speaker_share(_TYPICAL_SPEECH_S) / _speaker_share(lengths_s))
    shared = np.array(calibration.shared, np.float32).reshape(-1, embeddings.shape[1])
    return np.asarray(
        (lengths_s * scales) @ without(shared, embeddings) / lengths_s.sum(), np.float32
    )


def portrait_of(captures: Sequence[Capture], calibration: Calibration) -> Vector:
    embeddings = np.array([capture.embedding for capture in captures])
    return portrait(embeddings, [speech_in([capture]) for capture in captures], calibration)


def speech_in(captures: Iterable[Capture]) -> float:
    """Return the seconds of speech."""
    return sum(c.media.speech_s for c in captures if isinstance(c.media, Clip))


def _speaker_share(speech_s: ArrayLike) -> NDArray[np.float64]:
    return np.divide(speech_s, np.add(speech_s, _NOISY_SPEECH_S), dtype=np.float64)


def _between(calibration: Calibration, share: float) -> float:
    return (1 - share) * calibration.same_similarity + share * calibration.name_similarity
