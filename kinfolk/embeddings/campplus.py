"""CAM++, the default voice model."""

import numpy as np

from kinfolk.calibration import Calibration
from kinfolk.embeddings.filter_bank import log_mel_bands
from kinfolk.embeddings.runtime import Network, unit
from kinfolk.values import SAMPLE_RATE_HZ, Clip, Vector

_LEVEL_RMS = 0.07
"""Ordinary speech. Much quieter sound would sink under the filter bank's floor."""
_MIN_SAMPLES = SAMPLE_RATE_HZ // 10
"""The network takes a deviation over time, so anything shorter is repeated."""


class CamPlusPlus:
    key = "campplus-1"

    def __init__(self, network: Network, calibration: Calibration) -> None:
        self._network = network
        self.calibration = calibration

    def embed(self, media: Clip) -> Vector:
        audio = np.resize(media.audio, max(len(media.audio), _MIN_SAMPLES))
        bands = log_mel_bands(audio * np.float32(_LEVEL_RMS / (audio.std() + 1e-9)))
        bands -= bands.mean(axis=1, keepdims=True)
        return unit(self._network(bands[np.newaxis, np.newaxis])[0])

    def simulate(self, media: Clip) -> list[Clip]:
        """None: a simulated room costs more voices than it finds."""
        return []
