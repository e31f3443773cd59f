"""An evaluation's learning as pictures, faces beside voices."""

from collections.abc import Callable, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from kinfolk.lab.evaluation.learning import Course, Month
from kinfolk.lab.evaluation.rules import Rule
from kinfolk.lab.evaluation.scores import ROC_ACCEPTED
from kinfolk.words import Modality

_STYLES = {
    Rule.NONE: ("#777777", ":"),
    Rule.TABLE: ("#d55e00", "-"),
    Rule.SELF: ("#e69f00", "-"),
    Rule.KINFOLK: ("#0072b2", "-"),
    Rule.TRUTH: ("#009e73", "--"),
}
_OVER_TIME: dict[str, tuple[str, Callable[[Month, Modality], float]]] = {
    "recognition": (
        "recognised, with 1% of strangers accepted",
        lambda month, modality: month.overall[modality].recognised_at_1_percent,
    ),
    "confidence": (
        "members' mean confidence in changed conditions",
        lambda month, modality: month.changed[modality].mean_confidence,
    ),
    "wrong-samples": (
        "learned samples of the wrong person",
        lambda month, modality: month.learned_wrongly[modality] / max(month.learned[modality], 1),
    ),
}


def write_plots(courses: Sequence[Course], folder: Path) -> None:
    for name, (label, value) in _OVER_TIME.items():
        figure, panels = _panels(label, "months of constructed encounters")
        for modality, axes in panels.items():
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            for course in courses:
                values = [value(month, modality) for month in course.months]
                _line(axes, course.rule, range(len(values)), values)
        _save(figure, folder / f"{name}.png")
    figure, panels = _panels("members recognised at the end", "strangers accepted")
    for modality, axes in panels.items():
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(PercentFormatter(1, 1))
        for course in courses:
            _line(axes, course.rule, ROC_ACCEPTED, course.roc[modality])
    _save(figure, folder / "roc.png")


def _panels(y_label: str, x_label: str) -> tuple[Figure, dict[Modality, Axes]]:
    figure = Figure((9, 4), layout="constrained")
    panels = dict(zip(Modality, figure.subplots(1, len(Modality)), strict=True))
    for modality, axes in panels.items():
        axes.set(title=f"{modality.title()}s", xlabel=x_label)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    panels[Modality.FACE].set_ylabel(y_label, fontsize=9)
    return figure, panels


def _line(axes: Axes, rule: Rule, x: Sequence[float], y: Sequence[float]) -> None:
    colour, style = _STYLES[rule]
    axes.plot(x, y, style, color=colour, label=rule, linewidth=3 if rule is Rule.KINFOLK else 1.5)


def _save(figure: Figure, path: Path) -> None:
    legend = figure.axes[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=len(Rule), frameon=False)
    figure.savefig(path, dpi=110)
