"""Pending lessons: a weak match is held, and is learned only when several encounters agree."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.vectors import without
from kinfolk.calibration import Calibration
from kinfolk.values import Lesson, Vector
from kinfolk.words import Modality

MAX_PAIRINGS = 120
MAX_PENDING = 24
"""Lessons, which hold a crop or a clip. A pairing holds only embeddings."""
AGREEING = 3
"""Separate encounters that must agree on a sample that does not lean to the person."""


@dataclass(frozen=True, eq=False)
class Pairing:
    """A pupil that was met beside a sure teacher."""

    person_id: str
    embedding: Vector
    utterance: Vector
    talking: bool


@dataclass(frozen=True)
class Record:
    """How separate encounters with one pupil went."""

    vouched: int
    unvouched: int

    @property
    def is_doubtful(self) -> bool:
        """A true pair often passes the synchrony check. A television does so once in a while."""
        return self.unvouched > 3 * self.vouched

    @property
    def is_agreed(self) -> bool:
        return self.vouched >= AGREEING and self.vouched >= self.unvouched


class PendingLessons:
    def __init__(self, modality: Modality, calibrations: Mapping[Modality, Calibration]) -> None:
        self._calibration = calibrations[modality]
        self._modality = modality
        self._same_recording = (1 + calibrations[Modality.VOICE].repeat_similarity) / 2
        self._pairings: deque[Pairing] = deque(maxlen=MAX_PAIRINGS)
        self._lessons: deque[Lesson] = deque(maxlen=MAX_PENDING)

    def note(self, pairing: Pairing, galleries: Galleries) -> Record:
        """Remember a pairing, and return the record of its pupil with this one counted."""
        agreeing = self._agree([p.embedding for p in self._pairings], pairing.embedding, galleries)
        alike = list(compress(self._pairings, agreeing))
        # A recording that is played again proves nothing new.
        if all(p.utterance @ pairing.utterance < self._same_recording for p in alike):
            self._pairings.append(pairing)
            alike.append(pairing)
        vouched = sum(p.talking and p.person_id == pairing.person_id for p in alike)
        return Record(vouched, len(alike) - vouched)

    def hold(self, lesson: Lesson) -> None:
        likenesses = (x.capture.embedding @ lesson.capture.embedding for x in self._lessons)
        if max(likenesses, default=-1) < self._calibration.repeat_similarity:
            self._lessons.append(lesson)

    def release(self, lesson: Lesson, galleries: Galleries) -> list[Lesson]:
        """Take out the pending lessons that this one agrees with."""
        own = [held for held in self._lessons if held.person_id == lesson.person_id]
        agreeing = self._agree(
            [held.capture.embedding for held in own], lesson.capture.embedding, galleries
        )
        released = list(compress(own, agreeing))
        for held in released:
            self._lessons.remove(held)
        return released

    def forget(self, person_id: str) -> None:
        self._pairings = deque(
            (p for p in self._pairings if p.person_id != person_id), MAX_PAIRINGS
        )
        self._lessons = deque((x for x in self._lessons if x.person_id != person_id), MAX_PENDING)

    def _agree(
        self, earlier: Sequence[Vector], embedding: Vector, galleries: Galleries
    ) -> list[bool]:
        """Two single samples agree halfway between being different people and earning a name."""
        gallery = galleries.fitted.get(self._modality)
        removed = gallery.removed if gallery else np.array(self._calibration.shared, np.float32)
        rows = without(removed, np.array([*earlier, embedding]))
        threshold = (self._calibration.same_similarity + self._calibration.name_similarity) / 2
        return list(rows[:-1] @ rows[-1] >= threshold)
