"""What of an encounter is good enough to keep (guard 4)."""

from kinfolk.arbiter.vectors import pooled
from kinfolk.values import Capture, Track, Utterance


def face_capture(track: Track, source: str) -> Capture | None:
    """Return the track's most typical flawless look."""
    centre = pooled(track)
    good = (look for look in track.looks if not look.flaws)
    look = max(good, key=lambda look: float(look.embedding @ centre), default=None)
    return Capture(look.crop, look.embedding, source) if look else None


def voice_capture(utterance: Utterance, source: str) -> Capture | None:
    return None if utterance.flaws else Capture(utterance.clip, utterance.embedding, source)
