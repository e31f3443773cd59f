"""Who spoke, by the voice and the faces in view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from kinfolk.arbiter.fusion import TALKING_DOUBT, fuse
from kinfolk.arbiter.galleries import Galleries
from kinfolk.values import Track, Verdict
from kinfolk.words import Modality

MAX_FACES_CHECKED = 4
"""The talking check is costly. In a larger crowd it is asked only of the largest faces."""


@dataclass(frozen=True)
class Speaker:
    verdict: Verdict
    """Fused with the face that spoke, if one did."""
    voice: Verdict
    track_id: int | None = None


def name_speaker(
    voice: Verdict,
    faces: Mapping[Track, Verdict],
    is_talking: Callable[[Track], bool],
    galleries: Galleries,
) -> Speaker:
    """A face can change the name only if it was seen to talk."""
    # Nothing tells the voice of a member enrolled by face alone from a relative's, but their lips.
    voiceless = [t for t, f in faces.items() if f.person_id and f.person_id not in voice.log_odds]
    if voice.person_id and any(map(is_talking, voiceless[:MAX_FACES_CHECKED])):
        return Speaker(Verdict(), voice)
    own = face_of(voice, faces)
    if own is not None:
        return Speaker(fuse(voice, faces[own], TALKING_DOUBT), voice, own.id)
    if voice.sure or not galleries.leans(Modality.VOICE, voice):
        return Speaker(voice, voice)
    fused = {track: fuse(voice, face, TALKING_DOUBT) for track, face in faces.items()}
    matters = [track for track in fused if fused[track].person_id != voice.person_id]
    talking = [track for track in matters[:MAX_FACES_CHECKED] if is_talking(track)]
    if len(talking) != 1:
        return Speaker(voice, voice)
    return Speaker(fused[talking[0]], voice, talking[0].id)


def face_of(voice: Verdict, faces: Mapping[Track, Verdict]) -> Track | None:
    """The face that has the same name as the voice."""
    named = (track for track, face in faces.items() if face.person_id == voice.person_id)
    return next(named, None) if voice.person_id else None
