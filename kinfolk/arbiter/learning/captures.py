"""What of an encounter is good enough to keep (guard 4)."""

from kinfolk.arbiter.vectors import pooled
from kinfolk.values import Capture, Track, Utterance
from kinfolk.words import Flaw


def face_capture(track: Track, source: str, familiar: bool) -> Capture | None:
    """Return the track's most typical good look.

    The detector has its doubts of a face behind dark glasses. A familiar one is a face.
    """
    centre, excused = pooled(track), {Flaw.DOUBTFUL} if familiar else set()
    good = (look for look in track.looks if look.flaws <= excused)
    look = max(good, key=lambda x: (not x.flaws, float(x.embedding @ centre)), default=None)
    return Capture(look.crop, look.embedding, source) if look else None


def voice_capture(utterance: Utterance, source: str) -> Capture | None:
    return None if utterance.flaws else Capture(utterance.clip, utterance.embedding, source)
