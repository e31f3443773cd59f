"""Networks that look up their outputs on disk by a hash of the code, the model and the input."""

import hashlib
import tempfile
import weakref
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from kinfolk import embeddings
from kinfolk.embeddings.interface import (
    FaceDetector,
    Media,
    Model,
    Networks,
    PersonDetector,
    TalkingDetector,
    Vad,
    VadStream,
)
from kinfolk.lab.array_cache import ArrayCache, Arrays
from kinfolk.values import Audio, Box, Detection, Figure, Picture, Vector

_LIBRARIES = ("numpy", "onnxruntime", "opencv-python-headless")
_BACKLOG_BYTES = 1_000_000


def cached(networks: Networks, cache: ArrayCache) -> Networks:
    """The code names each download's checksum, so it identifies the models that have no key."""
    sources = sorted(Path(embeddings.__file__).parent.rglob("*.py"))
    code = b"".join(map(Path.read_bytes, sources)) + " ".join(map(version, _LIBRARIES)).encode()
    salt = _digest(code)
    return Networks(
        _CachedDetector(networks.face_detector, cache, salt + b"face detector"),
        _CachedVad(networks.vad, cache, salt + b"vad"),
        _CachedEmbedder(networks.face_embedder, cache, salt),
        _CachedEmbedder(networks.voice_embedder, cache, salt),
        networks.person_detector
        and _CachedPersonDetector(networks.person_detector, cache, salt + b"person detector"),
        networks.talking_detector
        and _CachedTalkingDetector(networks.talking_detector, cache, salt + b"talking detector"),
    )


class _CachedDetector:
    def __init__(self, detector: FaceDetector, cache: ArrayCache, salt: bytes) -> None:
        self._detector, self._cache, self._salt = detector, cache, salt

    def detect(self, picture: Picture) -> list[Detection]:
        def make() -> Arrays:
            faces = self._detector.detect(picture)
            numbers = [(face.score, face.angle, *astuple(face.box)) for face in faces]
            return np.array(numbers), np.array([face.landmarks for face in faces])

        numbers, landmarks = self._cache.get(_digest(self._salt, picture), make)
        return [
            Detection(Box(*box), marks, score, angle)
            for (score, angle, *box), marks in zip(numbers.tolist(), landmarks, strict=True)
        ]


class _CachedPersonDetector:
    """While the model's file is lacking, the cache is neither read nor written."""

    def __init__(self, detector: PersonDetector, cache: ArrayCache, salt: bytes) -> None:
        self._detector, self._cache, self._salt = detector, cache, salt
        self._is_loaded = False

    def detect(self, picture: Picture) -> list[Figure] | None:
        def make() -> Arrays:
            figures = self._detector.detect(picture) or ()
            return [np.array([(figure.score, *astuple(figure.box)) for figure in figures])]

        self._is_loaded = self._is_loaded or self._detector.detect(picture) is not None
        if not self._is_loaded:
            return None
        [numbers] = self._cache.get(_digest(self._salt, picture), make)
        return [Figure(Box(*box), score) for score, *box in numbers.tolist()]


class _CachedTalkingDetector:
    """While the model's file is lacking, the cache is neither read nor written."""

    def __init__(self, detector: TalkingDetector, cache: ArrayCache, salt: bytes) -> None:
        self._detector, self._cache, self._salt = detector, cache, salt
        self._is_loaded = False

    def logits(self, mouths: NDArray[np.uint8], audio: Audio) -> NDArray[np.float32] | None:
        self._is_loaded = self._is_loaded or self._detector.logits(mouths[:1], audio) is not None
        if not self._is_loaded:
            return None
        key = _digest(self._salt, mouths, audio)
        return self._cache.get(key, lambda: [np.asarray(self._detector.logits(mouths, audio))])[0]


class _CachedEmbedder(Generic[Media]):
    def __init__(self, model: Model[Media], cache: ArrayCache, salt: bytes) -> None:
        self.key, self.calibration = model.key, model.calibration
        self._model: Model[Media] = model
        self._cache, self._salt = cache, salt + model.key.encode()

    def embed(self, media: Media) -> Vector:
        key = _digest(self._salt, *vars(media).values())
        return self._cache.get(key, lambda: [self._model.embed(media)])[0]

    def simulate(self, media: Media) -> list[Media]:
        return self._model.simulate(media)


class _CachedVad:
    def __init__(self, vad: Vad, cache: ArrayCache, salt: bytes) -> None:
        self._vad, self._cache, self._salt = vad, cache, salt

    def stream(self) -> VadStream:
        return _CachedStream(self._vad.stream(), self._cache, self._salt)


class _CachedStream:
    """The network is recurrent, so each key covers all the sound so far.

    The sound that it was spared waits in a file, because after a miss it has to catch up.
    """

    def __init__(self, stream: VadStream, cache: ArrayCache, salt: bytes) -> None:
        self._stream, self._cache, self._key = stream, cache, salt
        self._backlog = tempfile.SpooledTemporaryFile(_BACKLOG_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._backlog.close)

    def probabilities(self, audio: Audio) -> NDArray[np.float32]:
        self._key = _digest(self._key, audio)
        np.save(self._backlog, audio)
        return self._cache.get(self._key, self._catch_up)[0]

    def _catch_up(self) -> Arrays:
        end = self._backlog.tell()
        self._backlog.seek(0)
        while self._backlog.tell() < end:
            latest = self._stream.probabilities(np.load(self._backlog))
        self._backlog.seek(0)
        return [latest]


def _digest(start: bytes, *arrays: NDArray[Any]) -> bytes:
    digest = hashlib.sha256(start)
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.digest()
