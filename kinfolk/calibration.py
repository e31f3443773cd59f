"""A model's own thresholds and coefficients. `kinfolk lab calibrate` and `hard-faces` fit them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter


@dataclass(frozen=True)
class Gate:
    """A test of a match, passed only on both counts.

    Between unit vectors a distance d is a cosine of 1 - d²/2, so one number stands for both.
    """

    confidence: float
    similarity: float

    def passes(self, confidence: float, similarity: float) -> bool:
        return confidence >= self.confidence and similarity >= self.similarity


@dataclass(frozen=True)
class Weights:
    """The log-odds of one person against a stranger, as a weighted sum."""

    bias: float = -12.0
    similarity: float = 28.0
    """Times the cosine to the person's mean."""
    contrast: float = 0.0
    """Times that cosine without what the other members have in common, such as a microphone."""
    svm: float = 1.0
    """Times the decision value of the person's RBF-SVM."""
    few_samples: float = 0.0
    """Divided by the number of the person's samples."""
    short_speech: float = 0.0
    """Divided by the seconds of speech."""
    shared: float = 0.0
    """Times the length of what `Calibration.shared` removes, which measures poor quality."""
    short_svm: float = 0.0
    """Times the decision value, divided by the seconds of speech."""


@dataclass(frozen=True)
class Cohort:
    """People among whom a stranger is often much like a member, such as children."""

    direction: tuple[float, ...]
    least: float
    """A member is one of them if their enrolled samples reach this along it, on average."""
    doubt: float = 0.0
    """Taken off such a member's log-odds."""


@dataclass(frozen=True)
class Calibration:
    name_similarity: float
    """Few strangers reach this plain cosine to the mean of a person's samples."""
    same_similarity: float
    """Two single samples below this cosine are taken for different people."""
    repeat_similarity: float = 0.85
    """Two samples above this cosine say the same thing, so one of them is enough."""
    named: Gate = Gate(0.8, 0.35)
    """What a name needs."""
    sure: Gate = Gate(0.95, 0.6)
    """What a teacher needs. Its similarity is to enrolled and confirmed samples only."""
    leaning: Gate = Gate(0.2, 0.3)
    """What a pupil needs. One that falls short has to wait for other encounters."""
    possible: Gate = Gate(0.0, 0.15)
    """What a pupil needs even to wait. It keeps out a visitor who only sounds like a member."""
    weights: Weights = Weights()
    shared: tuple[tuple[float, ...], ...] = ()
    """Orthonormal directions that different people share, such as childhood. They are removed."""
    common: int = 0
    """The last so many of those serve naming alone. Without them a child is too unlike itself
    for `same_similarity`, by which samples are grouped."""
    cohorts: tuple[Cohort, ...] = ()
    learned_doubt: float = 0.0
    """Times the squared share of a member's samples that are learned, taken off their log-odds.
    Many samples of the home's own microphones match a stranger there better than enrolled ones."""
    poor_shared: float = 1.0
    """A sample is poor if its length along those directions is more than this."""
    profile_odds: float = 0.0
    """Added to a clear profile's log-odds, since members and strangers alike score less so."""
    cover: tuple[float, ...] = ()
    """A logistic regression for whether a face's eyes are covered: its weights, then its bias."""
    cover_odds: tuple[float, float] = (0.0, 0.0)
    """Covered eyes make people alike, so a name then needs further log-odds: these many if none of
    the member's samples is covered, and if all are."""
    fitted_for: str | None = None
    """The model's key, so that a replaced file does not run with the old one's thresholds."""

    def covered(self, embeddings: NDArray[np.float32]) -> NDArray[np.float64]:
        """Return the probability that each face's eyes are covered."""
        if not self.cover:
            return np.zeros(len(embeddings))
        return np.asarray(1 / (1 + np.exp(-embeddings @ self.cover[:-1] - self.cover[-1])))

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        return TypeAdapter(cls).validate_json(path.read_bytes())

    def write(self, path: Path) -> None:
        path.write_bytes(TypeAdapter(Calibration).dump_json(self) + b"\n")
