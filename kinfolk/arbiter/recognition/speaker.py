"""Who spoke, by the voice and by active speaker detection among the faces in view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from kinfolk.arbiter.recognition.fusion import TALKING_DOUBT, fuse
from kinfolk.arbiter.recognition.galleries import Galleries, unnamed
from kinfolk.values import Track, Verdict
from kinfolk.words import Modality

MAX_FACES_CHECKED = 4
"""The synchrony check is costly, so of more faces than this only the largest are checked."""


@dataclass(frozen=True)
class Speaker:
    verdict: Verdict
    """Fused with the face that spoke, if one did."""
    voice: Verdict
    track_id: int | None = None
    """The face that was seen to talk, or that has the name of a voice which is sure by itself."""


def name_speaker(
    voice: Verdict,
    faces: Mapping[Track, Verdict],
    galleries: Galleries,
    is_talking: Callable[[Track], bool],
    may_be_talking: Callable[[Track], bool] = lambda track: False,
) -> Speaker:
    """Only a face that was seen to talk has a say, for the name or against it."""
    # Nothing tells the voice of a member enrolled by face alone from a relative's, but their lips.
    voiceless = [t for t, f in faces.items() if f.person_id and f.person_id not in voice.log_odds]
    if voice.person_id and any(map(is_talking, voiceless[:MAX_FACES_CHECKED])):
        return Speaker(Verdict(), voice)
    own = face_of(voice, faces)
    if voice.sure or not galleries.leans(Modality.VOICE, voice):  # No face could change this.
        return Speaker(voice, voice, own.id if own else None)
    fused = {track: fuse(voice, face, TALKING_DOUBT) for track, face in faces.items()}
    matters = [t for t in fused if t is own or fused[t].person_id != voice.person_id]
    matters = matters[:MAX_FACES_CHECKED]
    if talker := next(filter(is_talking, matters), None):
        return Speaker(fused[talker], voice, talker.id)
    if voice.person_id and any(may_be_talking(t) for t in matters if t is not own):
        return Speaker(unnamed(voice, voice.person_id), voice)
    return Speaker(voice, voice)


def face_of(voice: Verdict, faces: Mapping[Track, Verdict]) -> Track | None:
    """The face that has the same name as the voice."""
    named = (track for track, face in faces.items() if face.person_id == voice.person_id)
    return next(named, None) if voice.person_id else None
