"""Counting verdicts against the truth."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinfolk.arbiter.recognition.gallery import Gallery
from kinfolk.arbiter.recognition.scoring import log_total
from kinfolk.lab.corpus.takes import Take
from kinfolk.lab.measures import recognition_at, roc
from kinfolk.values import Verdict

EQUAL_ACCEPTANCE = 0.01
ROC_ACCEPTED = np.logspace(-3, 0, 31).round(5).tolist()


@dataclass(frozen=True, slots=True)
class Mark:
    """How one verdict did."""

    member: bool
    named: bool
    nearest_is_right: bool
    confidence: float
    score: float
    own_confidence: float
    """The probability that it gave to the member whom it really was."""

    @classmethod
    def of(cls, verdict: Verdict, member: str | None) -> Self:
        odds = verdict.log_odds
        own = math.exp(odds[member] - log_total(odds)) if member and member in odds else 0.0
        right = member is not None and verdict.nearest_id == member
        score = odds.get(verdict.nearest_id or "", -math.inf)
        return cls(bool(member), bool(verdict.person_id), right, verdict.confidence, score, own)


@dataclass(frozen=True)
class Figures:
    members: int
    right: int
    wrong: int
    strangers: int
    strangers_named: int
    recognised_at_1_percent: float
    """Of members, with the threshold moved until 1% of strangers are accepted."""
    mean_confidence: float
    """That members are themselves."""
    confidence_error: float
    """The mean gap between confidence and being right, in ten bins, if half are strangers."""

    @classmethod
    def of(cls, marks: Sequence[Mark]) -> Self:
        members, strangers = [m for m in marks if m.member], [m for m in marks if not m.member]
        return cls(
            members=len(members),
            right=sum(m.named and m.nearest_is_right for m in members),
            wrong=sum(m.named and not m.nearest_is_right for m in members),
            strangers=len(strangers),
            strangers_named=sum(m.named for m in strangers),
            recognised_at_1_percent=(
                recognition_at(*_scores(marks), EQUAL_ACCEPTANCE) if members and strangers else 0.0
            ),
            mean_confidence=sum(m.own_confidence for m in members) / max(len(members), 1),
            confidence_error=float(np.abs(_gaps(members) + _gaps(strangers)).sum() / 2),
        )


def judge(gallery: Gallery, takes: Sequence[Take]) -> list[Verdict]:
    if not takes:
        return []
    return gallery.judge(np.array([t.embedding for t in takes]), [t.speech_s for t in takes])


def mark(gallery: Gallery, probes: Iterable[tuple[str, Take]]) -> list[Mark]:
    """Judge takes, each given with whose it is."""
    probes = list(probes)
    verdicts = judge(gallery, [take for _, take in probes])
    names = (name if name in gallery.people else None for name, _ in probes)
    return list(map(Mark.of, verdicts, names))


def roc_points(marks: Sequence[Mark]) -> list[float]:
    """Return the share recognised at each of ROC_ACCEPTED."""
    curve = roc(*_scores(marks))
    return list(np.interp(ROC_ACCEPTED, curve.strangers_accepted, curve.recognised).round(4))


def _scores(marks: Sequence[Mark]) -> tuple[list[float], list[float]]:
    members = [m.score if m.nearest_is_right else -math.inf for m in marks if m.member]
    return members, [m.score for m in marks if not m.member]


def _gaps(marks: Sequence[Mark]) -> np.ndarray:
    gaps = [(m.confidence - m.nearest_is_right) / len(marks) for m in marks]
    return np.histogram([m.confidence for m in marks], 10, (0, 1 + 1e-6), weights=gaps)[0]
