"""The values of a status report. A figure is None until there has been something to measure."""

from dataclasses import dataclass
from enum import StrEnum

from kinfolk.sensing.events import SensorState


class Condition(StrEnum):
    WORKING = "working"
    STARTING = "starting"
    PAUSED = "paused"
    IDLE = "idle"
    """Nothing is wrong, but no sensor is in use."""
    FAILING = "failing"
    STOPPED = "stopped"
    """No daemon runs."""


@dataclass(frozen=True)
class Sensor:
    room: str
    sensor: str
    source: str
    state: SensorState
    detail: str = ""


@dataclass(frozen=True)
class CameraFigures:
    width_px: int | None = None
    height_px: int | None = None
    frames_per_s: float | None = None
    """Just now."""
    resting: bool = False
    """The camera is asked for fewer frames: no face is in view, or all keep their places."""
    full_frames_per_s: float | None = None
    """The most that it gives when it is asked for all."""
    dark: bool = False


@dataclass(frozen=True)
class PeopleFigures:
    """Of the latest times that somebody in view was counted. Each share is of `views`."""

    views: int = 0
    visits: int = 0
    named: float | None = None
    with_face: float | None = None
    in_the_dark: float | None = None
    body_px: int | None = None
    """The median of the shorter side of the bodies that showed no face."""


@dataclass(frozen=True)
class FaceFigures:
    """Of those views in which a face showed."""

    views: int = 0
    width_px: int | None = None
    """The median."""
    small: float | None = None
    dark: float | None = None
    turned: float | None = None


@dataclass(frozen=True)
class SpeechFigures:
    """Of the latest utterances, or voice commands. Each share is of `heard`."""

    heard: int = 0
    named: float | None = None
    clipped: float | None = None
    noisy: float | None = None
    short: float | None = None
    """This share and the next count only those that were not named."""
    television: float | None = None


@dataclass(frozen=True)
class Uncounted:
    """A face in view that gives no name and is no stranger."""

    reason: str
    width_px: int | None = None
    """None for somebody who shows no face."""


@dataclass(frozen=True)
class RoomFigures:
    camera: CameraFigures = CameraFigures()
    people: PeopleFigures = PeopleFigures()
    faces: FaceFigures = FaceFigures()
    speech: SpeechFigures = SpeechFigures()
    commands: SpeechFigures = SpeechFigures()
    silent_s: float = 0.0
    """For how long the microphone has given pure silence."""
    has_sounded: bool = False
    """It has given anything else since it was opened."""
    uncounted: tuple[Uncounted, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RoomStatus(RoomFigures):
    room: str
    health: Condition
    sensors: tuple[Sensor, ...] = ()
    satellite: bool = False


@dataclass(frozen=True)
class PeerStatus:
    """The broker or the recogniser."""

    health: Condition
    detail: str


@dataclass(frozen=True)
class Advice:
    topic: str
    """A word for programs, which stays the same while the figures in the text change."""
    room: str | None
    text: str
    """For the page too, so it names no command."""
    cure: str = ""
    """For the terminal."""
    failing: bool = False


@dataclass(frozen=True)
class Status:
    running: bool
    paused: bool
    failing: bool
    rooms: tuple[RoomStatus, ...]
    broker: PeerStatus | None
    """None if none is set up, and so for the recogniser."""
    recogniser: PeerStatus | None
    advice: tuple[Advice, ...]
