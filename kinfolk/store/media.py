"""Crops as PNG and clips as WAV: lossless enough to embed again, and shown by any browser."""

import io
import wave

import numpy as np

from kinfolk.values import SAMPLE_RATE_HZ, Clip, Crop, Landmarks, Vector

_FULL_SCALE = 32_767
_PEAK = 0.9
_JPEG_QUALITY = 95


def encode(media: Crop | Clip, lossy: bool = False) -> tuple[bytes, bytes | None]:
    """Return a file's contents, and a crop's landmarks. `lossy` makes a crop a smaller JPEG."""
    contents = io.BytesIO()
    if isinstance(media, Crop):
        from PIL import Image  # Most commands, and most hours of the daemon, need no picture.

        image = Image.fromarray(media.pixels[..., ::-1])
        image.save(contents, "JPEG" if lossy else "PNG", quality=_JPEG_QUALITY, compress_level=3)
        return contents.getvalue(), to_blob(media.landmarks)
    # Voice models ignore the level, and 16 bits would lose most of a very quiet clip.
    gain = _PEAK * _FULL_SCALE / max(float(np.abs(media.audio).max()), 1e-9)
    with wave.open(contents, "wb") as sound:
        sound.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        sound.writeframes(np.rint(media.audio * gain).astype("<i2").tobytes())
    return contents.getvalue(), None


def decode(contents: bytes, landmarks: bytes | None) -> Crop | Clip:
    if landmarks is not None:
        from PIL import Image

        pixels = np.asarray(Image.open(io.BytesIO(contents), formats=["PNG", "JPEG"]))
        return Crop(pixels[..., ::-1].copy(), landmarks_in(landmarks))
    with wave.open(io.BytesIO(contents)) as sound:
        samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2")
    return Clip((samples / _FULL_SCALE).astype(np.float32))


def landmarks_in(blob: bytes) -> Landmarks:
    return from_blob(blob).reshape(5, 2)


def to_blob(numbers: Vector) -> bytes:
    return numbers.astype("<f4").tobytes()


def from_blob(blob: bytes) -> Vector:
    return np.frombuffer(blob, "<f4")
