"""When a rejection no longer holds, and when it is really another member's face or voice."""

from kinfolk.arbiter.recognition.likeness import without_shared
from kinfolk.arbiter.vectors import unit
from kinfolk.calibration import Calibration
from kinfolk.values import Vector

_UNRELATED = 0.3
"""Below this cosine, two embeddings are different people under every model that was tried."""
_NEAR_TIE = 0.1


def contradicts(
    vouched: Vector, rejected: Vector, own: Vector | None, calibration: Calibration
) -> bool:
    """Whether a sample is surely the rejected person, and more like them than like `own` rows."""
    probe = without_shared(vouched, calibration)
    alike = probe @ without_shared(rejected, calibration)
    rival = 0.0 if own is None else probe @ unit(without_shared(own, calibration).sum(axis=0))
    return bool(
        alike >= min(max(calibration.sure.similarity, rival), calibration.repeat_similarity)
    )


def is_of(rejected: Vector, suspect: Vector, mistaken_for: Vector | None) -> bool:
    """Whether a rejected embedding is the suspect's, given rows of both members' samples.

    It resembles the member whom it was taken for, so being about as like the suspect is enough.
    That needs no model's thresholds. In doubt the answer is yes, since it decides on erasure.
    """
    alike = max(rejected @ unit(suspect.sum(axis=0)), (suspect @ rejected).max())
    rival = 0.0 if mistaken_for is None else rejected @ unit(mistaken_for.sum(axis=0))
    return bool(alike >= max(_UNRELATED, rival - _NEAR_TIE))
