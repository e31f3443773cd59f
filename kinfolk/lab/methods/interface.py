"""What a method must offer to be compared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import Model, Networks
from kinfolk.values import Clip, Crop
from kinfolk.words import Modality

FACE = (Modality.FACE,)
VOICE = (Modality.VOICE,)
BOTH = FACE + VOICE

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Specimen:
    """One file's face, its speech, or both. A method is only handed those that it can use."""

    media: Mapping[Modality, Any]

    @property
    def face(self) -> Crop:
        crop: Crop = self.media[Modality.FACE]
        return crop

    @property
    def voice(self) -> Clip:
        clip: Clip = self.media[Modality.VOICE]
        return clip


@dataclass(frozen=True, eq=False)
class Enrolled:
    """The specimens of two members or more, who are known by their position."""

    members: tuple[tuple[Specimen, ...], ...]

    def rows(self, features: Callable[[Specimen], Array]) -> tuple[Array, NDArray[np.int_]]:
        """Stack the row, or the rows, of every specimen, and say whose each is."""
        stacks = [np.vstack([features(s) for s in specimens]) for specimens in self.members]
        return np.vstack(stacks), np.repeat(np.arange(len(stacks)), [len(s) for s in stacks])


Scorer: TypeAlias = Callable[[Specimen], Array]
"""Gives a score for each member: the higher the likelier, and minus infinity for surely not."""
Trainer: TypeAlias = Callable[[Enrolled], Scorer]
Candidates: TypeAlias = Mapping[str, Trainer]
"""A method in each of the settings that tuning chooses from, by a description of the setting."""


@dataclass(frozen=True)
class Tuned:
    """A method's best setting, and what is known of it from the people held out for tuning."""

    setting: str
    train: Trainer
    accuracy: float
    confidence: Callable[[Array], Array]
    """From scores to probabilities, so that two methods can be fused."""


class Bench(Protocol):
    networks: Networks
    speakernet: Model[Clip] | None

    def tuned(self, method: "Method") -> Tuned: ...


@dataclass(frozen=True)
class Method:
    name: str
    family: str
    modalities: tuple[Modality, ...]
    candidates: Callable[[Bench], Candidates]
    """Raises UnavailableError, with the reason, if the method cannot run."""
    published: str = ""
    """The accuracy that its paper reports, on the paper's own corpus."""
    costly: bool = False
    """Training takes so long that it is done for the first few households only."""


def only(member: int, score: float, members: int) -> Array:
    """Return the scores of a vote, which has one winner and no runner-up."""
    return np.where(np.arange(members) == member, score, -np.inf)
