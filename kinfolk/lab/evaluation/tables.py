"""An evaluation as tables of text."""

from collections.abc import Iterator, Sequence

from kinfolk.lab.evaluation.evaluate import Evaluation
from kinfolk.lab.evaluation.exam import SEEN, SPEAKING
from kinfolk.lab.evaluation.learning import Course
from kinfolk.lab.evaluation.recognition import Recognition
from kinfolk.lab.evaluation.rules import Rule
from kinfolk.lab.evaluation.scores import Figures
from kinfolk.lab.tables import Table, share
from kinfolk.words import Modality

_NAMES = ("Right", "Wrong name", "Strangers named")
_LEARNING = ("Rule", "Wrong samples", *_NAMES, "Right at 1%", "Misses removed", "Confidence", "ECE")


def tables(corpus: str, evaluation: Evaluation) -> Iterator[Table]:
    yield recognition_table(f"{corpus}-enrolled", "As enrolled", evaluation.recognition)
    if courses := evaluation.learning:
        after = f"after {evaluation.plan.months} months"
        for modality in Modality:
            rows = [_learning_row(course, modality) for course in courses]
            yield Table(f"{corpus}-{modality}", _LEARNING, rows, f"{modality.title()} {after}")
        for question in SEEN, SPEAKING:
            rows = [[c.rule, *_names(c.months[-1].overall[question])] for c in courses]
            title = f"{question.capitalize()} {after}, by face and voice, one of them changed"
            yield Table(f"{corpus}-{question.split()[-1]}", ("Rule", *_NAMES), rows, title)
        [ours] = (course.months for course in courses if course.rule is Rule.KINFOLK)
        rows = [
            [condition, str(month.month), *_names(f), f"{f.mean_confidence:.2f}"]
            for condition in ours[0].by_condition
            for month in (ours[0], ours[-1])
            for f in [month.by_condition[condition]]
        ]
        headings = "Condition", "Month", *_NAMES, "Confidence"
        yield Table(f"{corpus}-conditions", headings, rows, "Kinfolk in each condition")
    if evaluation.ageing:
        rows = [
            [rule, *_names(figures), f"{figures.recognised_at_1_percent:.1%}"]
            for rule, figures in evaluation.ageing.items()
        ]
        yield Table("ageing", ("Rule", *_NAMES, "Right at 1%"), rows, "Growing older")


def recognition_table(name: str, title: str, results: Sequence[Recognition]) -> Table:
    rows = [[r.subject, r.household, *_names(r.figures)] for r in results]
    return Table(name, ("By", "Members", *_NAMES), rows, title)


def _learning_row(course: Course, modality: Modality) -> list[str]:
    first, last = course.months[0], course.months[-1]
    before, after = (month.overall[modality].recognised_at_1_percent for month in (first, last))
    was, now = (month.changed[modality].mean_confidence for month in (first, last))
    return [
        course.rule,
        share(last.learned_wrongly[modality], last.learned[modality]),
        *_names(last.overall[modality]),
        f"{after:.1%}",
        f"{(after - before) / (1 - before):.0%}" if before < 1 else "-",
        f"{now:.2f} ({now / was - 1:+.0%})" if was else "-",
        f"{last.overall[modality].confidence_error:.3f}",
    ]


def _names(figures: Figures) -> list[str]:
    return [
        share(figures.right, figures.members),
        share(figures.wrong, figures.members),
        share(figures.strangers_named, figures.strangers),
    ]
