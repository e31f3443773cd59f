"""Commands as a satellite hears them, with constructed sound round them."""

import numpy as np

from kinfolk.daemon.satellite_stream import Chunk, parts_in
from kinfolk.lab.degrade import hiss
from kinfolk.lab.media import pcm_of
from kinfolk.values import SAMPLE_RATE_HZ

_LEVEL_RMS = 0.05


def samples_in(seconds):
    return round(seconds * SAMPLE_RATE_HZ)


def chime():
    """Two notes, the second while the first still rings."""
    at_s = np.arange(samples_in(0.6)) / SAMPLE_RATE_HZ
    return sum(
        np.sin(2 * np.pi * hz * overtone * at_s) / overtone**2 * (at_s > s) * np.exp(7 * (s - at_s))
        for hz, s in ((660, 0), (880, 0.15))
        for overtone in (1, 2, 3)
    )


def loudest_part(audio, seconds):
    size = min(samples_in(seconds), len(audio))
    sums = np.append(0, np.cumsum(np.abs(audio), dtype=float))
    return audio[(sums[size:] - sums[:-size]).argmax() :][:size]


def mixed(seconds, *layers):
    """Each layer is a sound, the second at which it starts, and its level in decibels."""
    stream = hiss(np.random.default_rng(0), samples_in(seconds))
    for audio, from_s, gain_db in layers:
        audio = audio[: len(stream) - samples_in(from_s)]
        level = _LEVEL_RMS * 10 ** (gain_db / 20)
        stream[samples_in(from_s) :][: len(audio)] += audio * level / audio.std()
    return stream


def heard(audio, networks):
    return parts_in(Chunk(len(audio) / SAMPLE_RATE_HZ, pcm_of(audio)), networks)
