"""Storing the lessons that pass the last two guards, and counting what was not learned."""

import time
from collections.abc import Iterable, Mapping, Sequence

from kinfolk.arbiter.learning.gallery_update import GalleryUpdate, plan_update
from kinfolk.cancellation import stop_if_cancelled
from kinfolk.household.household import Household
from kinfolk.pipeline.events import Learned
from kinfolk.pipeline.pipeline import StepResult
from kinfolk.store.history import Action, Step
from kinfolk.store.tallies import Tally
from kinfolk.values import Lesson, Probe
from kinfolk.words import Modality, Origin

MAX_LESSONS = 64
"""That are tried at once."""


def lessons_in(result: StepResult, tally: Tally) -> list[Lesson]:
    """Also count why encounters taught nothing, and how sure each named voice was alone."""
    tally.untaught.update(o.reason for o in result.outcomes.values() if o.reason)
    for speaker in (turn.speaker for turn in result.turns):
        if (person_id := speaker.verdict.person_id) and speaker.voice.nearest_id == person_id:
            tally.recognised(person_id, Modality.VOICE, speaker.voice.confidence)
    return result.lessons


def learn(
    household: Household,
    lessons: Iterable[Lesson],
    strangers: Mapping[Modality, Sequence[Probe]],
) -> tuple[list[Learned], list[str]]:
    """Return what was stored, and why the rest was not. With nothing new, nothing is refitted."""
    with household.lock:
        if not (lessons := [x for x in lessons if x.person_id in household.names()]):
            return [], []
        update = plan_update(household.galleries, lessons, strangers)
        stop_if_cancelled()
        learned = _store(household, update) if update.learned else []
    return learned, [reason for _, reason in update.refused]


def _store(household: Household, update: GalleryUpdate) -> list[Learned]:
    samples, steps = household.store.samples, []
    with household.changing() as change:
        for lesson in update.learned:
            capture, modality = lesson.capture, lesson.capture.modality
            rows, taught_by = capture.embedding[None], lesson.taught_by
            id = household.keep(lesson.person_id, capture, Origin.LEARNED, rows, taught_by)
            steps.append(
                Step(
                    Action.LEARNED,
                    lesson.person_id,
                    modality,
                    id,
                    room=lesson.room,
                    teacher_confidence=lesson.teacher_confidence,
                    pupil_confidence=lesson.pupil_confidence,
                    taught_by=taught_by,
                )
            )
            name = household.names()[lesson.person_id]
            change.learned.append(
                Learned(id, name, lesson.room, modality, capture.source, taught_by)
            )
        for old in map(samples.get, update.dropped):
            samples.update(old.id, retired_at=time.time())
            steps.append(
                Step(Action.RETIRED, old.person_id, old.modality, old.id, None, old.origin)
            )
        household.store.history.record(steps)
        household.store.history.expire()
    return change.learned
