"""Active speaker detection whose answers are given, for encounters that are simulated."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TypeAlias

import numpy as np

from kinfolk.values import Lips, Track

LipEvidence: TypeAlias = tuple[float, float]
"""The evidence of talking, and of synchrony."""

_QUANTILES = 100


class Mouthing(StrEnum):
    """What a face does while some speech is heard."""

    SPEAKER = "speaker"
    LISTENER = "listener"
    DUBBED = "dubbed"
    """It talks, but the sound is another's, as under a louder television."""


@dataclass(frozen=True)
class GivenLips(Lips):
    evidence: Mapping[int, LipEvidence]
    """By a track's id."""

    def talking(self, track: Track) -> float:
        return self.evidence[track.id][0]

    def synchrony(self, track: Track) -> float:
        return self.evidence[track.id][1]


class RealLips:
    """The evidence that lips give on real footage, as `kinfolk lab talking --rates` measured it."""

    def __init__(self) -> None:
        self._quantiles = json.loads(Path(__file__).with_name("real_lips.json").read_bytes())

    @staticmethod
    def write(path: Path, found: Mapping[int, Mapping[Mouthing, Sequence[LipEvidence]]]) -> None:
        """Take the evidence of talking and of synchrony, by seconds of speech."""
        levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        quantiles = {
            seconds: {
                k: np.quantile(x, levels, axis=0).T.round(2).tolist() for k, x in kinds.items()
            }
            for seconds, kinds in found.items()
        }
        path.write_text(json.dumps(quantiles) + "\n")

    def draw(self, kind: Mouthing, speech_s: float, rng: np.random.Generator) -> LipEvidence:
        """Speech of another length gets the rates of the nearest that was measured."""
        seconds = min(self._quantiles, key=lambda measured: abs(int(measured) - speech_s))
        talking, synchrony = (float(rng.choice(each)) for each in self._quantiles[seconds][kind])
        return talking, synchrony
