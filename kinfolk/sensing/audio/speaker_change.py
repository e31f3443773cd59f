"""Speaker-change detection by the generalised likelihood ratio, on MFCCs and so cheaply."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinfolk.embeddings.filter_bank import cosine_transform
from kinfolk.embeddings.interface import SPEECH_WINDOW_SAMPLES
from kinfolk.sensing.audio.segmenter import Segment
from kinfolk.sensing.audio.vad import WINDOW_S

_MIN_SPEECH_S = 2.4
_MIN_TURN_WINDOWS = round(1.0 / WINDOW_S)
_MIN_GAIN = 420
"""Nine in ten constructed changes of speaker gain this much, as do half of single speakers."""
_BAND_EDGES = np.unique(np.round(22.4 * np.expm1(np.linspace(0.133, 2.48, 26))).astype(int))
"""Bins of the spectrum, evenly spaced in mels."""
_CEPSTRA = 13


def likeliest_change(segment: Segment) -> int | None:
    """Return the window that parts the cepstra into two Gaussians best, if two beat one clearly."""
    if segment.speech_s < _MIN_SPEECH_S:
        return None
    size = SPEECH_WINDOW_SAMPLES
    frames = sliding_window_view(segment.windows[segment.spoken].ravel(), size)[:: size // 2]
    power = np.abs(np.fft.rfft(frames * np.hanning(size))) ** 2
    bands = np.add.reduceat(power, _BAND_EDGES, axis=1)[:, :-1]
    cepstra = cosine_transform(np.log(bands + 1e-4 * bands.mean() + 1e-20), _CEPSTRA + 1)[:, 1:]
    loud = bands.sum(axis=1) >= np.percentile(bands.sum(axis=1), 25)
    # With a column of ones, running sums of products hold each side's count, mean and spread.
    rows = np.column_stack([np.ones(len(cepstra)), cepstra]) * loud[:, None]
    sums = np.cumsum(rows[:, :, None] * rows[:, None], axis=0)
    turns = np.arange(_MIN_TURN_WINDOWS, segment.spoken.sum() - _MIN_TURN_WINDOWS)
    sides = np.array([sums[2 * turns], sums[-1] - sums[2 * turns], sums[[-1] * len(turns)]])
    counts = sides[..., 0, 0]
    spreads = sides / np.maximum(counts, 1)[..., None, None] + np.diag([1e-9] + [0.05] * _CEPSTRA)
    before, after, both = counts * np.linalg.slogdet(spreads)[1]
    gains = both - before - after
    if gains.max() < _MIN_GAIN:
        return None
    return int(np.flatnonzero(segment.spoken)[turns[gains.argmax()]])
