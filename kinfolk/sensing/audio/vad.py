"""Voice activity detection (VAD), with automatic gain and a gate that saves the cost of silence."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import SPEECH_WINDOW_SAMPLES, Vad
from kinfolk.values import SAMPLE_RATE_HZ, Audio

WINDOW_S = SPEECH_WINDOW_SAMPLES / SAMPLE_RATE_HZ

_TARGET_RMS = 0.1
_NOISE_RMS = 0.01
"""After noise amplified past this, the VAD missed 7 of 24 narrow-band sentences."""
_MAX_GAIN = 300.0
_LEVEL_WINDOWS = round(2 / WINDOW_S)
_STEADY_WINDOWS = round(0.75 / WINDOW_S)
_STEADY_RATIO = 1.5
"""Speech, even at the level of the noise round it, varies by more than this."""


class GatedVad:
    """The VAD, with quiet sound amplified for it and steady sound kept from it."""

    def __init__(self, vad: Vad) -> None:
        self._vad = vad
        self._stream = vad.stream()
        self._levels: deque[float] = deque(maxlen=_LEVEL_WINDOWS)
        self._changes: deque[float] = deque(maxlen=_STEADY_WINDOWS)
        self._skipped: Audio | None = None

    def probabilities(self, windows: Audio, speaking: bool) -> NDArray[np.float32]:
        """Take the next windows as rows."""
        windows = windows - windows.mean(axis=1, keepdims=True)
        self._levels.extend(np.sqrt(np.square(windows).mean(axis=1)).tolist())
        # Differences leave out hum and rumble, whose level wanders from window to window.
        self._changes.extend(np.abs(np.diff(windows)).mean(axis=1).tolist())
        steady = max(self._changes) <= _STEADY_RATIO * min(self._changes)
        if steady and not speaking and len(self._changes) == _STEADY_WINDOWS:
            self._skipped = windows
            return np.zeros(len(windows), np.float32)
        count = len(windows)
        if self._skipped is not None:
            self._stream = self._vad.stream()
            windows, self._skipped = np.concatenate([self._skipped, windows]), None
        quietest, loudest = min(self._levels) + 1e-9, max(self._levels) + 1e-9
        gain = min(_TARGET_RMS / loudest, max(_NOISE_RMS / quietest, 1), _MAX_GAIN)
        return self._stream.probabilities((windows * np.float32(gain)).ravel())[-count:]
