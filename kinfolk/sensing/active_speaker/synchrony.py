"""The talking check: whether a mouth moves with the speech that was heard.

A few mixtures of the mouth's signals are correlated with matching mixtures of the voice's, at
every lag that a camera may have. `kinfolk lab talking` fits the mixtures and measures the check.
"""

import json
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kinfolk.sensing.active_speaker.av_offset import LAGS_S, STEP_S, AvOffset, Evidence
from kinfolk.sensing.active_speaker.lips import Mouth, Signals, read_mouth, read_voice, resample
from kinfolk.sensing.audio.segmenter import Segment
from kinfolk.sensing.vision.patches import FacePatch
from kinfolk.values import Track

MIN_LOG_ODDS = 2.8
"""Set so that about 1% of false pairs pass, among the people that the mixtures were fitted on."""

_LEAD_LOG_ODDS = 2.0
_TRUE_Z = 3.0
"""How many of chance's standard deviations a true pair is expected to stand out by."""
_MIN_OPENING_PX = 0.07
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
        moving = resample(mouth.opening_px, seen_s, wanted_s).std(axis=(1, 2)) > _MIN_OPENING_PX
        return np.asarray(correlations @ self.weights * np.sqrt(len(voice)) * moving)

    def evidence(self, mouth: Mouth, voice: Signals, voice_start_s: float) -> Evidence:
        return _TRUE_Z * self.agreement(mouth, voice, voice_start_s) - _TRUE_Z**2 / 2


class SynchronyCheck:
    """One encounter's `is_talking`. It does no work until it is asked, and none twice."""

    def __init__(
        self, segment: Segment, patches: Mapping[int, Sequence[FacePatch]], offset: AvOffset
    ) -> None:
        self._segment, self._patches, self._offset = segment, patches, offset
        self._prior = copy(offset)
        """The offset as it was, or a pair would be judged by the lag that it has just taught."""
        self._found: dict[int, Evidence] = {}

    def __call__(self, track: Track) -> bool:
        """Only one face can pass, and none if another fits the speech nearly as well."""
        return self._leads(track, MIN_LOG_ODDS)

    def at_even_odds(self, track: Track) -> bool:
        return self._leads(track, 0.0)

    def _leads(self, track: Track, least_log_odds: float) -> bool:
        odds = self._prior.weigh(self._evidence(track.id))
        rivals = (self._evidence(other) for other in self._patches if other != track.id)
        return odds > least_log_odds and all(
            self._prior.weigh(rival) < odds - _LEAD_LOG_ODDS for rival in rivals
        )

    def note_true(self, track: Track) -> None:
        if track.id in self._found or self._offset.wants_evidence():
            self._offset.learn(self._evidence(track.id))

    def _evidence(self, track_id: int) -> Evidence:
        if track_id not in self._found:
            self._found[track_id] = np.zeros(len(LAGS_S))
            if mouth := read_mouth(self._patches.get(track_id, ())):
                voice, start_s = read_voice(self._segment.windows.ravel()), self._segment.start_s
                self._found[track_id] = Mixtures.shipped().evidence(mouth, voice, start_s)
        return self._found[track_id]
