"""What each face in view was seen to say, which together tells more than one utterance."""

from collections import deque

from kinfolk.arbiter.recognition.likeness import pool
from kinfolk.values import Probe, Track, Utterance

MAX_TURNS = 4
MAX_REMEMBERED = 64
"""Utterances, of all faces together."""


class Conversations:
    def __init__(self) -> None:
        self._said: deque[tuple[int, str | None, Probe]] = deque(maxlen=MAX_REMEMBERED)

    def add(self, track: Track, person_id: str | None, utterance: Utterance) -> Probe:
        """Return this face's latest utterances, pooled.

        They are chosen by the face alone. A mean of those that sounded like a member would come
        to sound like that member, whoever had spoken.
        """
        heard = Probe(utterance.embedding, utterance.clip.speech_s)
        self._said.append((track.id, person_id, heard))
        return pool([said for id, _, said in self._said if id == track.id][-MAX_TURNS:])

    def forget(self, person_id: str) -> None:
        """Drop what was said by the faces that were most like this person."""
        self._said = deque((said for said in self._said if said[1] != person_id), MAX_REMEMBERED)
