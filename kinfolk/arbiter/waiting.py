"""The waiting room: what earlier encounters say about a sample like this one."""

from collections import deque
from dataclasses import dataclass

from kinfolk.calibration import Calibration
from kinfolk.values import Lesson, Vector

MAX_PAIRINGS = 120
MAX_WAITING = 24
"""Lessons, which hold a crop or a clip. A pairing holds only embeddings."""
AGREEING = 3
"""Separate encounters that must agree on a sample that does not lean to the person."""
SAME_RECORDING = 0.9
"""Utterances above this cosine are one recording played again, which proves nothing new."""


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
        """A true pair passes the talking check more often than not; a television does by luck."""
        return self.unvouched > 2 * self.vouched

    @property
    def is_agreed(self) -> bool:
        return self.vouched >= AGREEING and self.vouched >= self.unvouched


class WaitingRoom:
    """For one modality."""

    def __init__(self) -> None:
        self._pairings: deque[Pairing] = deque(maxlen=MAX_PAIRINGS)
        self._lessons: deque[Lesson] = deque(maxlen=MAX_WAITING)

    def note(self, pairing: Pairing, calibration: Calibration) -> Record:
        """Remember a pairing, and return the record of its pupil with this one counted."""
        alike = [p for p in self._pairings if _agree(p.embedding, pairing.embedding, calibration)]
        if all(p.utterance @ pairing.utterance < SAME_RECORDING for p in alike):
            self._pairings.append(pairing)
            alike.append(pairing)
        vouched = sum(p.talking and p.person_id == pairing.person_id for p in alike)
        return Record(vouched, len(alike) - vouched)

    def hold(self, lesson: Lesson, calibration: Calibration) -> None:
        likenesses = (x.capture.embedding @ lesson.capture.embedding for x in self._lessons)
        if max(likenesses, default=0) < calibration.repeat_similarity:
            self._lessons.append(lesson)

    def release(self, lesson: Lesson, calibration: Calibration) -> list[Lesson]:
        """Take out the waiting lessons that this one agrees with."""
        released = [
            held
            for held in self._lessons
            if held.person_id == lesson.person_id
            and _agree(held.capture.embedding, lesson.capture.embedding, calibration)
        ]
        for held in released:
            self._lessons.remove(held)
        return released

    def forget(self, person_id: str) -> None:
        self._pairings = deque(
            (p for p in self._pairings if p.person_id != person_id), MAX_PAIRINGS
        )
        self._lessons = deque((x for x in self._lessons if x.person_id != person_id), MAX_WAITING)


def _agree(one: Vector, other: Vector, calibration: Calibration) -> bool:
    return bool(one @ other >= calibration.name_similarity)
