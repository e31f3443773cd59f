"""Who teaches whom, and the words for an encounter that teaches nothing."""

from enum import StrEnum

from kinfolk.values import Verdict
from kinfolk.words import Modality


class Reason(StrEnum):
    """Why nothing was taught."""

    NO_FACE = "no living face was in view"
    NEITHER_SURE = "neither face nor voice was sure"
    BOTH_SURE = "face and voice were both sure already"
    NOT_TALKING = "the face was not seen to be the one talking"
    CONTRADICTED = "face and voice pointed to different people"
    UNLIKE = "the sample was nothing like the person"
    FLAWED = "the sample was not good enough to keep"
    WAITING = "the sample is waiting for other encounters to agree"
    NOTHING_NEW = "the sample added nothing new"
    FAILED_TRIAL = "recognition would have become worse"
    FORGOTTEN = "the person is no longer enrolled"


def choose_pupil(face: Verdict, voice: Verdict) -> Modality | None:
    """Return the modality that has something to learn from the other."""
    match face.sure, voice.sure:
        case True, False:
            return Modality.VOICE
        case False, True:
            return Modality.FACE
        case _:
            return None
