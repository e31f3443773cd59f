"""Holds lessons until the next evolution, then stores those that pass it."""

import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence

from kinfolk.arbiter.arbiter import Outcome
from kinfolk.arbiter.learning.gallery_update import GalleryUpdate, plan_update
from kinfolk.arbiter.recognition.speaker import Speaker
from kinfolk.cancellation import stop_if_cancelled
from kinfolk.household.household import Household
from kinfolk.pipeline.events import Event, Learned, Topic
from kinfolk.store.history import Action, Step
from kinfolk.store.tallies import Tally
from kinfolk.values import Lesson, Stranger
from kinfolk.words import Modality, Origin

MAX_LESSONS = 64


class Learner:
    """The pipeline's side never waits for the disk or for a refit."""

    def __init__(self, household: Household) -> None:
        self._household = household
        self._lock = threading.Lock()
        self._lessons: deque[Lesson] = deque(maxlen=MAX_LESSONS)
        self._tally = Tally()

    @property
    def waiting(self) -> int:
        return len(self._lessons)

    def take(self, outcome: Outcome) -> None:
        with self._lock:
            self._lessons.extend(outcome.lessons)
            if outcome.reason is not None:
                self._tally.untaught[outcome.reason] += 1

    def recognised(self, person_id: str, modality: Modality, confidence: float) -> None:
        with self._lock:
            self._tally.recognised(person_id, modality, confidence)

    def heard(self, speaker: Speaker) -> None:
        """Count how sure the voice alone was of someone who was named."""
        person_id = speaker.verdict.person_id
        if person_id is not None and speaker.voice.nearest_id == person_id:
            self.recognised(person_id, Modality.VOICE, speaker.voice.confidence)

    def drop_lessons(self) -> list[Lesson]:
        with self._lock:
            lessons = list(self._lessons)
            self._lessons.clear()
        return lessons

    def drop_lessons_of(self, person_id: str) -> None:
        with self._lock:
            others = (lesson for lesson in self._lessons if lesson.person_id != person_id)
            self._lessons = deque(others, MAX_LESSONS)

    def evolve(self, strangers: Mapping[Modality, Sequence[Stranger]]) -> list[Learned]:
        """Try the waiting lessons. If none is new, nothing is written and nothing retrained."""
        household = self._household
        with household.lock:
            lessons = [x for x in self.drop_lessons() if x.person_id in household.names()]
            if not lessons:
                return []
            evolution = plan_update(household.galleries, lessons, strangers)
            with self._lock:
                stop_if_cancelled()
                self._tally.untaught.update(reason for _, reason in evolution.refused)
            learned = self._store(evolution) if evolution.learned else []
            for subject in learned:
                household.news.tell(Event(Topic.LEARNED, subject))
        return learned

    def store_tally(self) -> None:
        store = self._household.store
        # Taken inside the transaction, so that no counts are on their way once a pause is in force.
        with store.database.transaction():
            with self._lock:
                tally, self._tally = self._tally, Tally()
            store.tallies.add(tally)

    def _store(self, evolution: GalleryUpdate) -> list[Learned]:
        household = self._household
        samples = household.store.samples
        steps, learned = [], []
        with household.changing():
            for lesson in evolution.learned:
                capture, modality = lesson.capture, lesson.capture.modality
                rows = household.embeddings(capture, Origin.LEARNED)
                id = household.keep(lesson.person_id, capture, Origin.LEARNED, rows)
                steps.append(
                    Step(
                        Action.LEARNED,
                        lesson.person_id,
                        modality,
                        id,
                        room=lesson.room,
                        teacher_confidence=lesson.teacher_confidence,
                        pupil_confidence=lesson.pupil_confidence,
                    )
                )
                name = household.names()[lesson.person_id]
                learned.append(
                    Learned(id, name, lesson.room, modality, capture.source, modality.other)
                )
            for old in map(samples.get, evolution.dropped):
                samples.update(old.id, retired_at=time.time())
                steps.append(
                    Step(Action.RETIRED, old.person_id, old.modality, old.id, None, old.origin)
                )
            household.store.history.record(steps)
            household.store.history.expire()
        return learned
