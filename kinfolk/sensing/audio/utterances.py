"""From a segment of speech to utterances: one speaker each, embedded, with their flaws."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinfolk.embeddings.interface import Model
from kinfolk.sensing.audio.segmenter import Segment
from kinfolk.sensing.audio.speaker_change import likeliest_change
from kinfolk.values import Clip, Utterance, Vector
from kinfolk.words import Flaw

_SHORT_S = 1.0
_QUIET_RMS = 1e-4
_CLEAR_SHARE = 0.25
_CLIPPED_SHARE = 0.01
_SPLIT_BELOW, _MIXED_BELOW = 0.7, 0.9
"""Times the model's threshold for different people. Halves are short, so they match less well."""


class Spoken(NamedTuple):
    """An utterance, with the sound round it that the synchrony check needs."""

    utterance: Utterance
    segment: Segment

    def later(self, by_s: float) -> "Spoken":
        said = self.utterance
        return Spoken(
            replace(said, start_s=said.start_s + by_s, end_s=said.end_s + by_s),
            replace(self.segment, start_s=self.segment.start_s + by_s),
        )


def make_utterances(
    segment: Segment, voice: Model[Clip], embedding: Vector | None = None
) -> list[Spoken]:
    """Return each speaker's turn with its part of the segment, whose embedding may be known."""
    clip = speech_of(segment)
    flaws = _flaws(segment, clip)
    if turn := likeliest_change(segment):
        parts = segment.split(turn)
        first, second = (voice.embed(speech_of(part)) for part in parts)
        likeness = first @ second / voice.calibration.same_similarity
        if likeness < _SPLIT_BELOW:
            return make_utterances(parts[0], voice, first) + make_utterances(
                parts[1], voice, second
            )
        if likeness < _MIXED_BELOW:
            flaws |= {Flaw.MIXED}
    embedding = voice.embed(clip) if embedding is None else embedding
    return [Spoken(Utterance(*segment.span_s, clip, embedding, flaws), segment)]


def speech_of(segment: Segment) -> Clip:
    """The VAD misses weak sounds at the ends of words, so a margin round speech is kept."""
    return Clip(segment.windows[np.convolve(segment.spoken, np.ones(9))[4:-4] > 0].ravel())


def _flaws(segment: Segment, clip: Clip) -> frozenset[Flaw]:
    found = {
        Flaw.SHORT: segment.speech_s < _SHORT_S,
        Flaw.QUIET: clip.audio.std() < _QUIET_RMS
        or segment.clear_s < _CLEAR_SHARE * segment.speech_s,
        Flaw.CLIPPED: (np.abs(clip.audio) > 0.98).mean() > _CLIPPED_SHARE,
    }
    return frozenset(flaw for flaw, present in found.items() if present)
