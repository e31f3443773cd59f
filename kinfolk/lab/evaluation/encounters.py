"""Constructed encounters, in the mix that a home gives, with a simulated talking check."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.corpus.takes import Take
from kinfolk.lab.evaluation.cast import Shot
from kinfolk.values import SAMPLE_RATE_HZ, Box, Clip, Crop, Encounter, Look, Track, Utterance
from kinfolk.words import Flaw, Modality

Item = TypeVar("Item")

TALKING_SPEECH_S = (1.0, 2.0, 3.0, 4.0)
TRUE_PAIRS_PASSED = (0.14, 0.60, 0.81, 0.92)
FALSE_PAIRS_PASSED = (0.002, 0.013, 0.013, 0.016)
"""From `kinfolk lab talking` with the clock offset learned: the worst of its conditions.

A false pair there is a talking face with other speech, which passes more often than a still one.
"""

_BOX = Box(0, 0, 1, 1)
_CROP = Crop(np.zeros((0, 0, 3), np.uint8), np.zeros((5, 2), np.float32))


@dataclass(frozen=True)
class Kind:
    share: float
    member_seen: bool
    member_heard: bool
    one_person: bool


MIX = {
    "a member talks": Kind(0.55, True, True, True),
    "a visitor talks": Kind(0.15, False, False, True),
    "a member watches television": Kind(0.15, True, False, False),
    "a visitor listens to a member off screen": Kind(0.07, False, True, False),
    "a member listens to another off screen": Kind(0.08, True, True, False),
}


@dataclass(frozen=True, eq=False)
class Staged:
    encounter: Encounter
    truth: Mapping[Modality, str]
    """Whose face and whose voice it is. Given as the sources, it marks every lesson."""


def stage(
    members: Sequence[Shot], strangers: Sequence[Shot], rng: np.random.Generator
) -> Iterator[Staged]:
    """Yield encounters for ever, each modality in a condition drawn at random."""
    kinds = list(MIX.values())
    while True:
        kind = kinds[rng.choice(len(kinds), p=[kind.share for kind in kinds])]
        seen = _any(members if kind.member_seen else strangers, rng)
        speakers = members if kind.member_heard else strangers
        # The voice comes from any file, or a few files would make the same encounters for months.
        fitting = [shot for shot in speakers if (shot.person == seen.person) == kind.one_person]
        if not fitting:
            continue
        heard = _any(fitting, rng)
        look, speech = _any(list(seen.looks), rng), _any(list(heard.speech.values()), rng)
        rates = TRUE_PAIRS_PASSED if kind.one_person else FALSE_PAIRS_PASSED
        passed = rng.random() < np.interp(speech.speech_s, TALKING_SPEECH_S, rates)
        talking = bool(passed) and look is not Condition.MASKED
        truth = {Modality.FACE: seen.person, Modality.VOICE: heard.person}
        yield Staged(encounter_of(seen.looks[look], speech, talking), truth)


def encounter_of(looks: Sequence[Take], speech: Take, talking: bool) -> Encounter:
    """An encounter that has embeddings, and neither pixels nor sound."""
    seen = tuple(
        Look(0, _BOX, _CROP, look.embedding, frozenset(() if look.flawless else [Flaw.DOUBTFUL]))
        for look in looks
    )
    clip = Clip(np.broadcast_to(np.float32(0), round(speech.speech_s * SAMPLE_RATE_HZ)))
    utterance = Utterance(0, speech.speech_s, clip, speech.embedding)
    return Encounter("lab", (Track(0, 0, 0, _BOX, seen),), utterance, lambda _: talking)


def _any(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]
