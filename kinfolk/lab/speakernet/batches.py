"""Training batches, streamed from disk through a pool of bounded size."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

from kinfolk.embeddings.speakernet_features import WINDOW_FRAMES, features
from kinfolk.errors import BadInputError
from kinfolk.lab.speakernet.speakers import Speakers
from kinfolk.values import SAMPLE_RATE_HZ, Audio

VOICES_A_BATCH = 32
WINDOWS_A_TAKE = 2
POOL_VOICES = 256
TAKE_SAMPLES = 6 * SAMPLE_RATE_HZ
SPEEDS_PERCENT = (88, 100, 112)
"""Played faster or slower, a speaker counts as another voice, which triples a small corpus."""


@dataclass(frozen=True, eq=False)
class Batch:
    windows: NDArray[np.float32]
    voices: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class _Voice:
    number: int
    takes: tuple[NDArray[np.float16], ...]


def stream_batches(
    speakers: Speakers, read: Callable[[Path], Audio | None], rng: np.random.Generator
) -> Iterator[Batch]:
    """Yield batches for ever. Each reads one more voice, which pushes the oldest out."""
    voices = _stream_voices(speakers, read, rng)
    pool = deque((next(voices) for _ in range(VOICES_A_BATCH)), maxlen=POOL_VOICES)
    while True:
        chosen = [pool[i] for i in rng.choice(len(pool), VOICES_A_BATCH, replace=False)]
        cut = [
            (take[start : start + WINDOW_FRAMES], voice.number)
            for voice in chosen
            for take in voice.takes
            for start in rng.integers(len(take) - WINDOW_FRAMES + 1, size=WINDOWS_A_TAKE)
        ]
        windows, numbers = zip(*cut, strict=True)
        yield Batch(np.array(windows, np.float32), np.array(numbers))
        pool.append(next(voices))


def _stream_voices(
    speakers: Speakers, read: Callable[[Path], Audio | None], rng: np.random.Generator
) -> Iterator[_Voice]:
    recordings, silent = list(speakers.values()), set()
    while True:
        for number in rng.permutation(len(recordings) * len(SPEEDS_PERCENT)):
            speaker, speed = divmod(number, len(SPEEDS_PERCENT))
            files = recordings[speaker]
            shuffled = (read(files[i]) for i in rng.permutation(len(files)))
            sounds = list(islice((sound for sound in shuffled if sound is not None), 2))
            if not sounds:
                silent.add(speaker)
                if len(recordings) - len(silent) < 2:
                    raise BadInputError("Fewer than two speakers have a usable recording.")
                continue
            pair = sounds if len(sounds) == 2 else np.array_split(sounds[0], 2)
            takes = (features(_vary(s, SPEEDS_PERCENT[speed], rng)) for s in pair)
            yield _Voice(number, tuple(take.astype(np.float16) for take in takes))


def _vary(audio: Audio, speed_percent: int, rng: np.random.Generator) -> Audio:
    """Give a take its own room, microphone and noise, or the network learns those instead."""
    start = rng.integers(max(1, len(audio) - TAKE_SAMPLES))
    take = signal.resample_poly(audio[start : start + TAKE_SAMPLES], 100, speed_percent)
    if rng.random() < 0.3:
        length = int(rng.uniform(0.1, 0.6) * SAMPLE_RATE_HZ)
        echo = rng.normal(size=length) * np.logspace(0, -3, length)
        echo *= rng.uniform(0.2, 1) / np.linalg.norm(echo)
        take = take + signal.fftconvolve(take, echo)[: len(take)]
    noise = _colour(rng.normal(size=len(take)), 10, rng)
    noise *= take.std() / noise.std() / 10 ** (rng.uniform(10, 50) / 20)
    return _colour(take + noise, 4, rng)


def _colour(sound: NDArray[np.floating], spread_db: float, rng: np.random.Generator) -> Audio:
    size = fft.next_fast_len(len(sound), real=True)
    spectrum = fft.rfft(sound, size)
    pitch = np.sqrt(np.linspace(0, 1, len(spectrum)))
    gain_db = np.interp(pitch, np.linspace(0, 1, 8), rng.normal(0, spread_db, 8))
    return np.asarray(fft.irfft(spectrum * 10 ** (gain_db / 20), size)[: len(sound)], np.float32)
