"""Households that meet some of everyone's hard looks on constructed tracks, and try the rest."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, groupby, islice, product
from typing import TypeAlias

import numpy as np

from kinfolk.arbiter.learning.continuity import TrackLessons
from kinfolk.arbiter.learning.gallery_update import as_reference, plan_update
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.scoring import CALIBRATED_PEOPLE
from kinfolk.calibration import Calibration
from kinfolk.lab.corpus.households import draw
from kinfolk.lab.evaluation.scores import Mark
from kinfolk.lab.hard_faces.sitters import Sighting, Sitter
from kinfolk.values import Capture, Lesson, Look, Track, Verdict
from kinfolk.words import Modality

HOUSEHOLDS = 16
ENROLLED, LEARNED, TRUTH = "as enrolled", "after learning", "true labels"

Company: TypeAlias = tuple[Sequence[Sitter], Sequence[Sitter]]
"""A household's members, and its visitors."""


@dataclass
class Ledger:
    marks: list[Mark] = field(default_factory=list)
    samples: int = 0
    wrong_samples: int = 0


def among_strangers(sitters: Sequence[Sitter]) -> Iterator[Company]:
    size = min(CALIBRATED_PEOPLE, len(sitters) - 1)
    for members in islice(draw(sitters, size, np.random.default_rng(0)), HOUSEHOLDS):
        yield members, [sitter for sitter in sitters if sitter not in members]


def among_relatives(sitters: Sequence[Sitter]) -> Iterator[Company]:
    """Each of a family is in turn the one who has not enrolled."""
    for _, group in groupby(sitters, lambda sitter: sitter.name.split("/")[0]):
        family = list(group)
        for visitor in family:
            yield [sitter for sitter in family if sitter is not visitor], [visitor]


def try_out(companies: Iterable[tuple[Company, Calibration]]) -> Mapping[str, Ledger]:
    """Each later photo is in turn the one that is tried, and the others are met before."""
    ledgers: defaultdict[str, Ledger] = defaultdict(Ledger)
    for (members, visitors), calibration in companies:
        references = [reference for member in members for reference in member.references]
        enrolled = Galleries.fit(references, (), {Modality.FACE: calibration})
        everyone = [*members, *visitors]
        for turn in range(max(len(member.later) for member in members)):
            met = [(s, x) for s in everyone for i, x in enumerate(s.later) if i != turn]
            update = plan_update(enrolled, _track_lessons(met, enrolled), {})
            ledgers[LEARNED].samples += len(update.learned)
            ledgers[LEARNED].wrong_samples += sum(
                lesson.capture.source != lesson.person_id for lesson in update.learned
            )
            truths = [_lesson(s, x.look) for s, x in met if x.look and s in members]
            ledgers[TRUTH].samples += len(truths)
            labelled = [*references, *map(as_reference, truths, count(-1, -1))]
            stages = {
                ENROLLED: enrolled,
                LEARNED: update.applied_to(enrolled),
                TRUTH: Galleries.fit(labelled, (), enrolled.calibrations),
            }
            for (stage, galleries), sitter in product(stages.items(), everyone):
                for sighting in sitter.later[turn : turn + 1]:
                    name = sitter.name if sitter in members else None
                    ledgers[stage].marks.append(Mark.of(_judge(sighting.look, galleries), name))
    return {stage: ledgers[stage] for stage in (ENROLLED, LEARNED, TRUTH)}


def _track_lessons(met: Iterable[tuple[Sitter, Sighting]], galleries: Galleries) -> list[Lesson]:
    """A lesson's source is whose face it really is."""
    lessons = TrackLessons("lab")
    for id, (sitter, sighting) in enumerate(met):
        for companion in sighting.companions if sighting.look else ():
            assert sighting.look is not None
            for looks in (companion,), (companion, replace(sighting.look, at_s=1)):
                track = Track(id, 0, looks[-1].at_s, companion.box, looks)
                lessons.see([track], galleries.judge_faces([track]), galleries, sitter.name)
            lessons.see([], {}, galleries, sitter.name)
    return list(lessons.release(math.inf))


def _lesson(sitter: Sitter, look: Look) -> Lesson:
    capture = Capture(look.crop, look.embedding, sitter.name)
    return Lesson(sitter.name, capture, "lab", 1.0, 0.0, Modality.FACE)


def _judge(look: Look | None, galleries: Galleries) -> Verdict:
    """As the camera would judge a face of which it has this one look."""
    return galleries.judge_faces([Track(0, 0, 0, look.box, (look,))])[0] if look else Verdict()
