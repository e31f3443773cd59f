"""The truth of a scene: who is in the room when and where, and who speaks when."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Self, TypeAlias

import numpy as np
from pydantic import AfterValidator, NonNegativeFloat, model_validator

from kinfolk.settings import Section

Point: TypeAlias = tuple[float, float]
"""x and y as fractions of the picture."""
WHOLE_PICTURE = (0.0, 0.0, 1.0, 1.0)
_MAX_PICTURES = 4
"""A place with a larger number was probably given in pixels."""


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


def _near_the_picture(place: tuple[float, ...]) -> tuple[float, ...]:
    if min(place[2:]) <= 0 or max(map(abs, place)) > _MAX_PICTURES:
        raise ValueError("give [x, y, width, height] as fractions of the picture")
    return place


Place = Annotated[tuple[float, float, float, float], AfterValidator(_near_the_picture)]
"""As a region, but it may reach over the picture's edge."""


class PlacedSpan(Span):
    place: Place = WHOLE_PICTURE
    moves_to: Place | None = None
    """The place at `to_s`, which is reached at an even pace."""
    path: tuple[tuple[NonNegativeFloat, float, float], ...] = ()
    """Times, and how far across and down the place is shifted at each."""
    path_repeats: bool = False

    def place_at(self, at_s: float) -> list[float]:
        share = (at_s - self.from_s) / (self.to_s - self.from_s)
        ends = zip(self.place, self.moves_to or self.place, strict=True)
        place = [first + share * (last - first) for first, last in ends]
        if self.path:
            times_s, *shifts = zip(*self.path, strict=True)
            if self.path_repeats and at_s > times_s[-1]:
                at_s = times_s[0] + (at_s - times_s[0]) % (times_s[-1] - times_s[0])
            for axis, shift in enumerate(shifts):
                place[axis] += float(np.interp(at_s, times_s, shift))
        return place

    def surrounds(self, point: Point, at_s: float) -> bool:
        x, y, width, height = self.place_at(at_s)
        return x <= point[0] <= x + width and y <= point[1] <= y + height

    @model_validator(mode="after")
    def _has_a_way(self) -> Self:
        if len(self.path) == 1 or any(a[0] >= b[0] for a, b in pairwise(self.path)):
            raise ValueError("a path needs two or more of [time, across, down], in order of time")
        return self


class PresenceLabel(PlacedSpan):
    who: str


class TurnLabel(Span):
    who: str
    command: bool = False


@dataclass(frozen=True)
class Labels:
    members: Collection[str]
    present: Sequence[PresenceLabel] | None
    """None where nobody labelled it, and empty for an empty room."""
    speech: Sequence[TurnLabel] | None
    screens: Sequence[PlacedSpan] = ()

    def as_told(self, who: str) -> str | None:
        """Return what the pipeline should call somebody: a stranger has no name."""
        return who if who in self.members else None

    def seen(self, point: Point, at_s: float) -> set[str] | None:
        """Return who may be at that point, or None if the labels do not say."""
        if self.present is None:
            return None
        return {x.who for x in self.present if x.covers(at_s) and x.surrounds(point, at_s)}

    def heard(self, from_s: float, to_s: float) -> set[str] | None:
        """Return whose turn covers half of this speech, or None if the labels do not say."""
        if self.speech is None:
            return None
        half_s = (to_s - from_s) / 2
        return {label.who for label in self.speech if label.overlap_s(from_s, to_s) >= half_s}

    def visits(self) -> list[PresenceLabel]:
        """Return the labels of presence, with those of one person that touch joined."""
        return _joined(self.present or ())

    def occupied(self) -> list[PresenceLabel]:
        """Return the spans in which anybody is there."""
        return _joined([label.model_copy(update={"who": ""}) for label in self.present or ()])


def _joined(labels: Sequence[PresenceLabel]) -> list[PresenceLabel]:
    joined: list[PresenceLabel] = []
    for label in sorted(labels, key=lambda label: (label.who, label.from_s)):
        last = joined[-1] if joined else None
        if last and last.who == label.who and label.from_s <= last.to_s:
            joined[-1] = last.model_copy(update={"to_s": max(last.to_s, label.to_s)})
        else:
            joined.append(label)
    return joined
