"""Kaldi's log mel filter bank, which CAM++ was trained on, and the step from bands to cepstra."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kinfolk.values import SAMPLE_RATE_HZ, Audio

BANDS = 80
_FRAME_SAMPLES = 400
_STEP_SAMPLES = 160
_FFT_SAMPLES = 512
_LOWEST_HZ = 20
_EMPHASIS = np.float32(0.97)
_LEVEL_RMS = 0.07
"""Ordinary speech. Much quieter sound would sink under the filter bank's floor."""
_POVEY_WINDOW = (np.hanning(_FRAME_SAMPLES) ** 0.85).astype(np.float32)


def _triangles() -> NDArray[np.float32]:
    lowest, highest = np.log1p(np.array([_LOWEST_HZ, SAMPLE_RATE_HZ / 2]) / 700)
    mels = np.log1p(np.fft.rfftfreq(_FFT_SAMPLES, 1 / SAMPLE_RATE_HZ) / 700)
    corners, spacing = np.linspace(lowest, highest, BANDS + 2, retstep=True)
    heights = 1 - np.abs(corners[1:-1, np.newaxis] - mels) / spacing
    return np.asarray(heights.clip(min=0), np.float32)


_TRIANGLES = _triangles()


def levelled(audio: Audio, least_samples: int) -> Audio:
    """Bring sound to the level of ordinary speech, and repeat it if it is too short."""
    audio = np.resize(audio, max(len(audio), least_samples))
    return audio * np.float32(_LEVEL_RMS / (audio.std() + 1e-9))


def normalised_bands(audio: Audio) -> NDArray[np.float32]:
    """Subtract each band's mean over time, as cepstral mean normalisation does."""
    bands = log_mel_bands(audio)
    return np.asarray(bands - bands.mean(axis=1, keepdims=True))


def log_mel_bands(audio: Audio) -> NDArray[np.float32]:
    """Return BANDS rows, with a column for every 10 ms."""
    frames = sliding_window_view(audio, _FRAME_SAMPLES)[::_STEP_SAMPLES]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= _EMPHASIS * frames[:, :-1]  # The window is zero at the first sample.
    power = np.abs(np.fft.rfft(frames * _POVEY_WINDOW, _FFT_SAMPLES)) ** 2
    return np.asarray(np.log((_TRIANGLES @ power.T).clip(min=np.finfo(np.float32).eps)), np.float32)


def cosine_transform(log_bands: NDArray[np.floating], count: int) -> NDArray[np.float64]:
    """Return each row's first cepstra, by the orthonormal DCT-II."""
    bands = log_bands.shape[1]
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(count)))
    return np.asarray(log_bands @ (basis / np.linalg.norm(basis, axis=0)))
