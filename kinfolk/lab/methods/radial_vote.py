"""A PNN, a GRNN and an RBF network, by majority (the audio-visual thesis, chapter 3)."""

import numpy as np
from scipy.special import logsumexp, softmax
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import euclidean_distances

from kinfolk.lab.methods.interface import Array, only

_ROWS_A_CENTRE = 2


class RadialVote:
    """The spread is in standard deviations a feature, so that 0 to 1 is its useful range."""

    def __init__(self, rows: Array, owners: Array, spread: float) -> None:
        self._mean, self._scale = rows.mean(axis=0), rows.std(axis=0) + 1e-9
        self._rows, self._spread = (rows - self._mean) / self._scale, spread
        self._targets = np.eye(owners.max() + 1)[owners]
        count = max(1, len(np.unique(self._rows, axis=0)) // _ROWS_A_CENTRE)
        self._centres = KMeans(count, random_state=0).fit(self._rows).cluster_centers_
        hidden = np.exp(self._log_kernel(self._rows, self._centres))
        self._output = Ridge(0.01, fit_intercept=False).fit(hidden, self._targets).coef_.T

    def outputs(self, rows: Array) -> Array:
        """Return the three networks' outputs for each member, averaged over the rows."""
        probes = (rows - self._mean) / self._scale
        kernel = self._log_kernel(probes, self._rows)
        parzen = logsumexp(kernel[:, :, None], axis=1, b=self._targets / self._targets.sum(axis=0))
        pnn = softmax(parzen, axis=1)
        grnn = softmax(kernel, axis=1) @ self._targets
        rbf = np.exp(self._log_kernel(probes, self._centres)) @ self._output
        return np.asarray(np.mean([pnn, grnn, rbf], axis=1))

    def _log_kernel(self, rows: Array, centres: Array) -> Array:
        squares = euclidean_distances(rows, centres, squared=True) / rows.shape[1]
        return np.asarray(-squares / (2 * self._spread**2))


def majority(outputs: Array) -> Array:
    """Score whom two of the networks choose by the mean of all three. With no majority, nobody."""
    votes = np.bincount(outputs.argmax(axis=1))
    winner = int(votes.argmax())
    return only(
        winner, outputs[:, winner].mean() if votes[winner] > 1 else -np.inf, outputs.shape[1]
    )
