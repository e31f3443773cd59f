"""What a face or voice model must offer, so that others can be added."""

from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from kinfolk.calibration import Calibration
from kinfolk.values import Audio, Clip, Crop, Detection, Figure, Picture, Vector
from kinfolk.words import Modality

Media = TypeVar("Media", Crop, Clip)

SPEECH_WINDOW_SAMPLES = 512


class Model(Protocol[Media]):
    """A network that turns a face or a clip into a unit vector. Safe to share between threads."""

    @property
    def key(self) -> str:
        """Names the embedding cache, so it changes whenever the embeddings would."""

    @property
    def calibration(self) -> Calibration: ...

    def embed(self, media: Media) -> Vector: ...

    def simulate(self, media: Media) -> list[Media]:
        """Return seeded copies of an enrolled sample in other conditions. May be empty."""


class FaceDetector(Protocol):
    def detect(self, picture: Picture) -> list[Detection]:
        """Find the faces in a colour or grey picture, at its own size. The best comes first."""


class PersonDetector(Protocol):
    def detect(self, picture: Picture) -> list[Figure] | None:
        """Find the people in a colour picture, best first. None while its file is lacking."""


class TalkingDetector(Protocol):
    def logits(self, mouths: NDArray[np.uint8], audio: Audio) -> NDArray[np.float32] | None:
        """Say how surely each of 25 grey mouths a second talks. None while its file is lacking."""


class Deferred(Protocol):
    """A network that is loaded at its first use."""

    def load(self) -> None: ...


class Obtainable(Protocol):
    """A network that Kinfolk can do without."""

    def get(self) -> object:
        """Load it if its file is there, or else say once what is lacking."""

    def lack(self) -> str | None:
        """What is lost without its file and how to get it, or None if it is there."""

    def obtain(self) -> bool:
        """Try to get its file, which may take minutes. Return whether it is there."""


class VadStream(Protocol):
    def probabilities(self, audio: Audio) -> NDArray[np.float32]:
        """Continue the stream with whole windows, and give each one's probability of speech."""


class Vad(Protocol):
    def stream(self) -> VadStream: ...


@dataclass(frozen=True)
class Networks:
    face_detector: FaceDetector
    vad: Vad
    face_embedder: Model[Crop]
    voice_embedder: Model[Clip]
    person_detector: PersonDetector | None = None
    talking_detector: TalkingDetector | None = None
    optional: tuple[Obtainable, ...] = ()
    deferred: tuple[Deferred, ...] = ()

    def load(self) -> Self:
        """Load now all that must work, so that a fault shows at once and no first name waits."""
        for network in self.deferred:
            network.load()
        return self

    @property
    def calibrations(self) -> dict[Modality, Calibration]:
        return {modality: self.of(modality).calibration for modality in Modality}

    def of(self, modality: Modality) -> Model[Crop] | Model[Clip]:
        return self.face_embedder if modality is Modality.FACE else self.voice_embedder

    def embed(self, media: Crop | Clip) -> Vector:
        if isinstance(media, Crop):
            return self.face_embedder.embed(media)
        return self.voice_embedder.embed(media)

    def embed_simulated(self, media: Crop | Clip) -> list[Vector]:
        if isinstance(media, Crop):
            return [self.face_embedder.embed(copy) for copy in self.face_embedder.simulate(media)]
        return [self.voice_embedder.embed(copy) for copy in self.voice_embedder.simulate(media)]
