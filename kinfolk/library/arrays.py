"""Pictures and sound in memory, as files that lose nothing. What is ambiguous is refused."""

import io
import wave
from numbers import Real
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from kinfolk.errors import BadInputError
from kinfolk.sources.files.photos import check_size, picture_of

_MIN_SIDE_PX = 16
_MAX_CHANNELS = 8
_RATES_HZ = 4000, 384_000
_PIXEL_SLACK, _MAX_SOUND_PEAK = 0.1, 2.0
"""Resampling overshoots a little. Values far beyond that are on another scale."""
_AS_SOUND = "Give sound with its rate, as (samples, 16000)."


def is_array(given: object) -> bool:
    return isinstance(given, np.ndarray)


def image_file(image: Image.Image, name: str) -> bytes:
    return cv2.imencode(".bmp", picture_of(image, name))[1].tobytes()


def picture_file(pixels: NDArray[Any], name: str) -> bytes:
    shape = pixels.shape
    if shape[2:] not in ((), (1,), (3,), (4,)) or len(shape) < 2 or min(shape[:2]) < _MIN_SIDE_PX:
        raise BadInputError(
            f"{name} has the shape {shape}. A picture is height × width, or that × 3 (RGB) or "
            f"× 4 (RGBA), and at least {_MIN_SIDE_PX} pixels each way. {_AS_SOUND}"
        )
    check_size(shape[1], shape[0], name)
    if pixels.dtype.kind == "f":
        if not -_PIXEL_SLACK <= pixels.min() <= pixels.max() <= 1 + _PIXEL_SLACK:
            raise BadInputError(
                f"{name} holds values from {pixels.min():g} to {pixels.max():g}. "
                "Floating-point pixels go from 0 to 1: scale them, or give uint8."
            )
        pixels = (pixels.clip(0, 1) * 255).round().astype(np.uint8)
    if pixels.dtype != np.uint8:
        raise BadInputError(f"{name} holds {pixels.dtype}. Give uint8, or floats from 0 to 1.")
    return image_file(Image.fromarray(pixels[..., 0] if shape[2:] == (1,) else pixels), name)


def sound_file(samples: NDArray[Any], rate_hz: object, name: str) -> bytes:
    if not (isinstance(rate_hz, Real) and _RATES_HZ[0] <= float(rate_hz) <= _RATES_HZ[1]):
        raise BadInputError("{} needs a rate from {:,} to {:,} Hz.".format(name, *_RATES_HZ))
    frames = samples[:, None] if samples.ndim == 1 else samples
    if frames.ndim != 2 or not 0 < min(frames.shape) <= _MAX_CHANNELS < max(frames.shape):
        raise BadInputError(
            f"{name} has the shape {samples.shape}. Sound is one row of samples, or up to "
            f"{_MAX_CHANNELS} channels as rows or as columns."
        )
    frames = frames.T if len(frames) <= _MAX_CHANNELS else frames
    if frames.dtype.kind == "f":
        if not (peak := np.abs(frames).max()) <= _MAX_SOUND_PEAK:
            raise BadInputError(
                f"{name} reaches {peak:g}. Floating-point sound goes from -1 to 1: "
                "scale it, or give int16."
            )
        frames = (frames.clip(-1, 1).astype(np.float64) * (2**31 - 1)).astype(np.int32)
    elif frames.dtype != np.int16:
        raise BadInputError(f"{name} holds {frames.dtype}. Give int16, or floats from -1 to 1.")
    with wave.open(file := io.BytesIO(), "wb") as wav:
        wav.setparams((frames.shape[1], frames.itemsize, round(float(rate_hz)), 0, "NONE", ""))
        wav.writeframes(frames.tobytes())
    return file.getvalue()
