"""From a segment of speech to utterances: one speaker each, embedded, with their flaws."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinfolk.embeddings.interface import Model
from kinfolk.sensing.audio.segmenter import Segment
from kinfolk.sensing.audio.speaker_change import likeliest_change
from kinfolk.sensing.audio.vad import WINDOW_S
from kinfolk.values import Clip, Utterance, Vector
from kinfolk.words import Flaw

_SHORT_S = 1.0
_QUIET_RMS = 1e-4
_CLEAR_SHARE = 0.25
_CLIPPED_SHARE = 0.01
_SPLIT_BELOW, _MIXED_BELOW = 0.7, 0.9
"""Times the model's threshold for different people. Halves are short, so they match less well."""


class Margin(NamedTuple):
    """The sound that is kept round speech, since the VAD misses weak sounds at words' ends."""

    windows: int = 4
    least_s: float = 0.0
    """It is widened until the clip is this long, if the segment has that much sound."""


_USUAL = Margin()


class Spoken(NamedTuple):
    """An utterance, with the sound round it that the synchrony check needs."""

    utterance: Utterance
    segment: Segment

    def flawed(self, flaw: Flaw) -> "Spoken":
        return Spoken(replace(self.utterance, flaws=self.utterance.flaws | {flaw}), self.segment)

    def later(self, by_s: float) -> "Spoken":
        said = self.utterance
        return Spoken(
            replace(said, start_s=said.start_s + by_s, end_s=said.end_s + by_s),
            replace(self.segment, start_s=self.segment.start_s + by_s),
        )


def make_utterances(
    segment: Segment, voice: Model[Clip], embedding: Vector | None = None, margin: Margin = _USUAL
) -> list[Spoken]:
    """Return each speaker's turn with its part of the segment, whose embedding may be known."""
    clip = speech_of(segment, margin)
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


def speech_of(segment: Segment, margin: Margin = _USUAL) -> Clip:
    numbers = np.arange(len(segment.windows))
    distances = np.abs(numbers[:, None] - numbers[segment.spoken]).min(axis=1)
    needed = np.sort(distances)[: round(margin.least_s / WINDOW_S)].max(initial=margin.windows)
    return Clip(segment.windows[distances <= needed].ravel())


def _flaws(segment: Segment, clip: Clip) -> frozenset[Flaw]:
    found = {
        Flaw.SHORT: segment.speech_s < _SHORT_S,
        Flaw.QUIET: clip.audio.std() < _QUIET_RMS
        or segment.clear_s < _CLEAR_SHARE * segment.speech_s,
        Flaw.CLIPPED: (np.abs(clip.audio) > 0.98).mean() > _CLIPPED_SHARE,
    }
    return frozenset(flaw for flaw, present in found.items() if present)
