"""The thresholds of the additive learning slides, for the preset `published`."""

from dataclasses import replace

from kinfolk.calibration import Calibration, Gate, Weights
from kinfolk.words import Modality

_COSINE = 0.85
"""Their other test, a distance of at most 1, is a cosine of 0.5, so this one implies it."""
_GATES = {Modality.FACE: Gate(0.75, _COSINE), Modality.VOICE: Gate(0.85, _COSINE)}
_SVM_ALONE = Weights(bias=0, similarity=0, svm=3)
"""The slides do not say how the SVM's confidence is scaled. This gives 95% on its margin."""


def as_published(calibration: Calibration, modality: Modality) -> Calibration:
    """Let the RBF-SVM alone give the confidence, and the slides' one test both name and teach."""
    gate = _GATES[modality]
    return replace(
        calibration,
        named=gate,
        sure=gate,
        weights=_SVM_ALONE,
        shared=(),
        cohorts=(),
        learned_doubt=0,
    )
