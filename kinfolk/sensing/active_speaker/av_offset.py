"""How far a camera's picture lags its microphone's sound, as a probability for each lag."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

STEP_S = 0.04
LAGS_S = np.arange(-12, 43) * STEP_S

Evidence: TypeAlias = NDArray[np.float64]
"""For each of LAGS_S, the log of how much better that lag explains a pair than chance does."""

_NEAR = np.abs(LAGS_S) < 0.33
_UNKNOWN = 0.75 * _NEAR / _NEAR.sum() + 0.25 * ~_NEAR / (~_NEAR).sum()
"""Local sensors are within a third of a second. Network cameras lag by up to 1.5 s."""
_IN_STEP = np.exp(-((LAGS_S / 0.1) ** 2) / 2)
_OF_A_FILE = 0.7 * _IN_STEP / _IN_STEP.sum() + 0.3 * _UNKNOWN
"""Most recordings come from one device, which keeps picture and sound nearly in step."""
_SHIFT_CHANCE = 0.1
"""That the lag has changed between two encounters. This is what lets a stale one be replaced."""
_KEPT_ON_RECONNECTING = 0.3
_KNOWN_SHARE = 0.8
_SPARED_PAIRS, _MAX_CONFIRMATIONS = 4, 4
"""So many more pairs are spared for each confirmation in a row."""
_JITTER = np.array([0.15, 0.7, 0.15])


class AvOffset:
    """One for each pair of sensors, and a fresh one for each file."""

    def __init__(self, saved: Sequence[float] = ()) -> None:
        self._chances = _UNKNOWN
        self._spared = self._confirmations = 0
        chances = np.array(saved, float)
        if chances.shape == LAGS_S.shape and (chances > 0).all() and np.isfinite(chances).all():
            self._chances = chances / chances.sum()

    @classmethod
    def of_a_file(cls) -> "AvOffset":
        return cls(_OF_A_FILE.tolist())

    def saved(self) -> list[float]:
        return [] if self._chances is _UNKNOWN else [float(chance) for chance in self._chances]

    @property
    def offset_s(self) -> float | None:
        """Positive when the picture is late. None while it is not known to within two frames."""
        near = np.abs(LAGS_S - LAGS_S[self._chances.argmax()]) < 2.5 * STEP_S
        if self._chances[near].sum() < _KNOWN_SHARE:
            return None
        return round(float(np.average(LAGS_S[near], weights=self._chances[near])), 3)

    def weigh(self, evidence: Evidence) -> float:
        """Return the log odds that a pair is true, whichever the lag is.

        Averaging over lags, where taking the best would not, makes an unknown offset cost true
        pairs instead of admitting false ones.
        """
        chances = np.convolve(self._chances, _JITTER, "same")
        return float(np.logaddexp.reduce(evidence + np.log(chances)))

    def wants_evidence(self) -> bool:
        """Ask once for each true pair. An offset that was just confirmed spares the next few."""
        self._spared -= 1
        return self._spared < 0

    def learn(self, evidence: Evidence) -> None:
        """Take in a pair that is known to be true."""
        if not np.ptp(evidence):
            return
        before_s, fits = self.offset_s, self.weigh(evidence) > 0
        joint = evidence + np.log(self._chances)
        self._chances = np.exp(joint - np.logaddexp.reduce(joint))
        self._keep(1 - _SHIFT_CHANCE)
        now_s = self.offset_s
        holds = before_s is not None and now_s is not None and abs(now_s - before_s) < 2 * STEP_S
        self._confirmations = min(self._confirmations + 1, _MAX_CONFIRMATIONS) * (fits and holds)
        self._spared = _SPARED_PAIRS * self._confirmations

    def doubt(self) -> None:
        """A sensor has reconnected, and may lag differently now."""
        self._spared = self._confirmations = 0
        if self._chances is not _UNKNOWN:
            self._keep(_KEPT_ON_RECONNECTING)

    def _keep(self, share: float) -> None:
        self._chances = share * self._chances + (1 - share) * _UNKNOWN
