"""Animates a portrait: the head turns and sways, the eyes blink, and the jaw follows a voice."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from kinfolk.embeddings.interface import FaceDetector
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Picture

FRAMES_A_SECOND = 25
FRAME_SAMPLES = SAMPLE_RATE_HZ // FRAMES_A_SECOND

_Field = NDArray[np.float32]

_BLINK_EVERY_FRAMES = 70
_BLINK = (0.5, 1.0, 0.9, 0.4)


def animate(portrait: Picture, voice: Audio, faces: FaceDetector, seed: int) -> Iterator[Picture]:
    """Give frames for as long as the voice lasts. With silence, the mouth stays shut."""
    openings = _openings(voice)
    puppet = _Puppet(portrait, faces)
    rng = np.random.default_rng(seed)
    wandering = gaussian_filter1d(rng.standard_normal((4, len(openings))), 10, mode="wrap") * 6
    blinks = np.roll(np.pad(_BLINK, (0, _BLINK_EVERY_FRAMES)), rng.integers(10, 30))
    for i, opening in enumerate(openings):
        yield puppet.pose(float(opening), float(blinks[i % len(blinks)]), *wandering[:, i].tolist())


def _openings(voice: Audio) -> NDArray[np.float32]:
    """A mouth opens for loud vowels, whose energy lies above the pitch and below the hiss."""
    frames = np.pad(voice, (0, -len(voice) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
    hz = np.fft.rfftfreq(FRAME_SAMPLES, 1 / SAMPLE_RATE_HZ)
    loudness = np.linalg.norm(np.fft.rfft(frames)[:, (hz > 300) & (hz < 3000)], axis=1) ** 0.5
    return np.asarray(gaussian_filter1d(loudness, 0.6) / (loudness.max() + 1e-6), np.float32)


class _Puppet:
    """Each movement is a field that says where a pixel takes its colour from."""

    def __init__(self, portrait: Picture, faces: FaceDetector) -> None:
        left, right, nose, *corners = faces.detect(portrait)[0].landmarks
        mouth = (corners[0] + corners[1]) / 2
        self._grey = cv2.cvtColor(portrait, cv2.COLOR_BGR2GRAY)
        grid = np.indices(self._grey.shape, np.float32)
        self._y: _Field = grid[0]
        self._x: _Field = grid[1]
        y, x = self._y, self._x
        self._unit_px = unit_px = float(np.linalg.norm(right - left))

        def round_about(point: NDArray[np.float32], wide: float, tall: float) -> _Field:
            distance = ((x - point[0]) / wide) ** 2 + ((y - point[1]) / tall) ** 2
            return np.asarray(np.exp(-distance / unit_px**2), np.float32)

        slope = (corners[1][1] - corners[0][1]) / (corners[1][0] - corners[0][0])
        self._below_lips_px = y - mouth[1] - slope * (x - mouth[0])
        self._lips = round_about(mouth, 0.4, 1.0)
        cheeks = round_about(mouth, 0.8, 1.2) * (self._below_lips_px / unit_px * 3).clip(0, 1)
        self._jaw = np.maximum(self._lips, cheeks) * (self._below_lips_px > 0)
        self._lids = round_about(left, 0.25, 0.13) + round_about(right, 0.25, 0.13)
        self._depth = round_about(nose, 0.8, 1.1)

    def pose(
        self, opening: float, blink: float, turn: float, nod: float, sway: float, bob: float
    ) -> Picture:
        unit_px = self._unit_px
        drop_px = 0.2 * unit_px * opening
        rows = self._y - drop_px * self._jaw - 0.12 * unit_px * blink * self._lids
        face = cv2.remap(self._grey, self._x, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        inside = np.minimum(self._below_lips_px, drop_px * self._lips - self._below_lips_px)
        face = (face * (1 - 0.75 * inside.clip(0, 1))).astype(np.uint8)
        columns = self._x + unit_px * (0.05 * turn * self._depth + 0.04 * sway)
        rows = self._y + unit_px * (0.025 * nod * self._depth + 0.015 * bob)
        face = cv2.remap(face, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return np.asarray(cv2.cvtColor(face, cv2.COLOR_GRAY2BGR), np.uint8)
