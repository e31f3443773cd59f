"""How well scores tell members from strangers. A higher score means more like the member."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import roc_curve


@dataclass(frozen=True, eq=False)
class Roc:
    strangers_accepted: NDArray[np.float64]
    recognised: NDArray[np.float64]


def roc(members: ArrayLike, strangers: ArrayLike) -> Roc:
    """A member who was taken for another, or not found, has the score minus infinity."""
    own, others = np.ravel(members), np.ravel(strangers)
    scores = np.concatenate([own, others])
    found = np.isfinite(scores)
    truth = np.arange(len(scores)) < len(own)
    if not (found & truth).any() or not (found & ~truth).any():
        return Roc(np.array([0.0, 1.0]), np.full(2, np.isfinite(own).mean()))
    accepted, recognised, _ = roc_curve(truth[found], scores[found])
    return Roc(accepted * found[~truth].mean(), recognised * found[truth].mean())


def threshold_at(strangers: ArrayLike, accepted: float) -> float:
    """Return the score that no more than this share of strangers exceeds."""
    return float(np.quantile(np.ravel(strangers), 1 - accepted, method="higher"))


def recognition_at(members: ArrayLike, strangers: ArrayLike, accepted: float = 0.01) -> float:
    """Return the share of members recognised when that share of strangers is accepted."""
    return float(np.mean(np.ravel(members) > threshold_at(strangers, accepted)))


def equal_error_rate(members: ArrayLike, strangers: ArrayLike) -> float:
    """Return the rate at which as many members are missed as strangers are accepted."""
    curve = roc(members, strangers)
    accepted = np.append(curve.strangers_accepted, 1)
    return float(
        np.interp(1, accepted + np.append(curve.recognised, curve.recognised[-1]), accepted)
    )
