"""SpeakerNet's front end: noise and silence removal, then 64 MFCCs with their two deltas."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import signal

from kinfolk.errors import needs_extra
from kinfolk.values import SAMPLE_RATE_HZ, Audio

with needs_extra("lab", "SpeakerNet"):
    import python_speech_features

COEFFICIENTS = 64
WINDOW_FRAMES = 64
"""Frames of 25 ms, 10 ms apart: the published 655 ms."""
WINDOW_SAMPLES = 400 + (WINDOW_FRAMES - 1) * 160

# The slides name the two removals and no more, so these figures are conventional, not fitted.
_NOISE_SHARE = 0.1
_MIN_GAIN = 0.2
_SILENCE_BELOW_DB = 30
_BLOCK_SAMPLES = 320


def remove_noise(audio: Audio) -> Audio:
    """Subtract the spectrum of the quietest tenth of the recording."""
    *_, spectrum = signal.stft(audio, nperseg=512)
    power = np.abs(spectrum) ** 2 + 1e-20
    loudness = power.sum(axis=0)
    noise = power[:, loudness <= np.quantile(loudness, _NOISE_SHARE)].mean(axis=1, keepdims=True)
    gain = np.sqrt(np.maximum(1 - 2 * noise / power, _MIN_GAIN**2))
    return np.asarray(signal.istft(spectrum * gain)[1][: len(audio)], np.float32)


def remove_silence(audio: Audio) -> Audio:
    blocks = audio[: len(audio) - len(audio) % _BLOCK_SAMPLES].reshape(-1, _BLOCK_SAMPLES)
    power = (blocks**2).mean(axis=1)
    audible = power >= np.quantile(power, 0.95) / 10 ** (_SILENCE_BELOW_DB / 10)
    return np.asarray(blocks[audible].ravel(), np.float32)


def features(audio: Audio) -> NDArray[np.float32]:
    """Return frames × 64 × 3. Speech shorter than one window is repeated to fill it."""
    speech = _fill(remove_silence(remove_noise(_fill(audio))))
    cepstra = python_speech_features.mfcc(
        speech / (speech.std() + 1e-9),
        SAMPLE_RATE_HZ,
        numcep=COEFFICIENTS,
        nfilt=COEFFICIENTS,
        nfft=1024,  # At 512, the lowest of 64 filters fall between two bins and stay empty.
        winfunc=np.hamming,
    )
    velocity = python_speech_features.delta(cepstra, 2)
    acceleration = python_speech_features.delta(velocity, 2)
    return np.stack([cepstra, velocity, acceleration], axis=-1).astype(np.float32)


def windows(audio: Audio) -> NDArray[np.float32]:
    """Return the network's inputs, windows × 64 frames × 64 × 3, overlapping by half."""
    every = sliding_window_view(features(audio), WINDOW_FRAMES, axis=0)
    return np.ascontiguousarray(np.moveaxis(every[:: WINDOW_FRAMES // 2], -1, 1))


def _fill(audio: Audio) -> Audio:
    return np.resize(audio, max(len(audio), WINDOW_SAMPLES))
