"""LR-ASD tells whether a mouth talks. It does not tell that the mouth says this very sound."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kinfolk.embeddings.filter_bank import cosine_transform
from kinfolk.embeddings.optional import OptionalNetwork
from kinfolk.values import SAMPLE_RATE_HZ, Audio

_STEPS_A_FRAME, _STEP_SAMPLES, _WINDOW_SAMPLES, _FFT_SAMPLES = 4, 160, 400, 512
_BANDS, _CEPSTRA, _LIFTER = 26, 13, 22
_LEVEL = 0.05 * 2**15
"""It was trained on 16-bit samples of ordinary speech."""
_FLOOR = np.finfo(float).eps


class LrAsd:
    def __init__(self, network: OptionalNetwork) -> None:
        self._network = network

    def logits(self, mouths: NDArray[np.uint8], audio: Audio) -> NDArray[np.float32] | None:
        if not (network := self._network.get()):
            return None
        cepstra = _cepstra(audio, _STEPS_A_FRAME * len(mouths))
        return network(mouths[:, None].astype(np.float32), cepstra[None, None])[0]


def _triangles() -> NDArray[np.float64]:
    corners_hz = 700 * np.expm1(np.linspace(0, np.log1p(SAMPLE_RATE_HZ / 2 / 700), _BANDS + 2))
    corners = np.floor(corners_hz * (_FFT_SAMPLES + 1) / SAMPLE_RATE_HZ + 1e-9)
    bins = np.arange(_FFT_SAMPLES // 2 + 1)
    return np.array(
        [np.interp(bins, three, (0, 1, 0)) for three in sliding_window_view(corners, 3)]
    )


_TRIANGLES = _triangles()


def _cepstra(audio: Audio, steps: int) -> NDArray[np.float32]:
    """MFCCs as python_speech_features has them: no window, a lifter, and log energy first."""
    loud = np.zeros((steps - 1) * _STEP_SAMPLES + _WINDOW_SAMPLES)
    loud[: len(audio)] = audio[: len(loud)] * (_LEVEL / (audio.std() + 1e-9))
    loud[1:] -= 0.97 * loud[:-1]
    windows = sliding_window_view(loud, _WINDOW_SAMPLES)[::_STEP_SAMPLES]
    power = np.abs(np.fft.rfft(windows, _FFT_SAMPLES)) ** 2 / _FFT_SAMPLES
    cepstra = cosine_transform(np.log(np.maximum(power @ _TRIANGLES.T, _FLOOR)), _CEPSTRA)
    cepstra *= 1 + _LIFTER / 2 * np.sin(np.pi * np.arange(_CEPSTRA) / _LIFTER)
    cepstra[:, 0] = np.log(np.maximum(power.sum(axis=1), _FLOOR))
    return np.asarray(cepstra.T, np.float32)
