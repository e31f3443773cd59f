"""Vowel formants, matched by the maximum score (the audio-visual thesis, chapter 4)."""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, signal, spatial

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
from kinfolk.values import SAMPLE_RATE_HZ, Audio

_VOWELS_HZ = np.array(
    [  # Wells (1962), as the thesis gives them: three formants, then their standard deviations.
        [(285, 2373, 3088), (46, 166, 217)],  # heed
        [(356, 2098, 2696), (54, 111, 132)],  # hid
        [(569, 1965, 2636), (48, 124, 139)],  # head
        [(748, 1746, 2460), (101, 103, 123)],  # had
        [(677, 1083, 2340), (95, 118, 187)],  # hard
        [(599, 891, 2605), (67, 159, 219)],  # hod
        [(449, 737, 2635), (66, 85, 183)],  # hoard
        [(376, 950, 2440), (62, 109, 144)],  # hood
        [(309, 939, 2320), (37, 142, 141)],  # who'd
        [(722, 1236, 2537), (105, 70, 176)],  # hud
        [(581, 1381, 2436), (46, 76, 231)],  # heard
    ]
)
_RATE_HZ = 10_000
_ORDER = 12
_FRAME_SAMPLES = _RATE_HZ // 50
_LOWEST_HZ = 150
_WIDEST_HZ = 500
_APART = 100
"""Set between vowels in the search tree, so that none matches another."""


def formants(audio: Audio) -> Array:
    """Return the first three formants in Hz of each 20 ms that has three, by linear prediction."""
    emphasised = signal.lfilter(
        [1, -0.97], 1, signal.resample_poly(audio, _RATE_HZ, SAMPLE_RATE_HZ)
    )
    frames = sliding_window_view(emphasised, _FRAME_SAMPLES)[:: _FRAME_SAMPLES // 2]
    spectra = np.fft.rfft(frames * np.hamming(_FRAME_SAMPLES), 2 * _FRAME_SAMPLES)
    lags = np.fft.irfft(np.abs(spectra) ** 2)[:, : _ORDER + 1]
    lags[:, 0] += 1e-9 * lags[:, 0] + 1e-20
    predictors = np.linalg.solve(lags[:, linalg.toeplitz(range(_ORDER))], lags[:, 1:, None])
    companions = np.tile(np.eye(_ORDER, k=-1), (len(lags), 1, 1))
    companions[:, 0] = predictors[:, :, 0]
    poles = np.linalg.eigvals(companions)
    hz = np.angle(poles) * _RATE_HZ / (2 * np.pi)
    sharp = np.abs(poles) > np.exp(-np.pi * _WIDEST_HZ / _RATE_HZ)
    first = np.sort(np.where(sharp & (poles.imag > 0) & (hz > _LOWEST_HZ), hz, np.inf))[:, :3]
    return np.asarray(first[np.isfinite(first).all(axis=1)])


def vowels(formants_hz: Array, reach: float) -> Array:
    """Keep what lies within `reach` deviations of a vowel: those deviations, then the vowel."""
    offsets = (formants_hz[:, None] - _VOWELS_HZ[:, 0]) / _VOWELS_HZ[:, 1]
    vowel = np.abs(offsets).max(axis=2).argmin(axis=1)
    nearest = offsets[np.arange(len(vowel)), vowel]
    rows = np.column_stack([nearest, vowel * _APART])
    return np.asarray(rows[np.abs(nearest).max(axis=1) <= reach])


def train(reach: float, tolerance: float, means: bool, enrolled: Enrolled) -> Scorer:
    """A vowel scores +1 if the member has one with all three formants within tolerance, or -1.

    The thesis keeps one set of formants for each of a member's vowels, which `means` does.
    Otherwise every frame is kept.
    """
    rows, owners = enrolled.rows(lambda specimen: vowels(_formants_of(specimen), reach))
    kept = (rows[owners == member] for member in range(len(enrolled.members)))
    trees = [spatial.KDTree(_vowel_means(own) if means else own) for own in kept]

    def score(specimen: Specimen) -> Array:
        heard = vowels(_formants_of(specimen), reach)
        if not len(heard):
            return np.full(len(trees), -np.inf)
        gaps = np.array([tree.query(heard, p=np.inf)[0] for tree in trees])
        return np.asarray(np.where(gaps <= tolerance, 1, -1).mean(axis=1))

    return score


def _vowel_means(rows: Array) -> Array:
    means = [rows[rows[:, -1] == vowel].mean(axis=0) for vowel in np.unique(rows[:, -1])]
    return np.reshape(means, (-1, rows.shape[1]))


@remembered
def _formants_of(specimen: Specimen) -> Array:
    return formants(specimen.voice.audio)


def _candidates(_: Bench) -> Candidates:
    return {
        f"{kept} within {reach} deviations of a vowel, matched within {tolerance}": partial(
            train, reach, tolerance, kept == "means"
        )
        for kept, tolerances in (("means", (0.5, 1, 2)), ("frames", (0.2, 0.35, 0.5, 0.75, 1)))
        for reach in (2, 4, 8)
        for tolerance in tolerances
    }


FORMANTS = Method("formants", "formants", VOICE, _candidates, "96.05%")
