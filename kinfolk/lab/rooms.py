"""Speech as a microphone across a made-up room would hear it."""

import numpy as np
from numpy.fft import irfft, rfft, rfftfreq

from kinfolk.values import SAMPLE_RATE_HZ, Audio

_DECAY_S = (0.3, 0.9)
"""The time in which the echo falls by 60 dB, from a furnished room to a bare one."""
_ECHO_DB = (0.0, 8.0)
_NOISE_DB = (-16.0, -8.0)


def across_a_room(audio: Audio, rng: np.random.Generator) -> Audio:
    """Add a room's echo and a coloured noise, keeping the length and the peak."""
    decay = round(rng.uniform(*_DECAY_S) * SAMPLE_RATE_HZ)
    response = _coloured(decay, rng) * np.logspace(0, -3, decay)
    response *= 10 ** (rng.uniform(*_ECHO_DB) / 20) / np.linalg.norm(response)
    response[0] = 1
    size = 1 << (len(audio) + decay).bit_length()
    heard = irfft(rfft(audio, size) * rfft(response, size))[: len(audio)]
    heard += _coloured(len(audio), rng) * heard.std() * 10 ** (rng.uniform(*_NOISE_DB) / 20)
    return np.asarray(heard * np.abs(audio).max() / (np.abs(heard).max() + 1e-9), np.float32)


def _coloured(count: int, rng: np.random.Generator) -> Audio:
    low_pass = 1 / (1 - rng.uniform(0.2, 0.95) * np.exp(-2j * np.pi * rfftfreq(count)))
    noise = irfft(rfft(rng.standard_normal(count)) * low_pass, count)
    return np.asarray(noise / (noise.std() + 1e-9), np.float32)
