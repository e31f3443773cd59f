"""Whether a mouth talks while some speech is heard, by LR-ASD."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import TalkingDetector
from kinfolk.sensing.active_speaker.av_offset import STEP_S
from kinfolk.sensing.audio.segmenter import Segment
from kinfolk.sensing.vision.patches import FacePatch
from kinfolk.values import SAMPLE_RATE_HZ

_MOUTH_PX = 72
_TO_PATCH = np.array([[0.375, 0, 34.19], [0, 0.375, 48.44]])
"""From the network's pixels to a patch's, round the mouth, at the scale it was trained on."""
SILENT, _TALKING = -3.0, 3.5
"""Some speakers hardly move their lips, and some listeners chew or laugh."""
_NEAR_S = 0.1
"""A frame stands in for the steps that are this near to it."""
_LEAST_STEPS, _PIECE_STEPS = 8, 25
_MAX_PIECES = 2
"""Each costs 40 ms."""


@dataclass(frozen=True)
class TalkingScale:
    """From the network's logit to a log-likelihood ratio. `kinfolk lab talking` fits it."""

    slope: float
    bias: float

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(vars(self)) + "\n")

    @classmethod
    @cache
    def shipped(cls) -> "TalkingScale":
        return cls(**json.loads(Path(__file__).with_suffix(".json").read_bytes()))

    def evidence(self, logit: float, seen_share: float) -> float:
        """A face that shows for only the edge of an utterance may be saying the next one."""
        return float(np.clip(self.slope * logit + self.bias, SILENT, _TALKING)) * min(
            1, 2 * seen_share
        )


def talking_logit(
    detector: TalkingDetector, patches: Sequence[FacePatch], segment: Segment, lag_s: float
) -> tuple[float, float] | None:
    """Return the mean logit, and the share of the speech during which the face was seen."""
    if not patches:
        return None
    steps_s = np.arange(*segment.span_s, STEP_S)
    apart_s = np.abs(np.subtract.outer([patch.at_s - lag_s for patch in patches], steps_s))
    nearest, seen = apart_s.argmin(axis=0), np.flatnonzero(apart_s.min(axis=0) < _NEAR_S)
    if len(seen) < _LEAST_STEPS:
        return None
    pieces = np.array_split(seen, max(1, round(len(seen) / _PIECE_STEPS)))
    found = []
    for piece in pieces[max(0, (len(pieces) - _MAX_PIECES) // 2) :][:_MAX_PIECES]:
        first = round((steps_s[piece[0]] - segment.start_s) * SAMPLE_RATE_HZ)
        audio = segment.windows.ravel()[first:][: round(len(piece) * STEP_S * SAMPLE_RATE_HZ)]
        logits = detector.logits(_mouths([patches[i] for i in nearest[piece]]), audio)
        if logits is None:
            return None
        found.append(logits.mean())
    return float(np.mean(found)), len(seen) / len(steps_s)


def _mouths(patches: Sequence[FacePatch]) -> NDArray[np.uint8]:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size_px = _MOUTH_PX, _MOUTH_PX
    return np.array([cv2.warpAffine(p.grey, _TO_PATCH, size_px, None, flags) for p in patches])
