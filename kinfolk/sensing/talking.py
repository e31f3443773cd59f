"""The talking check: whether a mouth moves with the speech that was heard."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinfolk.sensing.clock_offset import LAGS_S, STEP_S, ClockOffset, Evidence
from kinfolk.sensing.glimpses import Glimpse
from kinfolk.sensing.listening import Stretch
from kinfolk.values import Track


class TalkingCheck:
    """One encounter's `is_talking`."""

    def __init__(
        self, stretch: Stretch, glimpses: Mapping[int, Sequence[Glimpse]], offset: ClockOffset
    ) -> None:
        self._stretch, self._glimpses, self._offset = stretch, glimpses, offset

    def __call__(self, track: Track) -> bool:
        return self._offset.weigh(self.evidence(track.id)) > 2.5

    def note_true(self, track: Track) -> None:
        self._offset.learn(self.evidence(track.id))

    def evidence(self, track_id: int) -> Evidence:
        glimpses = self._glimpses.get(track_id, ())
        result = np.zeros(len(LAGS_S))
        if len(glimpses) < 20:
            return result
        times = self._stretch.start_s + 0.032 * (np.arange(len(self._stretch.windows)) + 0.5)
        loud = np.sqrt(np.diff(self._stretch.windows).std(axis=1))
        flow = [
            cv2.calcOpticalFlowFarneback(a.grey, b.grey, None, 0.5, 1, 9, 2, 5, 1.1, 0)[..., 1]
            for a, b in pairwise(glimpses)
        ]
        opening = np.cumsum([0] + [f[68:80, 38:58].mean() - f[50:60, 38:58].mean() for f in flow])
        loud, opening = (
            gaussian_filter1d(x, 0.7) - gaussian_filter1d(x, 4) for x in (loud, opening)
        )
        for i, lag in enumerate(LAGS_S):
            seen = np.interp(times + lag, [g.at_s for g in glimpses], opening, 0, 0)
            r = max(seen @ loud / (np.linalg.norm(seen) * np.linalg.norm(loud) + 1e-9), 0)
            result[i] = len(times) * STEP_S * 8 * (0.5 * r - 0.125)
        return result
