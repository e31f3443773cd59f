"""Constructed hard conditions: a far or narrow microphone, dim light, a covered face."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy import signal

from kinfolk.errors import BadInputError
from kinfolk.files import find_files
from kinfolk.sources.files.media import read_sound
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Landmarks, Picture

FAR_FIELD_SNR_DB = 10.0
_POOR_SNR_DB = 15.0
_HISS_RMS = 0.001


@dataclass(frozen=True, eq=False)
class Acoustics:
    """Real rooms' impulse responses, and real household noises."""

    responses: list[Audio]
    noises: list[Audio]

    @classmethod
    def read(cls, data: Path) -> "Acoustics":
        """Read the folders `rooms` and `noise` in a folder of data."""
        return cls(_sounds(data / "rooms"), _sounds(data / "noise"))

    def far_field(self, audio: Audio, rng: np.random.Generator) -> Audio:
        """Return the sound as heard across a room drawn at random, with a noise in it."""
        response = self.responses[rng.integers(len(self.responses))]
        noise = self.noises[rng.integers(len(self.noises))]
        return far_field(audio, response, np.roll(noise, rng.integers(len(noise))))


def far_field(
    audio: Audio, response: Audio, noise: Audio, snr_db: float = FAR_FIELD_SNR_DB
) -> Audio:
    """Reverberate and add noise, keeping the length, the peak and the time of the direct sound."""
    heard = reverberate(audio, response)
    noise = np.resize(noise, len(audio))
    heard += noise * heard.std() / (noise.std() + 1e-6) * 10 ** (-snr_db / 20)
    return np.asarray(heard * np.abs(audio).max() / (np.abs(heard).max() + 1e-9), np.float32)


def reverberate(audio: Audio, response: Audio) -> Audio:
    direct = int(np.abs(response).argmax())
    return np.asarray(signal.fftconvolve(audio, response)[direct : direct + len(audio)])


def hiss(rng: np.random.Generator, samples: int) -> Audio:
    """Return the noise of a cheap microphone."""
    return rng.normal(0, _HISS_RMS, samples).astype(np.float32)


def narrow_band(audio: Audio) -> Audio:
    """Keep 300 to 3400 Hz, as a telephone or a cheap camera does."""
    band = signal.butter(6, (300, 3400), "bandpass", fs=SAMPLE_RATE_HZ, output="sos")
    return np.asarray(signal.sosfiltfilt(band, audio).clip(-1, 1), np.float32)


def poor_microphone(audio: Audio, rng: np.random.Generator) -> Audio:
    """Return the sound through one bad microphone: narrow, ringing, hissing and overdriven."""
    ringing = np.random.default_rng(0).standard_normal(800) * np.logspace(-0.8, -3, 800)
    heard = reverberate(audio, np.append(1, ringing).astype(np.float32))
    heard = heard / heard.std() + rng.normal(0, 10 ** (-_POOR_SNR_DB / 20), len(audio))
    return narrow_band(np.tanh(heard / 3) / 2)


def sensor_noise(picture: Picture, rng: np.random.Generator, sigma: float = 3.0) -> Picture:
    noise = rng.standard_normal(picture.shape, np.float32) * sigma
    return np.asarray((picture + noise).round().clip(0, 255), np.uint8)


def dim(picture: Picture, rng: np.random.Generator, light: float = 0.3) -> Picture:
    """Leave a share of the light, and add the noise that a camera then shows."""
    return sensor_noise(np.asarray(picture * light, np.uint8), rng, sigma=5)


def cover_eyes(picture: Picture, landmarks: Landmarks) -> Picture:
    """Paint a dark band over the eyes and the brow, like large sunglasses under a cap."""
    outline = [(-0.95, -0.65), (0.95, -0.65), (0.95, 0.25), (-0.95, 0.25)]
    return _paint(picture, landmarks, outline, (25, 25, 25))


def mask(picture: Picture, landmarks: Landmarks) -> Picture:
    """Paint a surgical mask over the nose, the mouth and the chin."""
    outline = [(-1, 0.45), (0, 0.3), (1, 0.45), (0.85, 1.35), (0, 1.85), (-0.85, 1.35)]
    return _paint(picture, landmarks, outline, (225, 200, 160))


def _paint(
    picture: Picture,
    landmarks: Landmarks,
    outline: list[tuple[float, float]],
    colour: tuple[int, int, int],
) -> Picture:
    """The outline starts between the eyes. Its units are eye to eye, and eyes to mouth."""
    eyes, mouth = landmarks[:2].mean(axis=0), landmarks[3:].mean(axis=0)
    corners = eyes + np.array(outline) @ np.array([landmarks[1] - landmarks[0], mouth - eyes])
    painted = picture.copy()
    cv2.fillPoly(painted, [(corners * 16).round().astype(np.int32)], colour, cv2.LINE_AA, shift=4)
    return painted


def _sounds(folder: Path) -> list[Audio]:
    if not folder.is_dir():
        raise BadInputError(f"{folder} is missing. Far-field sound is constructed from it.")
    return [read_sound(Path(file.name)) for file in find_files([str(folder)])]
