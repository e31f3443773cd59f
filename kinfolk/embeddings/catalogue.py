"""The face and voice models that the settings can name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from kinfolk.calibration import Calibration
from kinfolk.embeddings.campplus import CamPlusPlus
from kinfolk.embeddings.interface import Media, Model, Networks
from kinfolk.embeddings.originals import CAMPPLUS, SFACE, SILERO, YUNET, Original
from kinfolk.embeddings.runtime import Network
from kinfolk.embeddings.sface import SFace
from kinfolk.embeddings.shelf import Shelf
from kinfolk.embeddings.silero import Silero
from kinfolk.embeddings.yunet import YuNet
from kinfolk.errors import BadInputError
from kinfolk.settings import Models
from kinfolk.values import Clip, Crop

CALIBRATIONS = Path(__file__).with_name("calibrations")
"""Holds NAME.json for each model."""


@dataclass(frozen=True)
class Entry(Generic[Media]):
    original: Original
    model: Callable[[Network, Calibration], Model[Media]]


FACE_MODELS: dict[str, Entry[Crop]] = {"sface": Entry(SFACE, SFace)}
VOICE_MODELS: dict[str, Entry[Clip]] = {"campplus": Entry(CAMPPLUS, CamPlusPlus)}


def load_networks(models: Models, cache: Path) -> Networks:
    """Load from `models.folder`. With none, what the cache lacks is downloaded from its makers."""
    face, voice = _choose(FACE_MODELS, models.face), _choose(VOICE_MODELS, models.voice)
    yunet, silero, face_network, voice_network = Shelf(models.folder, cache).load(
        [YUNET, SILERO, face.original, voice.original]
    )
    return Networks(
        YuNet(yunet),
        Silero(silero),
        face.model(face_network, Calibration.read(CALIBRATIONS / f"{models.face}.json")),
        voice.model(voice_network, Calibration.read(CALIBRATIONS / f"{models.voice}.json")),
    )


def _choose(entries: Mapping[str, Entry[Media]], name: str) -> Entry[Media]:
    if name not in entries:
        raise BadInputError(
            f"There is no model called {name!r}. Choose from: {', '.join(entries)}."
        )
    return entries[name]
