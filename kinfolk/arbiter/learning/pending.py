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
    evidence: float
    """The log-likelihood ratio that the face said this very sound."""


@dataclass(frozen=True)
class Record:
    """How separate encounters with one pupil went."""

    vouched: int
    unvouched: int
    gathered: float
    """The summed evidence of the earlier ones. A television's falls, however long it talks."""

    @property
    def is_doubtful(self) -> bool:
        """A true pair is mostly seen to talk. A television seems to be once in a while."""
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
        self._lacking: dict[Lesson, float] = {}

    def note(self, pairing: Pairing, galleries: Galleries) -> Record:
        """Remember a pairing, and return the record of its pupil with this one counted."""
        agreeing = self._agree([p.embedding for p in self._pairings], pairing.embedding, galleries)
        alike = list(compress(self._pairings, agreeing))
        # A recording that is played again proves nothing new.
        earlier = [p for p in alike if p.utterance @ pairing.utterance < self._same_recording]
        if len(earlier) == len(alike):
            self._pairings.append(pairing)
            alike.append(pairing)
        vouched = sum(p.talking and p.person_id == pairing.person_id for p in alike)
        gathered = sum(p.evidence for p in earlier if p.person_id == pairing.person_id)
        return Record(vouched, len(alike) - vouched, gathered)

    def hold(self, lesson: Lesson, lacking: float) -> None:
        """`lacking` is the evidence that has to be gathered, its own turn's included."""
        likenesses = (x.capture.embedding @ lesson.capture.embedding for x in self._lacking)
        if max(likenesses, default=-1) < self._calibration.repeat_similarity:
            self._lacking = dict([*self._lacking.items(), (lesson, lacking)][-MAX_PENDING:])

    def release(self, lesson: Lesson, gathered: float, galleries: Galleries) -> list[Lesson]:
        """Take out the pending lessons that this one agrees with, and that lack no more."""
        due = [held for held, lacking in self._lacking.items() if lacking <= gathered]
        own = [held for held in due if held.person_id == lesson.person_id]
        agreeing = self._agree(
            [held.capture.embedding for held in own], lesson.capture.embedding, galleries
        )
        released = list(compress(own, agreeing))
        for held in released:
            del self._lacking[held]
        return released

    def drop(self, room: str) -> None:
        """The pairings do not know their rooms, so all of them go."""
        self._pairings.clear()
        self._lacking = {x: n for x, n in self._lacking.items() if x.room != room}

    def forget(self, person_id: str) -> None:
        self._pairings = deque(
            (p for p in self._pairings if p.person_id != person_id), MAX_PAIRINGS
        )
        self._lacking = {x: n for x, n in self._lacking.items() if x.person_id != person_id}

    def _agree(
        self, earlier: Sequence[Vector], embedding: Vector, galleries: Galleries
    ) -> list[bool]:
        """Two single samples agree halfway between being different people and earning a name."""
        gallery = galleries.fitted.get(self._modality)
        removed = gallery.removed if gallery else np.array(self._calibration.shared, np.float32)
        rows = without(removed, np.array([*earlier, embedding]))
        threshold = (self._calibration.same_similarity + self._calibration.name_similarity) / 2
        return list(rows[:-1] @ rows[-1] >= threshold)
