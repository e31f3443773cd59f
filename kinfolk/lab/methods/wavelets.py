"""Four wavelet features, each with the radial vote (the audio-visual thesis, chapter 3).

Each feature is the energy in the leaves of a tree. An orthogonal wavelet keeps energy, so every
leaf is a sum over neighbouring leaves of the full packet tree, and a tree is a list of edges.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise

import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view

from kinfolk.lab.methods.interface import (
    VOICE,
    Array,
    Bench,
    Candidates,
    Enrolled,
    Method,
    Scorer,
    Specimen,
)
from kinfolk.lab.methods.radial_vote import RadialVote, majority
from kinfolk.lab.methods.remembering import remembered
from kinfolk.values import SAMPLE_RATE_HZ

LEVELS = 7
BANDS = 2**LEVELS
_WAVELET = "db10"
_FRAME_SAMPLES = 512
_SPREADS = np.linspace(1, 0.1, 10)

Tree = Callable[[Array], list[int]]
"""From the enrolled speech's share of energy in each band to the edges of the leaves."""


@remembered
def band_shares(specimen: Specimen) -> Array:
    """Return how each 32 ms of speech spreads its energy over the bands, low first."""
    packets = pywt.WaveletPacket(specimen.voice.audio, _WAVELET, "periodization", LEVELS)
    power = np.array([leaf.data for leaf in packets.get_level(LEVELS, "freq")]).T ** 2
    energy = np.add.reduceat(power, np.arange(0, len(power), _FRAME_SAMPLES // BANDS)) + 1e-12
    return np.asarray(energy / energy.sum(axis=1, keepdims=True))


def octaves(_: Array) -> list[int]:
    """The discrete wavelet transform splits only the lowest leaf: 8 leaves."""
    return [0, *(2**level for level in range(LEVELS + 1))]


def even(_: Array) -> list[int]:
    return list(range(0, BANDS + 1, BANDS // 64))


def mel(leaves: int, _: Array) -> list[int]:
    """Split whichever leaf is widest to the ear."""
    mels = np.log1p(np.linspace(0, SAMPLE_RATE_HZ / 2, BANDS + 1) / 700)
    return _grow(leaves, lambda low, high: mels[high] - mels[low])


def irregular(shares: Array) -> list[int]:
    """Split whichever leaf holds the most energy."""
    return _grow(57, lambda low, high: shares[low:high].sum())


def train(tree: Tree, spread: float, enrolled: Enrolled) -> Scorer:
    shares = cache(band_shares)  # Asked for twice, but to be timed once.
    starts = tree(enrolled.rows(shares)[0].mean(axis=0))[:-1]

    def features(specimen: Specimen) -> Array:
        """Return the leaves' mean level in each second, as in the thesis, four times a second."""
        levels = np.log(np.add.reduceat(shares(specimen), starts, axis=1))
        second = min(SAMPLE_RATE_HZ // _FRAME_SAMPLES, len(levels))
        return np.asarray(sliding_window_view(levels, second, axis=0)[:: second // 4].mean(axis=2))

    vote = RadialVote(*enrolled.rows(features), spread)
    return lambda specimen: majority(vote.outputs(features(specimen)))


def _grow(leaves: int, need: Callable[[int, int], float]) -> list[int]:
    edges = [0, BANDS]
    while len(edges) <= leaves:
        wide = [(low, high) for low, high in pairwise(edges) if high - low > 1]
        edges = sorted([*edges, sum(max(wide, key=lambda leaf: need(*leaf))) // 2])
    return edges


def _method(name: str, published: str, trees: dict[int, Tree]) -> Method:
    def candidates(_: Bench) -> Candidates:
        return {
            f"{leaves} bands, spread {spread:.1f}": partial(train, tree, spread)
            for leaves, tree in trees.items()
            for spread in _SPREADS
        }

    return Method(name, "wavelets", VOICE, candidates, published)


METHODS = (
    _method("wavelet-dwt", "84.7%", {8: octaves}),
    _method("wavelet-packets", "89.5%", {64: even}),
    # The thesis gives this feature 6 values, which is few for a mel scale, so 24 are tried too.
    _method("wavelet-mel", "85.4%", {leaves: partial(mel, leaves) for leaves in (6, 24)}),
    _method("wavelet-irregular", "80.8%", {57: irregular}),
)
