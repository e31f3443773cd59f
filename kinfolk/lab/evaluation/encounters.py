"""Constructed encounters, in the mix that a home gives, with a simulated talking check."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

import numpy as np

from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.corpus.takes import Take
from kinfolk.lab.evaluation.cast import Shot
from kinfolk.lab.given_lips import GivenLips
from kinfolk.values import SAMPLE_RATE_HZ, Box, Clip, Crop, Encounter, Look, Track, Utterance
from kinfolk.words import Modality

Item = TypeVar("Item")

TALKING_SPEECH_S = (1.0, 2.0, 3.0, 4.0)
TRUE_PAIRS_PASSED = {
    Condition.CLEAN: (0.24, 0.79, 0.93, 0.98),
    Condition.FAR_FIELD: (0.14, 0.65, 0.85, 0.93),
    Condition.EYES_COVERED: (0.20, 0.71, 0.91, 0.96),
    Condition.MASKED: (0.0, 0.0, 0.0, 0.0),
}
"""From `kinfolk lab talking` with the offset learned. Conditions not measured count as far."""
FALSE_PAIRS_PASSED = (0.002, 0.013, 0.013, 0.016)
"""No less than it gives in any condition, for a face that talks over other speech."""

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
        fitting = [shot for shot in speakers if (shot.person == seen.person) == kind.one_person]
        if not fitting:
            continue
        heard = _any(fitting, rng)
        look, sound = _any(list(seen.looks), rng), _any(list(heard.speech), rng)
        views = [s.looks[look] for s in shown if s.person == seen.person and look in s.looks]
        said = [s.speech[sound] for s in fitting if s.person == heard.person and sound in s.speech]
        truth = {Modality.FACE: seen.person, Modality.VOICE: heard.person}
        for turn in rng.permutation(len(said))[: 1 + rng.integers(turns)]:
            talking = rng.random() < passing_rate(kind.one_person, look, sound, said[turn].speech_s)
            yield Staged(encounter_of(track_id, _any(views, rng), said[turn], talking), truth)


def encounter_of(track_id: int, looks: Sequence[Take], speech: Take, talking: bool) -> Encounter:
    """An encounter that has embeddings, and neither pixels nor sound."""
    seen = tuple(Look(0, _BOX, _CROP, look.embedding, look.flaws) for look in looks)
    clip = Clip(np.broadcast_to(np.float32(0), round(speech.speech_s * SAMPLE_RATE_HZ)))
    utterance = Utterance(0, speech.speech_s, clip, speech.embedding)
    return Encounter(
        "lab",
        (Track(track_id, 0, 0, _BOX, seen),),
        utterance,
        GivenLips({track_id: (3, 4) if talking else (0, -3)}),
    )


def passing_rate(true_pair: bool, look: Condition, sound: Condition, speech_s: float) -> float:
    """How often the talking check passes. A changed look and a changed sound each take a toll."""
    if true_pair:
        far = TRUE_PAIRS_PASSED[Condition.FAR_FIELD]
        seen, heard = (TRUE_PAIRS_PASSED.get(condition, far) for condition in (look, sound))
        rates = np.multiply(seen, heard) / TRUE_PAIRS_PASSED[Condition.CLEAN]
    else:
        rates = np.multiply(FALSE_PAIRS_PASSED, look is not Condition.MASKED)
    return float(np.interp(speech_s, TALKING_SPEECH_S, rates))


def _any(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]
