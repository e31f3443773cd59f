"""The report's charts, as SVG."""

import io
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from kinfolk.lab.comparison.results import Figures, MethodResult
from kinfolk.lab.comparison.splits import CONDITIONS
from kinfolk.lab.methods.defaults import FAMILY

_COLOURS = colormaps["tab10"](range(10))
_LEAST_SHARE = 0.003


def roc_curves(methods: Sequence[MethodResult]) -> bytes:
    def draw(axes: Axes, figures: Figures) -> tuple[np.ndarray, np.ndarray]:
        axes.set(xscale="log", xlim=(_LEAST_SHARE, 1), xlabel="strangers accepted")
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        accepted, recognised = np.array([*figures.roc, (1, figures.roc[-1][1])]).T
        # In steps, because no threshold gives a point between two of these.
        return accepted.clip(min=_LEAST_SHARE / 2).repeat(2)[1:], recognised.repeat(2)[:-1]

    return _lines(methods, "members recognised", draw)


def growth_curves(methods: Sequence[MethodResult]) -> bytes:
    def draw(axes: Axes, figures: Figures) -> tuple[np.ndarray, np.ndarray]:
        people, accuracy = np.array(list(figures.accuracy_by_people.items())).T
        axes.set(xticks=people, xlabel="people enrolled")
        return people, accuracy

    return _lines(methods, "closed-set accuracy", draw)


def embedding_map(points: Sequence[tuple[float, float, int]]) -> bytes:
    figure = Figure((3.6, 3.6), layout="constrained")
    x, y, people = np.array(points).T
    axes = figure.subplots()
    axes.scatter(x, y, s=14, c=_COLOURS[people.astype(int)])
    axes.set(xticks=[], yticks=[])
    return _svg(figure)


def _lines(
    methods: Sequence[MethodResult],
    label: str,
    draw: Callable[[Axes, Figures], tuple[np.ndarray, np.ndarray]],
) -> bytes:
    figure = Figure((11, 3.4), layout="constrained")
    panels = figure.subplots(1, len(CONDITIONS), sharey=True)
    for axes, condition in zip(panels, CONDITIONS, strict=True):
        for number, method in enumerate(methods):
            style, colour = divmod(number, len(_COLOURS))
            ours = method.family == FAMILY
            axes.plot(
                *draw(axes, method.conditions[condition]),
                ("-", "--", ":")[style],
                color="black" if ours else _COLOURS[colour],
                linewidth=2.5 if ours else 1.2,
                zorder=3 if ours else 2,
                label=method.name,
            )
        axes.set(title=condition, ylim=(0, 1.02))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel(label)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper", fontsize=9)
    return _svg(figure)


def _svg(figure: Figure) -> bytes:
    svg = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
