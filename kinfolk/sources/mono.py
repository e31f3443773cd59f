"""Sound of any rate, format and number of channels to 16 kHz mono."""

import av
import numpy as np
from numpy.typing import NDArray

from kinfolk.values import SAMPLE_RATE_HZ, Audio

_MEMORY_S = 3.0


class MonoMixer:
    """One stream's converter. It follows a change of format in the middle of the stream.

    A plain average would halve a voice beside a dead channel and cancel one that is wired in
    opposite phase. So each channel is weighted by how it agrees with the loudest.
    """

    def __init__(self) -> None:
        self._kind: tuple[str, str, int] | None = None
        self._resampler = av.AudioResampler()
        self._covariance = np.zeros((1, 1))
        self._weights = np.ones(1)

    def convert(self, frame: av.AudioFrame) -> Audio:
        """Return the samples that are ready, which may be none."""
        kind = frame.format.name, frame.layout.name, frame.sample_rate
        if kind != self._kind:
            self._kind = kind
            self._resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE_HZ)
            channels = frame.layout.nb_channels
            self._covariance, self._weights = np.zeros((channels, channels)), np.ones(channels)
        return self._mix(self._resampler.resample(frame))

    def _mix(self, frames: list[av.AudioFrame]) -> Audio:
        if not frames:
            return np.zeros(0, np.float32)
        channels = np.concatenate(
            [frame.to_ndarray() for frame in frames], axis=1, dtype=np.float32
        )
        if not np.isfinite(channels).all():
            channels = np.nan_to_num(channels, posinf=0, neginf=0)
        mono = channels[0] if len(channels) == 1 else self._weigh(channels) @ channels
        return np.asarray(mono.clip(-1, 1), np.float32)

    def _weigh(self, channels: NDArray[np.float32]) -> NDArray[np.float64]:
        varying = channels - channels.mean(axis=1, keepdims=True, dtype=np.float64)
        self._covariance *= np.exp(-channels.shape[1] / SAMPLE_RATE_HZ / _MEMORY_S)
        self._covariance += varying @ varying.T
        level = np.sqrt(self._covariance.diagonal())
        loudest = level.argmax()
        if level[loudest] > 0:
            opposed = self._covariance[loudest] < -0.3 * level * level[loudest]
            weights = np.where(opposed, -1, 1) * (level > 0.05 * level[loudest])
            # The sign is kept when another channel becomes the loudest, or the mix would click.
            self._weights = weights * (-1 if weights @ self._weights < 0 else 1)
        return np.asarray(self._weights / np.abs(self._weights).sum())
