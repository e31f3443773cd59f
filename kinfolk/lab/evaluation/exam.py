"""Files that a household never met, judged by each modality and by both."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np

from kinfolk.arbiter.recognition.context import NO_CONTEXT
from kinfolk.arbiter.recognition.fusion import main_person
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.speaker import name_speaker
from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.evaluation.cast import Actor, Shot
from kinfolk.lab.evaluation.encounters import lips_of
from kinfolk.lab.evaluation.scores import Mark, judge
from kinfolk.lab.given_lips import GivenLips, Mouthing
from kinfolk.values import Box, Track, Verdict
from kinfolk.words import Modality

SEEN = "who is seen"
"""As `identify` answers for a video, in which the voice is taken to be the face's."""
SPEAKING = "who is speaking"
"""As the daemon answers, with simulated lips."""

Marked: TypeAlias = tuple[str, Condition | None, Mark]

_TRACK = Track(0, 0, 0, Box(0, 0, 1, 1), ())


class Exam:
    def __init__(self, shots: Sequence[Shot], members: Sequence[Actor]) -> None:
        names = {member.name for member in members}
        self._members = [shot.person if shot.person in names else None for shot in shots]
        self._evidence = {m: [shot.evidence(m) for shot in shots] for m in Modality}
        rng = np.random.default_rng(0)
        self._pairings = [list(_pairings(shot, rng)) for shot in shots]
        self.marks = cache(lambda galleries: list(self._marks(galleries)))

    def _marks(self, galleries: Galleries) -> Iterator[Marked]:
        faces, voices = (self._verdicts(galleries, modality) for modality in Modality)
        for member, seen, heard, pairings in zip(
            self._members, faces, voices, self._pairings, strict=True
        ):
            for modality, verdicts in zip(Modality, (seen, heard), strict=True):
                for condition, verdict in verdicts.items():
                    yield modality, condition, Mark.of(verdict, member)
            for look, sound, lips in pairings:
                face, voice = seen[look], heard[sound]
                yield SEEN, None, Mark.of(main_person(face, voice), member)
                speaker = name_speaker(voice, {_TRACK: face}, galleries, lips, NO_CONTEXT)
                yield SPEAKING, None, Mark.of(speaker.verdict, member)

    def _verdicts(self, galleries: Galleries, modality: Modality) -> list[dict[Condition, Verdict]]:
        shots = self._evidence[modality]
        takes = [take for shot in shots for take in shot.values()]
        verdicts = iter(judge(galleries.fitted[modality], takes))
        return [{condition: next(verdicts) for condition in shot} for shot in shots]


def _pairings(
    shot: Shot, rng: np.random.Generator
) -> Iterator[tuple[Condition, Condition, GivenLips]]:
    """Each changed condition beside the other modality's clean one, and what the lips show."""
    for look in shot.looks:
        for sound, speech in shot.speech.items():
            if (look is Condition.CLEAN) != (sound is Condition.CLEAN):
                evidence = lips_of(Mouthing.SPEAKER, look, speech, rng)
                yield look, sound, GivenLips({_TRACK.id: evidence})
