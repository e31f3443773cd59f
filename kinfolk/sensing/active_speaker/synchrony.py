"""The talking check: whether a mouth moves with the speech that was heard.

A few mixtures of the mouth's signals are correlated with matching mixtures of the voice's, at
every lag that a camera may have. `kinfolk lab talking` fits the mixtures and measures the check.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kinfolk.sensing.active_speaker.av_offset import LAGS_S, STEP_S, Evidence
from kinfolk.sensing.active_speaker.lips import Mouth, Signals, resample

_STRENGTHS = np.array([[0.3], [0.45]])
"""Standard deviations of chance by which a true pair stands out, per root of the steps seen."""
MIN_OPENING_PX = 0.07
"""Under half of what the least mobile of 287 talking mouths showed."""


@dataclass(frozen=True, eq=False)
class Mixtures:
    mouth: Signals
    voice: Signals
    weights: Signals
    """Scaled so that chance gives their sum of correlations a variance of 1 / steps."""

    def write(self, path: Path) -> None:
        path.write_text(json.dumps({k: v.round(3).tolist() for k, v in vars(self).items()}) + "\n")

    @classmethod
    @cache
    def shipped(cls) -> "Mixtures":
        fitted = json.loads(Path(__file__).with_suffix(".json").read_bytes())
        return cls(**{name: np.array(values) for name, values in fitted.items()})

    def agreement(self, mouth: Mouth, voice: Signals, voice_start_s: float) -> Signals:
        """Return the correlation at each of LAGS_S, in standard deviations of chance."""
        seen_s = mouth.start_s + STEP_S * np.arange(len(mouth.signals))
        wanted_s = voice_start_s + STEP_S * np.arange(len(voice)) + LAGS_S[:, None]
        seen, heard = resample(mouth.signals @ self.mouth, seen_s, wanted_s), voice @ self.voice
        sizes = np.linalg.norm(seen, axis=1) * np.linalg.norm(heard, axis=0)
        correlations = (seen * heard).sum(axis=1) / (sizes + 1e-9)
        moving = resample(mouth.opening_px, seen_s, wanted_s).std(axis=(1, 2)) > MIN_OPENING_PX
        return np.asarray(correlations @ self.weights * np.sqrt(len(voice)) * moving)

    def evidence(self, mouth: Mouth, voice: Signals, voice_start_s: float) -> Evidence:
        seen_s = mouth.start_s + STEP_S * np.flatnonzero(mouth.signals.any(axis=1))
        from_s = voice_start_s + LAGS_S
        steps = np.searchsorted(seen_s, from_s + STEP_S * len(voice)) - seen_s.searchsorted(from_s)
        expected = _STRENGTHS * np.sqrt(steps)
        found = expected * self.agreement(mouth, voice, voice_start_s) - expected**2 / 2
        return np.asarray(np.logaddexp.reduce(found) - np.log(len(found)))
