"""What of an encounter is good enough to keep (guard 4)."""

import numpy as np

from kinfolk.arbiter.recognition.galleries import is_misaligned
from kinfolk.arbiter.vectors import pooled
from kinfolk.values import Capture, Look, Track, Utterance, Verdict
from kinfolk.words import Flaw

DIM_LEVEL, GREY_LEVELS = 50, 3
"""Of 255. A night picture is darker than the first, or has less colour than the second."""


def face_capture(track: Track, source: str, familiar: bool) -> Capture | None:
    """Return the most typical of the track's looks that may be kept, a flawless one if any."""
    centre = pooled(track)
    good = (look for look in track.looks if may_keep(look, familiar))
    look = max(good, key=lambda x: (not x.flaws, float(x.embedding @ centre)), default=None)
    return Capture(look.crop, look.embedding, source) if look else None


def may_keep(look: Look, familiar: bool) -> bool:
    """Small and dark faces are what a room's camera gives, so they are worth learning.

    The detector has its doubts of a face behind dark glasses. A familiar one is a face.
    """
    excused = {Flaw.FAR, Flaw.DARK, Flaw.DOUBTFUL} if familiar else {Flaw.FAR, Flaw.DARK}
    return look.flaws <= excused and not is_misaligned(look)


def is_hard(look: Look, verdict: Verdict) -> bool:
    """Whether pose, size, light or a cover explains a poor match."""
    if look.flaws or look.profile or not look.frontal or verdict.poor:
        return True
    pixels = look.crop.pixels[::8, ::8]
    return bool(pixels.mean() < DIM_LEVEL or np.ptp(pixels, axis=2).mean() < GREY_LEVELS)


def voice_capture(utterance: Utterance, source: str) -> Capture | None:
    return None if utterance.flaws else Capture(utterance.clip, utterance.embedding, source)
