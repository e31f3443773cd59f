"""Score calibration by condition: shifts that let as few strangers pass as plain faces do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from sklearn.linear_model import LogisticRegression

from kinfolk.arbiter.recognition.gallery import Gallery
from kinfolk.arbiter.recognition.scoring import CALIBRATED_PEOPLE
from kinfolk.calibration import Calibration
from kinfolk.lab.calibrate.fitting import AIMS
from kinfolk.lab.corpus.households import as_references, draw, enrollment, later_files
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.corpus.takes import Take, Takes
from kinfolk.lab.hard_faces.sitters import Sitter
from kinfolk.lab.measures import threshold_at
from kinfolk.values import Reference, Vector
from kinfolk.words import Modality, Origin

HOUSEHOLDS = 48
COVERED_LESSONS = 3
COVERED_NAMED = 0.005, 0.001
"""Of strangers in press photos, as enrolled and once covered faces have been learned. Those are
from the members' room, so strangers who share it then pass several times as often."""
_REGULARISATION = 10
_NAMED = AIMS[Modality.FACE].strangers_named


@dataclass(frozen=True, eq=False)
class Contrasted:
    """One person's faces, plain and in a condition."""

    name: str
    references: Sequence[Reference]
    plain: Sequence[Vector]
    changed: Sequence[Vector]


def with_covered_eyes(person: Person, takes: Takes) -> Contrasted:
    plain, covered = (
        [take.embedding for file in later_files(person) for take in takes.faces(file, c)[:1]]
        for c in (Condition.CLEAN, Condition.EYES_COVERED)
    )
    references = as_references(person.name, enrollment(person, takes, Modality.FACE))
    return Contrasted(person.name, references, plain, covered)


def in_profile(sitter: Sitter) -> Contrasted:
    frontal = [reference.embeddings[0] for reference in sitter.references]
    profiles = [x.look.embedding for x in sitter.later if x.look]
    return Contrasted(sitter.name, sitter.references, frontal, profiles)


def fit_conditions(
    calibration: Calibration,
    covered: Sequence[Contrasted],
    turned: Sequence[Contrasted],
    uncovered: Sequence[Vector],
) -> Calibration:
    """`uncovered` are further faces that must not be taken for covered ones, such as children's."""
    calibration = replace(calibration, profile_odds=0, cover=(), cover_odds=(0, 0))
    bare = [*uncovered, *(row for person in (*covered, *turned) for row in person.plain)]
    bare += [row for person in turned for row in person.changed]
    hidden = [row for person in covered for row in person.changed]
    truth = np.repeat([False, True], [len(bare), len(hidden)])
    model = LogisticRegression(C=_REGULARISATION).fit([*bare, *hidden], truth)
    # A shift is applied times the probability of a cover, which is under 1 for covered faces too.
    noticed = float(model.predict_proba(hidden)[:, 1].mean())
    learned = list(map(_having_learned, covered))
    origins = [reference.origin for person in learned for reference in person.references]
    before, after = map(_shift, (covered, learned), [calibration] * 2, COVERED_NAMED)
    all_covered = before + (after - before) * len(origins) / origins.count(Origin.LEARNED)
    return replace(
        calibration,
        profile_odds=-_shift(turned, calibration, _NAMED),
        cover=tuple(np.append(model.coef_, model.intercept_).round(3).tolist()),
        cover_odds=(round(before / noticed, 2), round(all_covered / noticed, 2)),
    )


def _having_learned(person: Contrasted) -> Contrasted:
    takes = [Take(row[None]) for row in person.changed[:COVERED_LESSONS] if person.references]
    lessons = as_references(person.name, takes, Origin.LEARNED)
    return replace(person, references=[*person.references, *lessons])


def _shift(people: Sequence[Contrasted], calibration: Calibration, named: float) -> float:
    """By how much the threshold must rise for this share of strangers to pass in the condition."""
    candidates = [person for person in people if person.references]
    size, rng = min(CALIBRATED_PEOPLE, len(candidates) - 1), np.random.default_rng(0)
    plain: list[float] = []
    changed: list[float] = []
    for members in islice(draw(candidates, size, rng), HOUSEHOLDS):
        gallery = Gallery.fit([r for member in members for r in member.references], (), calibration)
        strangers = [person for person in people if person not in members]
        plain += _best_odds(gallery, [row for s in strangers for row in s.plain])
        changed += _best_odds(gallery, [row for s in strangers for row in s.changed])
    return round(threshold_at(changed, named) - threshold_at(plain, _NAMED), 2)


def _best_odds(gallery: Gallery, rows: Sequence[Vector]) -> list[float]:
    return [max(verdict.log_odds.values()) for verdict in gallery.judge(np.array(rows))]
