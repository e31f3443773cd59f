"""The face and voice models that the settings can name: ours, or a user's own ONNX file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from pydantic import ValidationError

from kinfolk.calibration import Calibration
from kinfolk.embeddings.cache import ModelCache
from kinfolk.embeddings.campplus import CamPlusPlus
from kinfolk.embeddings.downloads import CAMPPLUS, FASTESTDET, LRASD, SFACE, SILERO, YUNET, Download
from kinfolk.embeddings.fastestdet import FastestDet
from kinfolk.embeddings.interface import Media, Model, Networks
from kinfolk.embeddings.lrasd import LrAsd
from kinfolk.embeddings.openface import OPENFACE, OpenFace
from kinfolk.embeddings.optional import OptionalNetwork
from kinfolk.embeddings.own_models import own_face_model, own_voice_model
from kinfolk.embeddings.published import as_published
from kinfolk.embeddings.runtime import Network
from kinfolk.embeddings.sface import SFace
from kinfolk.embeddings.silero import Silero
from kinfolk.embeddings.yunet import YuNet
from kinfolk.errors import BadInputError
from kinfolk.settings import Models
from kinfolk.values import Clip, Crop
from kinfolk.words import Modality

CALIBRATIONS = Path(__file__).with_name("calibrations")
"""Holds NAME.json for each model."""
_WITHOUT_BODIES = "presence goes by faces, voices and movement alone"
_WITHOUT_MOUTHS = "fewer short sentences are named, and less is learned"
_UNFITTED = Calibration(name_similarity=0.5, same_similarity=0.3)


@dataclass(frozen=True)
class Entry(Generic[Media]):
    download: Download
    model: Callable[[Network, Calibration], Model[Media]]


FACE_MODELS: dict[str, Entry[Crop]] = {
    "sface": Entry(SFACE, SFace),
    "openface": Entry(OPENFACE, OpenFace),
}
VOICE_MODELS: dict[str, Entry[Clip]] = {"campplus": Entry(CAMPPLUS, CamPlusPlus)}


def load_networks(models: Models, cache: Path, *, calibrated: bool = True) -> Networks:
    """Load from `models.folder`. With none, what the cache lacks is downloaded from its makers.

    Our own networks wait for their first use, or for `Networks.load`.
    Only what fits a calibration may ask for models that need not be `calibrated`.
    """
    published = models.preset == "published"
    face_name = "openface" if published and "face" not in models.model_fields_set else models.face
    face_calibration = _calibration(face_name, FACE_MODELS, models.face_calibration, calibrated)
    voice_calibration = _calibration(
        models.voice, VOICE_MODELS, models.voice_calibration, calibrated
    )
    face, voice = FACE_MODELS.get(face_name), VOICE_MODELS.get(models.voice)
    if published:
        if voice:
            raise BadInputError(
                "The published preset needs a SpeakerNet.",
                "Train one with `kinfolk lab train-speaker`, and name its file in models.voice.",
            )
        face_calibration = as_published(face_calibration, Modality.FACE)
        voice_calibration = as_published(voice_calibration, Modality.VOICE)
    downloads = [YUNET, SILERO, *(entry.download for entry in (face, voice) if entry)]
    files = ModelCache(models.folder, cache)
    had_downloaded = files.has_downloaded(YUNET)
    networks = dict(zip(downloads, files.defer(downloads), strict=True))
    bodies = OptionalNetwork(FASTESTDET, models.folder, cache, _WITHOUT_BODIES)
    mouths = OptionalNetwork(LRASD, models.folder, cache, _WITHOUT_MOUTHS)
    if files.has_downloaded(YUNET) and not had_downloaded:
        # The network has just worked, and a first enrollment from videos comes before any daemon.
        bodies.obtain()
        mouths.obtain()
    return Networks(
        YuNet(networks[YUNET]),
        Silero(networks[SILERO]),
        face.model(networks[face.download], face_calibration)
        if face
        else own_face_model(Path(models.face), face_calibration),
        voice.model(networks[voice.download], voice_calibration)
        if voice
        else own_voice_model(Path(models.voice), voice_calibration),
        FastestDet(bodies),
        LrAsd(mouths),
        (bodies, mouths),
        tuple(networks.values()),
    )


def load_own_voice(path: Path, *, calibrated: bool = True) -> Model[Clip]:
    return own_voice_model(path, _calibration(str(path), {}, None, calibrated))


def calibration_beside(model: Path) -> Path:
    return model.with_suffix(".calibration.json")


def _calibration(
    model: str, entries: Mapping[str, object], chosen: Path | None, required: bool
) -> Calibration:
    if model in entries:
        path = chosen or CALIBRATIONS / f"{model}.json"
    elif Path(model).suffix.lower() != ".onnx":
        choices = " or ".join([*entries, "a .onnx file"])
        raise BadInputError(f"There is no model called {model!r}. Name {choices}.")
    elif not Path(model).is_file():
        raise BadInputError(f"The model {model} is missing. Check its path.")
    else:
        path = chosen or calibration_beside(Path(model))
    if not required:
        return _UNFITTED
    try:
        return Calibration.read(path)
    except (OSError, ValidationError) as error:
        cause = error.strerror if isinstance(error, OSError) else "not a calibration"
        raise BadInputError(
            f"{model} needs its thresholds from {path}: {cause}.",
            "Fit them with `kinfolk lab calibrate`.",
        ) from error
