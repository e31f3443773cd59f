"""What sensors and files deliver, stamped in seconds on one clock."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kinfolk.values import Audio, Picture
from kinfolk.words import Modality


class Pixels(Protocol):
    """An upright picture that is converted only if someone looks at it."""

    def grey(self) -> NDArray[np.uint8]:
        """Brightness at full size. Cheap: a video frame's own luma plane where it has one."""

    def bgr(self) -> Picture:
        """Colour at full size."""


@dataclass(frozen=True, eq=False)
class Frame:
    at_s: float
    pixels: Pixels


@dataclass(frozen=True, eq=False)
class Sound:
    at_s: float
    """When its first sample was heard."""
    audio: Audio


@dataclass(frozen=True)
class Tick:
    """Time passed with nothing from the sensors."""

    at_s: float


class SensorState(StrEnum):
    STARTING = "starting"
    WORKING = "working"
    BEHIND = "behind"
    """It delivers more than the machine can keep up with, so some is dropped."""
    UNAVAILABLE = "unavailable"
    FAILING = "failing"
    """It delivers, but recognition raises errors."""
    LENT = "lent"
    """Another program has the device."""
    ENDED = "ended"
    """A file has played to its end."""
    PAUSED = "paused"

    @property
    def delivers(self) -> bool:
        """Whether people are noticed through it."""
        return self in (SensorState.WORKING, SensorState.BEHIND)

    @property
    def fails(self) -> bool:
        """Whether somebody has to do something about it."""
        return self in (SensorState.UNAVAILABLE, SensorState.FAILING, SensorState.BEHIND)


@dataclass(frozen=True)
class SensorChange:
    """A sensor came or went. Whatever follows is not continuous with what came before."""

    at_s: float
    modality: Modality
    state: SensorState
    detail: str = ""


SensorEvent: TypeAlias = Frame | Sound | Tick | SensorChange
