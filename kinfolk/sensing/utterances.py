"""From a stretch of speech to utterances: one speaker each, embedded, with their flaws."""

import numpy as np

from kinfolk.embeddings.interface import Model
from kinfolk.sensing.listening import Stretch
from kinfolk.values import Clip, Utterance
from kinfolk.words import Flaw

_SHORT_S = 1.0
_QUIET_RMS = 1e-4
_CLIPPED_SHARE = 0.01


def make_utterances(stretch: Stretch, voice: Model[Clip]) -> list[tuple[Utterance, Stretch]]:
    clip = speech_of(stretch)
    return [(Utterance(*stretch.span_s, clip, voice.embed(clip), _flaws(stretch, clip)), stretch)]


def speech_of(stretch: Stretch) -> Clip:
    """The detector misses weak sounds at the ends of words, so a margin round speech is kept."""
    return Clip(stretch.windows[np.convolve(stretch.spoken, np.ones(9))[4:-4] > 0].ravel())


def _flaws(stretch: Stretch, clip: Clip) -> frozenset[Flaw]:
    found = {
        Flaw.SHORT: stretch.speech_s < _SHORT_S,
        Flaw.QUIET: clip.audio.std() < _QUIET_RMS,
        Flaw.CLIPPED: (np.abs(clip.audio) > 0.98).mean() > _CLIPPED_SHARE,
    }
    return frozenset(flaw for flaw, present in found.items() if present)
