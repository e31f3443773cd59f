"""The values that pass between sensing, the arbiter, enrollment and the store."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kinfolk.words import Flaw, Modality, Origin

SAMPLE_RATE_HZ = 16_000
IN_SYNCHRONY = 2.8
"""The log-likelihood ratio that about 1% of false pairs of a face and a voice pass."""
_SYNCHRONY_LEAD = 2.0

Vector: TypeAlias = NDArray[np.float32]
"""One unit-length embedding, or several as rows."""
Picture: TypeAlias = NDArray[np.uint8]
"""Upright BGR pixels, height × width × 3."""
Audio: TypeAlias = NDArray[np.float32]
"""Mono sound at SAMPLE_RATE_HZ, between -1 and 1."""
Landmarks: TypeAlias = NDArray[np.float32]
"""5 × (x, y) in pixels: two eyes, the nose, two corners of the mouth; the picture's left first."""


@dataclass(frozen=True)
class Box:
    """A rectangle in pixels."""

    x: float
    y: float
    width: float
    height: float

    @property
    def area(self) -> float:
        return self.width * self.height

    def rounded(self) -> tuple[int, int, int, int]:
        return round(self.x), round(self.y), round(self.width), round(self.height)


@dataclass(frozen=True, eq=False)
class Detection:
    box: Box
    landmarks: Landmarks
    score: float
    angle: float = 0.0
    """The face's roll in degrees clockwise: the turn that was undone before it was detected."""


@dataclass(frozen=True)
class Figure:
    """What the person detector takes for somebody's body."""

    box: Box
    score: float


@dataclass(frozen=True, eq=False)
class Crop:
    """A padded face, about upright but not aligned, with its landmarks in the crop's own pixels."""

    pixels: Picture
    landmarks: Landmarks


@dataclass(frozen=True, eq=False)
class Clip:
    """Detected speech, with the pauses taken out."""

    audio: Audio

    @property
    def speech_s(self) -> float:
        return len(self.audio) / SAMPLE_RATE_HZ


@dataclass(frozen=True, eq=False)
class Look:
    """One embedded view of a face. With no flaws it is good enough to keep."""

    at_s: float
    box: Box
    crop: Crop
    embedding: Vector
    flaws: frozenset[Flaw] = frozenset()
    frontal: bool = True
    """The head is neither turned away nor bowed, so being unlike a member means something."""
    profile: bool = False
    """The head is turned far to one side."""


@dataclass(frozen=True)
class Body:
    """One person followed through time, whichever way they face."""

    id: int
    """It changes whenever it is no longer clear that this is the same person."""
    box: Box
    face_id: int | None = None
    """The track of the face that it shows just now."""
    is_tangled: bool = False
    """It is passing another, so for now the box may be the other's."""
    has_walked: bool = False


@dataclass(frozen=True, eq=False)
class Track:
    """One face followed through time, as it stands now."""

    id: int
    first_s: float
    last_s: float
    box: Box
    looks: tuple[Look, ...]
    """The latest few, oldest first; never empty, and all of one face."""
    alive: bool = True
    """False while the face may be a still picture."""

    def overlaps(self, other: "Track") -> bool:
        """Whether the two were in view at the same time, and so are two faces."""
        return self is other or max(self.first_s, other.first_s) <= min(self.last_s, other.last_s)


@dataclass(frozen=True, eq=False)
class Utterance:
    """One stretch of speech. With no flaws it is good enough to keep."""

    start_s: float
    end_s: float
    clip: Clip
    embedding: Vector
    flaws: frozenset[Flaw] = frozenset()


@dataclass(frozen=True, eq=False)
class Agreement:
    """How closely a mouth moved with some speech."""

    correlations: NDArray[np.float64]
    """At each lag that a camera may have. By chance their variance is 1 / steps."""
    steps: int


class Lips:
    """Active speaker detection for one utterance. Costly, so asked only when the answer matters.

    Each answer is a log-likelihood ratio. This class has seen nothing, and so gives 0.
    """

    def talking(self, track: Track) -> float:
        """That the mouth talks at all. Somebody who chats under a louder television passes."""
        return 0.0

    def synchrony(self, track: Track) -> float:
        """That it says this very sound, and not some other."""
        return 0.0

    def agreement(self, track: Track) -> Agreement | None:
        """What `synchrony` is worked out from, for judging many utterances at one lag."""
        return None

    def parts(self, length_s: float) -> list[tuple[Clip, "Lips"]]:
        """Cut the speech into even parts of about this length, each with its own answers."""
        return []

    def note_true(self, track: Track) -> None:
        """Take a face that surely spoke as evidence of the audio/video offset."""


@dataclass(frozen=True, eq=False)
class Encounter:
    """What one room saw while it heard one utterance."""

    room: str
    tracks: tuple[Track, ...]
    utterance: Utterance
    lips: Lips = field(default_factory=Lips)
    command: bool = False
    """It was said to the room's voice satellite."""

    def is_talking(self, track: Track) -> bool:
        """Only one face can pass, and none if another fits the speech nearly as well."""
        own = self.lips.synchrony(track)
        rivals = (self.lips.synchrony(other) for other in self.tracks if other.id != track.id)
        return own > IN_SYNCHRONY and all(rival < own - _SYNCHRONY_LEAD for rival in rivals)


@dataclass(frozen=True, eq=False)
class Capture:
    """A face or a clip on its way to becoming a sample."""

    media: Crop | Clip
    embedding: Vector
    source: str
    """The file or the sensor that it came from. Never holds a password."""

    @property
    def modality(self) -> Modality:
        return Modality.FACE if isinstance(self.media, Crop) else Modality.VOICE

    @property
    def speech_s(self) -> float:
        return self.media.speech_s if isinstance(self.media, Clip) else 0.0


@dataclass(frozen=True, eq=False)
class Reference:
    """A sample as the arbiter sees it."""

    sample_id: int
    person_id: str
    modality: Modality
    origin: Origin
    embeddings: Vector
    """Row 0 is the sample as it is. Further rows are the model's simulated conditions."""
    speech_s: float = 0.0
    profile: bool = False


@dataclass(frozen=True, eq=False)
class Rejection:
    """An embedding of which a user said that it is not this person."""

    person_id: str
    modality: Modality
    embedding: Vector


@dataclass(frozen=True, eq=False)
class Probe:
    """A face or a voice to be judged, without its picture or sound."""

    embedding: Vector
    speech_s: float = 0.0


@dataclass(frozen=True)
class Verdict:
    """Who a face, a voice or both belong to. The default is someone unknown."""

    person_id: str | None = None
    confidence: float = 0.0
    """The probability that it is `nearest_id`."""
    sure: bool = False
    """Sure enough to teach, which is stricter than being named."""
    nearest_id: str | None = None
    similarity: float = 0.0
    log_odds: Mapping[str, float] = field(default_factory=dict)
    """The evidence for each person, by id."""
    poor: bool = False
    """The sample is covered or degraded, so being unlike someone says little."""
    repeats_id: str | None = None
    """The member of whom an unnamed face is a second image, as in a mirror."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """A capture that a sure face or voice vouches for."""

    person_id: str
    capture: Capture
    room: str
    teacher_confidence: float
    pupil_confidence: float
    taught_by: Modality
    """The other modality, or the capture's own."""
