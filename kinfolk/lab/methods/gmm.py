"""MFCCs with a Gaussian mixture a person (the audio-visual thesis, chapter 5)."""

import warnings
from functools import partial

import numpy as np
from python_speech_features import mfcc
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from kinfolk.lab.methods.interface import (
    VOICE,
    Array,
    Bench,
    Candidates,
    Enrolled,
    Method,
    Scorer,
    Specimen,
)
from kinfolk.lab.methods.remembering import remembered
from kinfolk.values import SAMPLE_RATE_HZ

_FILTERS = 48


@remembered
def cepstra(specimen: Specimen) -> Array:
    """Return a row every 5 ms. The first coefficient is left out, because it is only the level."""
    audio = specimen.voice.audio
    rows = mfcc(audio, SAMPLE_RATE_HZ, 0.015, 0.005, _FILTERS, _FILTERS, winfunc=np.hamming)
    return np.asarray(rows[:, 1:])


def train(coefficients: int, mixtures: int, covariance: str, enrolled: Enrolled) -> Scorer:
    rows, owners = enrolled.rows(cepstra)

    def fit(frames: Array) -> GaussianMixture:
        model = GaussianMixture(
            mixtures, covariance_type=covariance, tol=0.01, reg_covar=0.01, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(frames[:, :coefficients])

    models = [fit(rows[owners == member]) for member in range(len(enrolled.members))]
    # A bare likelihood says as much about the words and the room as about the speaker.
    anyone = fit(rows[:: len(models)])

    def score(specimen: Specimen) -> Array:
        frames = cepstra(specimen)[:, :coefficients]
        return np.asarray(
            np.subtract([model.score(frames) for model in models], anyone.score(frames))
        )

    return score


def _candidates(_: Bench) -> Candidates:
    return {
        f"{count} MFCCs, mixtures {mixtures}, {shape} covariance": partial(
            train, count, mixtures, shape
        )
        for count in (20, 14, 40)
        for mixtures, shape in ((1, "full"), (2, "full"), (4, "full"), (8, "diag"), (16, "diag"))
    }


GMM = Method("mfcc-gmm", "audio-visual", VOICE, _candidates, "98.3%")
