"""Why a face or some speech was passed over. `kinfolk replay --debug` prints these."""

from dataclasses import dataclass
from enum import StrEnum

from kinfolk.values import Box


class SkipReason(StrEnum):
    IGNORED = "the face is in an ignored region"
    UNREADABLE = "the face is too small or too unclear to examine"
    BRIEF = "the speech is too brief or too faint to examine"
    STILL = "the face has shown no sign of life, so it may be a picture"
    REFLECTION = "the face is a second image of a member, as in a mirror"
    DOUBTFUL = "it is not clearly a face"
    IN_DOUBT = "the face is no longer enough like the member that it was taken for"
    NEW = "the face is unknown, but has not been seen well enough to be called a stranger"
    ON_SCREEN = "the face is on a screen"


@dataclass(frozen=True)
class Skip:
    at_s: float
    reason: SkipReason
    box: Box | None = None
    """None for speech."""
