"""A measured number, with what it is compared with and the goal that it has."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

from kinfolk.lab.tables import Table

_HEADINGS = "Measure", "Kinfolk", "Compared with", "Ratio", "Goal"
CORE = "% of a core"


@dataclass(frozen=True)
class Figure:
    measure: str
    value: float
    unit: str
    other: str | None = None
    """What was measured beside Kinfolk, in the same unit."""
    other_value: float | None = None
    max_ratio: float | None = None
    max_value: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.value / self.other_value if self.other_value else None

    def cells(self) -> tuple[str, ...]:
        """Return a cell for each of the headings."""
        other = "" if self.other_value is None else f"{self.other}: {_rounded(self.other_value)}"
        ratio = "" if self.ratio is None else f"{self.ratio:.2f}"
        return self.measure, f"{_rounded(self.value)} {self.unit}", other, ratio, self._goal()

    def _goal(self) -> str:
        if self.max_value is not None:
            goal, met = f"{self.max_value:g} {self.unit}", self.value <= self.max_value
        elif self.max_ratio is not None and self.ratio is not None:
            goal, met = f"{self.max_ratio:g}", self.ratio <= self.max_ratio
        else:
            return ""
        return f"{goal}: {'met' if met else 'missed'}"


def compared(
    measure: str,
    unit: str,
    values: dict[str, float],
    max_ratio: float | None = None,
    max_value: float | None = None,
) -> Figure:
    """The values are Kinfolk's, and then at most one other, by its name."""
    (_, own), *others = values.items()
    other, other_value = others[0] if others else (None, None)
    return Figure(measure, own, unit, other, other_value, max_ratio, max_value)


def table_of(name: str, figures: Iterable[Figure]) -> Table:
    """Empty columns are left out."""
    rows = [figure.cells() for figure in figures]
    used = list(map(any, zip(*rows, strict=True)))
    headings, *kept = (list(compress(row, used)) for row in (_HEADINGS, *rows))
    return Table(name, headings, kept)


def _rounded(value: float) -> str:
    return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
