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
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        models = [
            GaussianMixture(
                mixtures, covariance_type=covariance, tol=0.01, reg_covar=0.01, random_state=0
            ).fit(rows[owners == member, :coefficients])
            for member in range(len(enrolled.members))
        ]

    def score(specimen: Specimen) -> Array:
        frames = cepstra(specimen)[:, :coefficients]
        likelihoods = np.array([model.score(frames) for model in models])
        # A likelihood says as much about the words and the room as about the speaker.
        return np.asarray(likelihoods - likelihoods.mean())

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
