"""Constructed encounters, in the mix that a home gives, with lips as real footage shows them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import TypeVar

import numpy as np

from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.corpus.takes import Take
from kinfolk.lab.evaluation.cast import Shot
from kinfolk.lab.given_lips import GivenLips, LipEvidence, Mouthing, RealLips
from kinfolk.values import SAMPLE_RATE_HZ, Box, Clip, Crop, Encounter, Look, Track, Utterance
from kinfolk.words import Modality

Item = TypeVar("Item")

_TURN_S, _CONVERSATION_S = 6.0, 600.0
"""From the start of one to the start of the next."""
_real_lips = cache(RealLips)
_BOX = Box(0, 0, 1, 1)
_CROP = Crop(np.array([[(90, 120, 180)]], np.uint8), np.zeros((5, 2), np.float32))
"""One pixel, neither dim nor grey."""


@dataclass(frozen=True)
class Kind:
    share: float
    member_seen: bool
    member_heard: bool
    mouthing: Mouthing


MIX = {
    "a member talks": Kind(0.55, True, True, Mouthing.SPEAKER),
    "a visitor talks": Kind(0.15, False, False, Mouthing.SPEAKER),
    "a member watches television": Kind(0.08, True, False, Mouthing.LISTENER),
    "a member chats under a louder television": Kind(0.07, True, False, Mouthing.DUBBED),
    "a visitor listens to a member off screen": Kind(0.07, False, True, Mouthing.LISTENER),
    "a member listens to another off screen": Kind(0.08, True, True, Mouthing.LISTENER),
}


@dataclass(frozen=True, eq=False)
class Staged:
    encounter: Encounter
    truth: Mapping[Modality, str]
    """Whose face and whose voice it is. Given as the sources, it marks every lesson."""


def stage(
    members: Sequence[Shot], strangers: Sequence[Shot], turns: int, rng: np.random.Generator
) -> Iterator[Staged]:
    """Yield encounters for ever, in conversations of up to so many turns.

    A conversation has one face and one speaker, each in one condition drawn at random.
    """
    kinds = list(MIX.values())
    for track_id in count():
        kind = kinds[rng.choice(len(kinds), p=[kind.share for kind in kinds])]
        shown = members if kind.member_seen else strangers
        seen = _any(shown, rng)
        speakers = members if kind.member_heard else strangers
        # The voice comes from any file, or a few files would make the same encounters for months.
        one_person = kind.mouthing is Mouthing.SPEAKER
        fitting = [shot for shot in speakers if (shot.person == seen.person) == one_person]
        if not fitting:
            continue
        heard = _any(fitting, rng)
        look, sound = _any(list(seen.looks), rng), _any(list(heard.speech), rng)
        views = [s.looks[look] for s in shown if s.person == seen.person and look in s.looks]
        said = [s.speech[sound] for s in fitting if s.person == heard.person and sound in s.speech]
        truth = {Modality.FACE: seen.person, Modality.VOICE: heard.person}
        for number, turn in enumerate(rng.permutation(len(said))[: 1 + rng.integers(turns)]):
            at_s = track_id * _CONVERSATION_S + number * _TURN_S
            lips = lips_of(kind.mouthing, look, said[turn], rng)
            yield Staged(encounter_of(track_id, _any(views, rng), said[turn], lips, at_s), truth)


def encounter_of(
    track_id: int, looks: Sequence[Take], speech: Take, lips: LipEvidence, at_s: float
) -> Encounter:
    """An encounter that has embeddings, and neither pixels nor sound."""
    seen = tuple(Look(at_s, _BOX, _CROP, look.embedding, look.flaws) for look in looks)
    clip = Clip(np.broadcast_to(np.float32(0), round(speech.speech_s * SAMPLE_RATE_HZ)))
    utterance = Utterance(at_s, at_s + speech.speech_s, clip, speech.embedding)
    track = Track(track_id, at_s, at_s, _BOX, seen)
    return Encounter("lab", (track,), utterance, GivenLips({track_id: lips}))


def lips_of(
    mouthing: Mouthing, look: Condition, speech: Take, rng: np.random.Generator
) -> LipEvidence:
    """A mouth behind a mask looks like a listener's."""
    shown = Mouthing.LISTENER if look is Condition.MASKED else mouthing
    return _real_lips().draw(shown, speech.speech_s, rng)


def _any(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]
