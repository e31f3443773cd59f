"""CAM++, the default voice model."""

from kinfolk.embeddings.filter_bank import levelled, normalised_bands
from kinfolk.embeddings.runtime import Embedder
from kinfolk.values import SAMPLE_RATE_HZ, Clip, Vector

_MIN_SAMPLES = SAMPLE_RATE_HZ // 10
"""The network takes a deviation over time, so anything shorter is repeated."""


class CamPlusPlus(Embedder[Clip]):
    """It simulates nothing: a simulated room costs more voices than it finds."""

    key = "campplus-1"

    def embed(self, media: Clip) -> Vector:
        return self._run(normalised_bands(levelled(media.audio, _MIN_SAMPLES))[None, None])
