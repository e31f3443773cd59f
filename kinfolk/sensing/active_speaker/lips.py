"""What a mouth does and what a voice does, as signals that can be laid side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kinfolk.sensing.active_speaker.av_offset import STEP_S
from kinfolk.sensing.vision.geometry import centre
from kinfolk.sensing.vision.patches import PATCH_PX, PATCH_TIMES, FacePatch
from kinfolk.values import SAMPLE_RATE_HZ, Audio

Signals: TypeAlias = NDArray[np.float64]
"""One row every STEP_S, one column a signal."""

_WIDTH, _HEIGHT, _LIPS_Y, _FACE_PX = 40, 48, 20, 60
"""The patch from nose to chin, and the size of a face at its scale."""
_MAX_GAP_S = 0.15
"""Between frames further apart than this, whole syllables go unseen."""
_MIN_PATCHES = 8
_SLOW_STEPS = 6
"""Whatever is slower is taken out: two people's sentences start and end alike too easily."""
_BANDS_HZ = np.array([100, 300, 550, 850, 1250, 1800, 2500, 3400, 5000, 7500])
_FFT = 512


@dataclass(frozen=True, eq=False)
class Mouth:
    start_s: float
    signals: Signals
    """Zero where the face was not seen."""
    opening_px: Signals
    """One column: how far the lips part, for a face of 60 pixels."""


def read_mouth(patches: Sequence[FacePatch]) -> Mouth | None:
    """Return None if too little of the face was seen."""
    times = np.array([patch.at_s for patch in patches])
    marked = [patch for patch in patches if patch.landmarks is not None]
    if not marked or (np.diff(times) <= _MAX_GAP_S).sum() < _MIN_PATCHES:
        return None
    mouths = _mouths(patches, marked, times)
    steps = np.arange(times[0], times[-1], STEP_S)
    gaps = np.diff(times)[np.searchsorted(times[1:-1], steps, "right")]
    travel, light, rows = (
        _quick(resample(measure(mouths), times, steps), _SLOW_STEPS) * (gaps <= _MAX_GAP_S)[:, None]
        for measure in (_travel, _light, _rows)
    )
    signals = np.hstack([_levelled(part) for part in (travel, light, rows)])
    opening = travel[:, 4:6].mean(axis=1) - travel[:, :2].mean(axis=1)
    # A toss of the head would otherwise drown the rest of the utterance.
    bounded = np.tanh(np.hstack([signals, np.gradient(signals, axis=0)]))
    return Mouth(times[0], bounded, opening[:, None])


def read_voice(audio: Audio) -> Signals:
    """Return the loudness in each band and how fast it changes, from the sound's start."""
    hop = round(SAMPLE_RATE_HZ * STEP_S / 2)
    windows = sliding_window_view(np.pad(audio, _FFT // 2), _FFT)[::hop] * np.hanning(_FFT)
    power = np.abs(np.fft.rfft(windows)) ** 2
    bands = np.add.reduceat(power, _BANDS_HZ * _FFT // SAMPLE_RATE_HZ, axis=1)[:, :-1]
    # The first floor keeps a band that the microphone lacks flat, the second keeps pauses so.
    loudness = np.log(bands / (bands.mean(axis=0) + 1e-5 * bands.mean() + 1e-20) + 0.05)
    loudness = _levelled(_quick(_smoothed(loudness, 0.7, cv2.BORDER_REFLECT), 2 * _SLOW_STEPS))
    return np.hstack([loudness, 2 * np.gradient(loudness, axis=0)])[::2]


def resample(signals: Signals, times_s: Signals, wanted_s: Signals) -> Signals:
    """Return the signals at other times, which may have any shape. They are zero outside."""
    return np.stack([np.interp(wanted_s, times_s, column, 0, 0) for column in signals.T], axis=-1)


def _mouths(
    patches: Sequence[FacePatch], marked: Sequence[FacePatch], times: Signals
) -> NDArray[np.uint8]:
    """Cut out the lower face, upright. Smoothing keeps the landmarks from following the lips."""
    found = np.array([patch.landmarks for patch in marked]).reshape(-1, 10)
    between = [np.interp(times, [patch.at_s for patch in marked], x) for x in found.T]
    marks = _smoothed(np.column_stack(between), 5).reshape(-1, 5, 2)
    widths_px = np.array([[patch.region.width] for patch in patches], float)
    face_px = _smoothed(widths_px, 25, cv2.BORDER_REFLECT)[:, 0] / PATCH_TIMES
    mouths = []
    for patch, points, size in zip(patches, marks, face_px, strict=True):
        across = points[1] - points[0] + points[4] - points[3]
        roll, zoom = np.radians(patch.angle), PATCH_PX / patch.region.width
        turn = _rotation(np.arctan2(across[1], across[0]) - roll) * size / _FACE_PX * zoom
        from_middle = (points[3:].mean(axis=0) - centre(patch.region)) * zoom
        lips = _rotation(-roll) @ from_middle + PATCH_PX / 2
        warp = np.column_stack([turn, lips - turn @ (_WIDTH / 2, _LIPS_Y)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size_px = _WIDTH, _HEIGHT
        mouths.append(cv2.warpAffine(patch.grey, warp, size_px, None, flags, cv2.BORDER_REPLICATE))
    levels = np.array(mouths, np.float32)
    levels -= levels.mean(axis=(1, 2), keepdims=True)
    return np.asarray((levels * 40 / (levels.std() + 1) + 128).clip(0, 255), np.uint8)


def _rotation(radians: float) -> NDArray[np.float64]:
    cos, sin = np.cos(radians), np.sin(radians)
    return np.array([[cos, -sin], [sin, cos]])


def _travel(mouths: NDArray[np.uint8]) -> Signals:
    """How far lips, chin and cheeks have moved from the nose: down, and away from the middle."""
    cells = np.zeros((len(mouths), 12, 10, 2))
    flow = np.zeros((_HEIGHT, _WIDTH, 2), np.float32)
    for i, (before, after) in enumerate(pairwise(mouths), 1):
        cv2.calcOpticalFlowFarneback(before, after, flow, 0.5, 1, 7, 2, 5, 1.1, 0)
        cells[i] = cv2.resize(flow, (10, 12), interpolation=cv2.INTER_AREA).clip(-3, 3)
    cells -= np.median(cells[:, :2, 2:8], axis=(1, 2), keepdims=True)
    down = (cells[:, :, :5, 1] + cells[:, :, :4:-1, 1]) / 2
    out = (cells[:, :, :5, 0] - cells[:, :, :4:-1, 0]) / 2
    middle = down[:, 2:11, 3:].mean(axis=2)
    sides = down[:, 2:10, 1:3].reshape(-1, 4, 4).mean(axis=2)
    corners = out[:, 3:9, 1:4].reshape(-1, 3, 6).mean(axis=2)
    return np.hstack([middle, sides, corners]).cumsum(axis=0)


def _light(mouths: NDArray[np.uint8]) -> Signals:
    """The dark of an open mouth, the white of teeth, and the edges of both."""
    mouth = mouths[:, 13:31, 10:30].astype(float)
    levels = np.percentile(mouth, (3, 15, 50, 85, 97), axis=(1, 2))
    edges = [3 * np.abs(np.diff(mouth, axis=axis)).mean(axis=(1, 2)) for axis in (1, 2)]
    return np.column_stack([*levels, *edges])


def _rows(mouths: NDArray[np.uint8]) -> Signals:
    return np.asarray(mouths[:, 10:34, 14:26].reshape(len(mouths), 8, -1).mean(axis=2))


def _quick(signals: Signals, slow_steps: int) -> Signals:
    return signals - _smoothed(signals, slow_steps)


def _smoothed(signals: Signals, steps: float, border: int = cv2.BORDER_REPLICATE) -> Signals:
    """A Gaussian filter over time, with a deviation of so many steps."""
    kernel = cv2.getGaussianKernel(2 * round(4 * steps) + 1, steps)
    return np.asarray(cv2.sepFilter2D(signals, -1, np.ones(1), kernel, borderType=border), float)


def _levelled(signals: Signals) -> Signals:
    return np.asarray(signals / (np.sqrt(np.square(signals).mean()) + 1e-6))
