"""An evaluation as tables of text."""

from collections.abc import Iterator, Mapping, Sequence

from kinfolk.lab.evaluation.end_to_end import Lived
from kinfolk.lab.evaluation.evaluate import Evaluation
from kinfolk.lab.evaluation.exam import SEEN, SPEAKING
from kinfolk.lab.evaluation.learning import Course
from kinfolk.lab.evaluation.recognition import Recognition
from kinfolk.lab.evaluation.rules import Rule
from kinfolk.lab.evaluation.scores import Figures
from kinfolk.lab.tables import Table, share
from kinfolk.words import Modality

_LEAST_GAIN = 0.03
"""A share of a smaller gain would be noise."""
_NAMES = ("Right", "Wrong name", "Strangers named")
_LEARNING = (
    "Rule",
    "Wrong samples",
    *_NAMES,
    "Right at 1%",
    "Share of the gain",
    "Confidence",
    "ECE",
)


def tables(corpus: str, evaluation: Evaluation) -> Iterator[Table]:
    yield recognition_table(f"{corpus}-enrolled", "As enrolled", evaluation.recognition)
    if courses := evaluation.learning:
        after = f"after {evaluation.plan.months} months"
        for modality in Modality:
            at_end = {course.rule: course.months[-1].overall[modality] for course in courses}
            rows = [_learning_row(course, modality, at_end) for course in courses]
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


def footage_tables(corpus: str, results: Sequence[Lived]) -> Iterator[Table]:
    rows = [
        [
            lived.change,
            rule,
            str(lived.learned[rule]),
            *_names(figures),
            f"{figures.recognised_at_1_percent:.1%}",
            _share_of_gain(rule, lived.figures),
        ]
        for lived in results
        for rule, figures in lived.figures.items()
    ]
    headings = "Change", "Rule", "Samples", *_NAMES, "Right at 1%", "Share of the gain"
    yield Table(f"{corpus}-footage", headings, rows, "The changed modality alone")
    rows = [
        [
            lived.change,
            occasion,
            str(tally.utterances),
            f"{tally.learned_wrongly} of {tally.learned}",
            ", ".join(f"{why} ({count})" for why, count in tally.untaught.most_common(3)),
        ]
        for lived in results
        for occasion, tally in lived.occasions.items()
        if tally.utterances
    ]
    columns = "Change", "Visit", "Utterances", "Wrong samples", "Chief reasons for no lesson"
    yield Table(f"{corpus}-visits", columns, rows, "What each kind of visit taught")


def recognition_table(name: str, title: str, results: Sequence[Recognition]) -> Table:
    rows = [[r.subject, r.household, *_names(r.figures)] for r in results]
    return Table(name, ("By", "Members", *_NAMES), rows, title)


def _learning_row(course: Course, modality: Modality, at_end: Mapping[Rule, Figures]) -> list[str]:
    first, last = course.months[0], course.months[-1]
    was, now = (month.changed[modality].mean_confidence for month in (first, last))
    return [
        course.rule,
        share(last.learned_wrongly[modality], last.learned[modality]),
        *_names(last.overall[modality]),
        f"{at_end[course.rule].recognised_at_1_percent:.1%}",
        _share_of_gain(course.rule, at_end),
        f"{now:.2f} ({now / was - 1:+.0%})" if was else "-",
        f"{last.overall[modality].confidence_error:.3f}",
    ]


def _share_of_gain(rule: Rule, figures: Mapping[Rule, Figures]) -> str:
    """Of what true labels add to the members recognised, at equal stranger acceptance."""
    before, after, most = (
        figures[each].recognised_at_1_percent for each in (Rule.NONE, rule, Rule.TRUTH)
    )
    return f"{(after - before) / (most - before):.0%}" if most - before >= _LEAST_GAIN else "-"


def _names(figures: Figures) -> list[str]:
    return [
        share(figures.right, figures.members),
        share(figures.wrong, figures.members),
        share(figures.strangers_named, figures.strangers),
    ]
