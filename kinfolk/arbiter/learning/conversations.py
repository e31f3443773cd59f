"""What each face in view was seen to say, which together tells more than one utterance."""

from collections import deque

import numpy as np

from kinfolk.arbiter.vectors import unit
from kinfolk.values import Track, Utterance, Vector

MAX_TURNS = 4
MAX_REMEMBERED = 64
"""Utterances, of all faces together."""


class Conversations:
    def __init__(self) -> None:
        self._said: deque[tuple[int, str | None, Vector, float]] = deque(maxlen=MAX_REMEMBERED)

    def add(
        self, track: Track, person_id: str | None, utterance: Utterance
    ) -> tuple[Vector, float]:
        """Return the mean of this face's latest utterances, and their seconds of speech.

        They are chosen by the face alone. A mean of those that sounded like a member would come
        to sound like that member, whoever had spoken.
        """
        self._said.append((track.id, person_id, utterance.embedding, utterance.clip.speech_s))
        own = [said for id, _, *said in self._said if id == track.id][-MAX_TURNS:]
        rows, lengths_s = map(np.array, zip(*own, strict=True))
        return unit(lengths_s @ rows), float(lengths_s.sum())

    def forget(self, person_id: str) -> None:
        """Drop what was said by the faces that were most like this person."""
        self._said = deque((said for said in self._said if said[1] != person_id), MAX_REMEMBERED)
