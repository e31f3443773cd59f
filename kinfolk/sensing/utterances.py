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
    clip = _clip(stretch)
    return [(Utterance(*stretch.span_s, clip, voice.embed(clip), _flaws(clip)), stretch)]


def _clip(stretch: Stretch) -> Clip:
    """The detector is late to notice speech, so the two windows before it are kept too."""
    kept = np.convolve(stretch.spoken, np.ones(3))[2:] > 0
    return Clip(stretch.windows[kept].ravel())


def _flaws(clip: Clip) -> frozenset[Flaw]:
    found = {
        Flaw.SHORT: clip.speech_s < _SHORT_S,
        Flaw.QUIET: clip.audio.std() < _QUIET_RMS,
        Flaw.CLIPPED: (np.abs(clip.audio) > 0.98).mean() > _CLIPPED_SHARE,
    }
    return frozenset(flaw for flaw, present in found.items() if present)
