"""The foreground of what a satellite hears: the command, apart from what sounds round it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import Model
from kinfolk.sensing.audio.segmenter import Segment
from kinfolk.sensing.audio.utterances import Margin, Spoken, make_utterances
from kinfolk.sensing.audio.vad import WINDOW_S
from kinfolk.values import Clip
from kinfolk.words import Flaw

MIN_WORD_S = 0.12
"""Somebody has asked to be heard, so less speech counts than at an open microphone."""
BACKGROUND_DB = 6.0
"""Speech this much quieter is background. Lowering it takes more second speakers for that."""
_TRAILING_DB = 8.5
"""The same for what follows at once and then ends, since a sentence itself ends softly."""
_WORD_MARGIN = Margin(least_s=1.0)
"""A word is recognised better with this much sound round it, whose mean the network subtracts."""
_MIN_EDGE_S, _MIN_TRAILING_S = 0.4, 0.8
_MIN_FOREGROUND_S = 0.8
_LOUDNESS_POWER = 0.1
"""Raising it cuts closer round the loud syllables, and lowering it lets more background in."""
_UNDER_WAY_S = 0.15
"""Speech that is found this early in a stream began before it."""
_MAX_OPENING_S = 1.5
"""Raising it takes more of a first speaker for the assistant's tail."""
_GAP_WINDOWS = 6
_FOLLOWING_WINDOWS = 12


def command_parts(segment: Segment, voice: Model[Clip], is_first: bool) -> list[Spoken]:
    """Return the utterances, without quieter speech before and after them.

    A chime or another voice with which the stream opens becomes an utterance of its own.
    """
    if is_first and (gap := _end_of_opening(segment)):
        opening, rest = _only(segment, 0, gap), _only(segment, gap, len(segment.windows))
        first, others = _foreground(opening, voice), _foreground(rest, voice)
        likeness = first[0].utterance.embedding @ others[0].utterance.embedding
        if likeness < voice.calibration.same_similarity:
            return first + others
    return _foreground(segment, voice)


def is_opening(segment: Segment) -> bool:
    """Whether a stream's first speech may be the end of what the assistant said."""
    from_s, to_s = np.subtract(segment.span_s, segment.start_s)
    return bool(from_s < _UNDER_WAY_S and to_s <= _MAX_OPENING_S)


def loudest(parts: list[Spoken]) -> list[Spoken]:
    """Leave out those that are background to another."""
    levels = [_decibels(_powers(part.segment)[part.segment.spoken]) for part in parts]
    return [p for p, db in zip(parts, levels, strict=True) if db >= max(levels) - BACKGROUND_DB]


def _foreground(segment: Segment, voice: Model[Clip]) -> list[Spoken]:
    if (span := _loud_span(segment)) is None:
        return make_utterances(segment, voice, margin=_WORD_MARGIN)
    parts = make_utterances(_only(segment, *span), voice, margin=Margin(windows=0))
    return [part.flawed(Flaw.BACKGROUND) for part in parts]


def _end_of_opening(segment: Segment) -> int | None:
    """Return the middle of the deepest gap that has an opening before it and speech after it."""
    spoken, powers, depths = segment.spoken, _powers(segment), {}
    last = min(len(spoken) - 2 * _GAP_WINDOWS, round(_MAX_OPENING_S / WINDOW_S))
    for at in range(int(spoken.argmax()) + _GAP_WINDOWS, last):
        end, middle = at + _GAP_WINDOWS, at + _GAP_WINDOWS // 2
        if spoken[end:].sum() * WINDOW_S >= MIN_WORD_S and is_opening(_only(segment, 0, middle)):
            sides = _decibels(powers[:at]), _decibels(powers[end:][:_FOLLOWING_WINDOWS])
            depths[middle] = min(sides) - _decibels(powers[at:end])
    deepest = max(depths, key=depths.__getitem__, default=None)
    return deepest if deepest and depths[deepest] > BACKGROUND_DB else None


def _loud_span(segment: Segment) -> tuple[int, int] | None:
    """Fit the speech's loudness with two levels by least squares: one stretch, and the rest."""
    spoken = np.flatnonzero(segment.spoken)
    powers = _powers(segment)[spoken]
    starts, ends = np.triu_indices(len(spoken) + 1, round(_MIN_FOREGROUND_S / WINDOW_S))
    if len(spoken) * WINDOW_S < _MIN_FOREGROUND_S + _MIN_EDGE_S:
        return None
    loudness = powers**_LOUDNESS_POWER
    sums, inside = np.append(0, np.cumsum(loudness - loudness.mean())), ends - starts
    gains = (sums[ends] - sums[starts]) / np.sqrt(inside * (len(spoken) - inside).clip(1))
    first, end = starts[gains.argmax()], ends[gains.argmax()]
    level_db, sides = _decibels(powers[first:end]), np.delete(powers, slice(first, end))
    tests = [(powers[:first], _MIN_EDGE_S, BACKGROUND_DB), (sides, _MIN_TRAILING_S, _TRAILING_DB)]
    if segment.spoken[-_GAP_WINDOWS:].any():  # A command ends in a pause. A television does not.
        tests.append((powers[end:], _MIN_EDGE_S, BACKGROUND_DB))
    is_background = any(
        len(rest) * WINDOW_S >= least_s and _decibels(rest) < level_db - below_db
        for rest, least_s, below_db in tests
    )
    return (int(spoken[first]), int(spoken[end - 1]) + 1) if is_background else None


def _decibels(powers: NDArray[np.float64]) -> float:
    return float(10 * np.log10(powers.mean()))


def _powers(segment: Segment) -> NDArray[np.float64]:
    return np.asarray(segment.windows.var(axis=1, dtype=np.float64) + 1e-12)


def _only(segment: Segment, first: int, end: int) -> Segment:
    chances = np.zeros_like(segment.chances)
    chances[first:end] = segment.chances[first:end]
    return replace(segment, chances=chances)
