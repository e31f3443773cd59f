"""Households that live through months of encounters, examined on files that they never met."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.calibration import Calibration
from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.evaluation.cast import Actor
from kinfolk.lab.evaluation.encounters import stage
from kinfolk.lab.evaluation.exam import Exam
from kinfolk.lab.evaluation.rules import Learner, Rule
from kinfolk.lab.evaluation.scores import Figures, Mark, roc_points
from kinfolk.words import Modality

ENCOUNTERS_A_MONTH = 300
EVOLUTIONS_A_MONTH = 2


@dataclass(frozen=True)
class Month:
    month: int
    overall: Mapping[str, Figures]
    """By modality, and for the two ways in which an exam joins them."""
    changed: Mapping[str, Figures]
    """The same without the clean condition."""
    by_condition: Mapping[str, Figures]
    """Each changed condition alone."""
    learned: Mapping[str, int]
    """Samples so far, whether or not they are still kept."""
    learned_wrongly: Mapping[str, int]


@dataclass(frozen=True)
class Course:
    rule: Rule
    months: Sequence[Month]
    roc: Mapping[str, Sequence[float]]
    """At the end."""


class _Ledger:
    """The marks of all households, for one rule in one month."""

    def __init__(self) -> None:
        self.overall: defaultdict[str, list[Mark]] = defaultdict(list)
        self.changed: defaultdict[str, list[Mark]] = defaultdict(list)
        self.by_condition: defaultdict[str, list[Mark]] = defaultdict(list)
        self.learned: Counter[str] = Counter(dict.fromkeys(Modality, 0))
        self.learned_wrongly = self.learned.copy()

    def examine(self, learner: Learner, exam: Exam) -> None:
        for kind, condition, mark in exam.marks(learner.galleries):
            self.overall[kind].append(mark)
            if condition is not Condition.CLEAN:
                self.changed[kind].append(mark)
                if condition:
                    self.by_condition[condition].append(mark)
        for lesson in learner.learned:
            self.learned[lesson.capture.modality] += 1
            self.learned_wrongly[lesson.capture.modality] += (
                lesson.capture.source != lesson.person_id
            )

    def month(self, number: int) -> Month:
        overall, changed, by_condition = (
            {key: Figures.of(marks) for key, marks in grouped.items()}
            for grouped in (self.overall, self.changed, self.by_condition)
        )
        learned, wrongly = dict(self.learned), dict(self.learned_wrongly)
        return Month(number, overall, changed, by_condition, learned, wrongly)


def live_through(
    households: Iterable[Sequence[Actor]],
    actors: Sequence[Actor],
    calibrations: Mapping[Modality, Calibration],
    months: int,
    turns: int,
    rng: np.random.Generator,
) -> list[Course]:
    """Half of everyone's files are met and half examined. Half of the strangers never visit."""
    ledgers = {rule: [_Ledger() for _ in range(months + 1)] for rule in Rule}
    for members in households:
        shots = {a: [a.shots[i] for i in rng.permutation(len(a.shots))] for a in actors}
        others = [actors[i] for i in rng.permutation(len(actors)) if actors[i] not in members]
        staged = stage(
            [shot for member in members for shot in shots[member][::2]],
            [shot for visitor in others[::2] for shot in shots[visitor][::2]],
            turns,
            rng.spawn(1)[0],  # The same files are examined, however many encounters there are.
        )
        exam = Exam([shot for actor in actors for shot in shots[actor][1::2]], members)
        enrolled = Galleries.fit([r for m in members for r in m.references], (), calibrations)
        learners = {rule: Learner(rule, enrolled) for rule in Rule}
        for month in range(months + 1):
            for _ in range(EVOLUTIONS_A_MONTH if month else 0):
                encounters = list(islice(staged, ENCOUNTERS_A_MONTH // EVOLUTIONS_A_MONTH))
                for learner in learners.values():
                    learner.live(encounters)
            for rule, learner in learners.items():
                ledgers[rule][month].examine(learner, exam)
    return [
        Course(
            rule,
            [ledger.month(number) for number, ledger in enumerate(monthly)],
            {modality: roc_points(monthly[-1].overall[modality]) for modality in Modality},
        )
        for rule, monthly in ledgers.items()
    ]
