"""The household's fixed vocabulary. Light enough for any command to import."""

from enum import StrEnum

NO_CERTIFICATE = (
    "The page has no certificate, so it is not encrypted. Whoever can listen on this network can "
    "see what it shows, and take a paired device's place."
)


class Modality(StrEnum):
    FACE = "face"
    VOICE = "voice"

    @property
    def other(self) -> "Modality":
        return Modality.VOICE if self is Modality.FACE else Modality.FACE

    @property
    def sensor(self) -> str:
        return "camera" if self is Modality.FACE else "microphone"


class Origin(StrEnum):
    ENROLLED = "enrolled"
    LEARNED = "learned"
    CONFIRMED = "confirmed"


class Flaw(StrEnum):
    """Why a face or an utterance is not good enough to keep."""

    DARK = "too dark"
    BRIGHT = "too bright"
    FAR = "too far"
    BLURRED = "blurred"
    CUT_OFF = "cut off by the edge of the picture"
    DOUBTFUL = "not clearly a face"
    QUIET = "too quiet"
    CLIPPED = "too loud"
    SHORT = "too short"
    MIXED = "more than one speaker"
    BACKGROUND = "spoken over other speech"
