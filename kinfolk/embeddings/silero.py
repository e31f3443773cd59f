"""Silero, the voice activity detector (VAD)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kinfolk.embeddings.interface import SPEECH_WINDOW_SAMPLES, VadStream
from kinfolk.embeddings.runtime import Network
from kinfolk.values import Audio

_CONTEXT_SAMPLES = 64


class Silero:
    def __init__(self, network: Network) -> None:
        self._network = network

    def stream(self) -> VadStream:
        return _Stream(self._network)


class _Stream:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._context: Audio = np.zeros(_CONTEXT_SAMPLES, np.float32)
        self._memory: list[NDArray[np.float32]] = [np.zeros((1, 1, 128), np.float32)] * 2

    def probabilities(self, audio: Audio) -> NDArray[np.float32]:
        if not len(audio):
            return np.zeros(0, np.float32)
        audio = np.concatenate([self._context, audio], dtype=np.float32)
        self._context = audio[-_CONTEXT_SAMPLES:].copy()
        windows = sliding_window_view(audio, _CONTEXT_SAMPLES + SPEECH_WINDOW_SAMPLES)
        found, *self._memory = self._network(windows[::SPEECH_WINDOW_SAMPLES], *self._memory)
        return found
