"""A user's own ONNX file as a face or voice model. The shape of its input says what it is fed."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kinfolk.calibration import Calibration
from kinfolk.embeddings.alignment import standard_face
from kinfolk.embeddings.filter_bank import BANDS, levelled, normalised_bands
from kinfolk.embeddings.interface import Media
from kinfolk.embeddings.runtime import Embedder, Network
from kinfolk.errors import BadInputError
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Clip, Crop, Vector

PIXEL_RANGES = {"-1..1": (-1, 1), "0..1": (0, 1), "0..255": (0, 255)}
"""The values of the metadata key `pixels`. A file without it gets the first."""
_SPEAKERNET_SHAPE = (64, 64, 3)


class _File(Network):
    def __init__(self, path: Path) -> None:
        try:
            with path.open("rb") as contents:
                self.digest = hashlib.file_digest(contents, "sha256").hexdigest()
            super().__init__(path)
        except OSError as error:
            raise BadInputError(f"{path} cannot be read: {error.strerror}.") from error
        except Exception as error:  # onnxruntime's errors have no base class of their own.
            raise BadInputError(f"{path} is not an ONNX model that can run: {error}") from error
        self.path = path
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self._shapes = [given.shape for given in self._session.get_inputs()]
        sizes = self._shapes[0][1:] if len(self._shapes) == 1 else []
        self.shape = tuple(size if isinstance(size, int) else None for size in sizes)
        """Of its one input, after the batch. None stands for any size."""

    def unfit(self, kind: str, shapes: str) -> BadInputError:
        found = f"{len(self._shapes)} inputs"
        if len(self._shapes) == 1:
            found = " × ".join(str(size or "any") for size in self._shapes[0])
        return BadInputError(
            f"{self.path} takes {found}. A {kind} model takes one input: {shapes}."
        )


class OwnModel(Embedder[Media]):
    def __init__(
        self,
        file: _File,
        feed: Callable[[Media], NDArray[np.floating]],
        calibration: Calibration,
        trials: list[Media],
    ) -> None:
        super().__init__(file, calibration)
        self._feed: Callable[[Media], NDArray[np.floating]] = feed
        self.key = f"onnx-{file.digest[:16]}"
        if calibration.fitted_for not in (None, self.key):
            raise BadInputError(
                f"The thresholds of {file.path} were fitted for another file, or before it "
                "changed.",
                "Fit them again with `kinfolk lab calibrate`.",
            )
        try:
            outputs = [file(np.asarray(feed(trial), np.float32))[0] for trial in trials]
        except Exception as error:
            raise BadInputError(f"{file.path} failed on a trial input: {error}") from error
        if not all(o.ndim == 2 and o.shape[1] == outputs[0].shape[1] > 1 for o in outputs):
            raise BadInputError(f"{file.path}'s first output is not batch × embedding.")
        if not all(np.isfinite(output).all() and output.any() for output in outputs):
            raise BadInputError(f"{file.path} gave zeros, or no numbers, for a trial input.")

    def embed(self, media: Media) -> Vector:
        return self._run(self._feed(media))


def own_face_model(path: Path, calibration: Calibration) -> OwnModel[Crop]:
    file = _File(path)
    match file.shape:
        case (3, int(side), other) if side == other:
            axes = (2, 0, 1)
        case (int(side), other, 3) if side == other:
            axes = (0, 1, 2)
        case _:
            raise file.unfit("face", "batch × 3 × side × side, or batch × side × side × 3")
    pixels = file.metadata.get("pixels", "-1..1")
    if pixels not in PIXEL_RANGES:
        raise BadInputError(f"{path} has pixels={pixels!r}. Use one of: {', '.join(PIXEL_RANGES)}.")
    low, high = PIXEL_RANGES[pixels]

    def feed(crop: Crop) -> NDArray[np.floating]:
        rgb = standard_face(crop, side)[:, :, ::-1]
        return (low + rgb * ((high - low) / 255)).transpose(axes)[None]

    rng = np.random.default_rng(0)
    landmarks = np.array([(20, 25), (44, 25), (32, 36), (23, 48), (41, 48)], np.float32)
    trial = Crop(rng.integers(256, size=(64, 64, 3), dtype=np.uint8), landmarks)
    return OwnModel(file, feed, calibration, [trial])


def own_voice_model(path: Path, calibration: Calibration) -> OwnModel[Clip]:
    file = _File(path)
    front_end: Callable[[Audio], NDArray[np.float32]]
    if file.shape == _SPEAKERNET_SHAPE:
        from kinfolk.embeddings.speakernet_features import windows as front_end
    elif file.shape == (None, BANDS):
        front_end = _bands
    elif file.shape == (None,):
        front_end = np.atleast_2d
    else:
        raise file.unfit(
            "voice", "batch × any samples, batch × any frames × 80, or batch × 64 × 64 × 3"
        )

    def feed(clip: Clip) -> NDArray[np.float32]:
        return front_end(levelled(clip.audio, SAMPLE_RATE_HZ // 2))

    noise = np.random.default_rng(0).standard_normal(2 * SAMPLE_RATE_HZ, np.float32)
    return OwnModel(file, feed, calibration, [Clip(noise), Clip(noise[: SAMPLE_RATE_HZ // 2])])


def _bands(audio: Audio) -> NDArray[np.float32]:
    return normalised_bands(audio).T[None]
