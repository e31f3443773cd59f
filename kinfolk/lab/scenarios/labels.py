"""The truth of a scene: who is in the room when and where, and who speaks when."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

from pydantic import NonNegativeFloat, model_validator

from kinfolk.settings import Region, Section

Point: TypeAlias = tuple[float, float]
"""x and y as fractions of the picture."""
WHOLE_PICTURE = (0.0, 0.0, 1.0, 1.0)


class Span(Section):
    from_s: NonNegativeFloat = 0
    to_s: float = math.inf

    def covers(self, at_s: float) -> bool:
        return self.from_s <= at_s < self.to_s

    def overlap_s(self, from_s: float, to_s: float) -> float:
        return min(self.to_s, to_s) - max(self.from_s, from_s)

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.to_s <= self.from_s:
            raise ValueError("to_s must be later than from_s")
        return self


class PlacedSpan(Span):
    place: Region = WHOLE_PICTURE
    moves_to: Region | None = None
    """The place at `to_s`, which is reached at an even pace."""

    def place_at(self, at_s: float) -> list[float]:
        share = (at_s - self.from_s) / (self.to_s - self.from_s)
        ends = zip(self.place, self.moves_to or self.place, strict=True)
        return [first + share * (last - first) for first, last in ends]


class PresenceLabel(PlacedSpan):
    who: str

    def holds(self, point: Point, at_s: float) -> bool:
        x, y, width, height = self.place_at(at_s)
        return self.covers(at_s) and x <= point[0] <= x + width and y <= point[1] <= y + height


class TurnLabel(Span):
    who: str
    command: bool = False


@dataclass(frozen=True)
class Labels:
    members: Collection[str]
    present: Sequence[PresenceLabel] | None
    """None where nobody labelled it, and empty for an empty room."""
    speech: Sequence[TurnLabel] | None

    def as_told(self, who: str) -> str | None:
        """Return what the pipeline should call somebody: a stranger has no name."""
        return who if who in self.members else None

    def seen(self, point: Point, at_s: float) -> set[str] | None:
        """Return whose face may be at that point, or None if the labels do not say."""
        if self.present is None:
            return None
        return {label.who for label in self.present if label.holds(point, at_s)}

    def heard(self, from_s: float, to_s: float) -> set[str] | None:
        """Return whose turn covers half of this speech, or None if the labels do not say."""
        if self.speech is None:
            return None
        half_s = (to_s - from_s) / 2
        return {label.who for label in self.speech if label.overlap_s(from_s, to_s) >= half_s}

    def visits(self) -> list[PresenceLabel]:
        """Return the labels of presence, with those of one person that touch joined."""
        visits: list[PresenceLabel] = []
        for label in sorted(self.present or (), key=lambda label: (label.who, label.from_s)):
            last = visits[-1] if visits else None
            if last and last.who == label.who and label.from_s <= last.to_s:
                visits[-1] = last.model_copy(update={"to_s": max(last.to_s, label.to_s)})
            else:
                visits.append(label)
        return visits
