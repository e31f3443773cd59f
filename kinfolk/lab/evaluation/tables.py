"""An evaluation as tables of text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kinfolk.lab.evaluation.evaluate import Evaluation
from kinfolk.lab.evaluation.exam import SEEN, SPEAKING
from kinfolk.lab.evaluation.learning import Course
from kinfolk.lab.evaluation.recognition import Recognition
from kinfolk.lab.evaluation.rules import Rule
from kinfolk.lab.evaluation.scores import Figures
from kinfolk.words import Modality

_NAMES = ("Right", "Wrong name", "Strangers named")


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        lines = (self.headings, ["---"] * len(self.headings), *self.rows)
        return f"## {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def tables(evaluation: Evaluation) -> Iterator[Table]:
    yield recognition_table("As enrolled", evaluation.recognition)
    if courses := evaluation.learning:
        after = f"after {evaluation.plan.months} months"
        headings = "Rule", "Wrong samples", *_NAMES, "Right at 1%", "Misses removed", "Confidence"
        for modality in Modality:
            rows = [_learning_row(course, modality) for course in courses]
            yield Table(f"{modality.title()} {after}", headings, rows)
        for question in SEEN, SPEAKING:
            rows = [[c.rule, *_names(c.months[-1].overall[question])] for c in courses]
            title = f"{question.capitalize()} {after}, by face and voice, one of them changed"
            yield Table(title, ("Rule", *_NAMES), rows)
        [ours] = (course.months for course in courses if course.rule is Rule.KINFOLK)
        rows = [
            [condition, str(month.month), *_names(f), f"{f.mean_confidence:.2f}"]
            for condition in ours[0].by_condition
            for month in (ours[0], ours[-1])
            for f in [month.by_condition[condition]]
        ]
        yield Table(
            "Kinfolk in each condition", ("Condition", "Month", *_NAMES, "Confidence"), rows
        )
    if evaluation.ageing:
        rows = [
            [rule, *_names(figures), f"{figures.recognised_at_1_percent:.1%}"]
            for rule, figures in evaluation.ageing.items()
        ]
        yield Table("Growing older", ("Rule", *_NAMES, "Right at 1%"), rows)


def recognition_table(title: str, results: Sequence[Recognition]) -> Table:
    rows = [[r.subject, str(r.household), *_names(r.figures)] for r in results]
    return Table(title, ("By", "Members", *_NAMES), rows)


def _learning_row(course: Course, modality: Modality) -> list[str]:
    first, last = course.months[0], course.months[-1]
    before, after = (month.overall[modality].recognised_at_1_percent for month in (first, last))
    was, now = (month.changed[modality].mean_confidence for month in (first, last))
    return [
        course.rule,
        _share(last.learned_wrongly[modality], last.learned[modality]),
        *_names(last.overall[modality]),
        f"{after:.1%}",
        f"{(after - before) / (1 - before):.0%}" if before < 1 else "-",
        f"{now:.2f} ({now / was - 1:+.0%})" if was else "-",
    ]


def _names(figures: Figures) -> list[str]:
    return [
        _share(figures.right, figures.members),
        _share(figures.wrong, figures.members),
        _share(figures.strangers_named, figures.strangers),
    ]


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.2%} ({part}/{whole})" if whole else "-"
