"""A corpus file's face and speech, as they are or in a constructed condition."""

import math
import zlib
from enum import StrEnum
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

import numpy as np

from kinfolk.embeddings.interface import Networks
from kinfolk.lab import degrade
from kinfolk.lab.media import open_path, segments_in
from kinfolk.lab.rooms import across_a_room
from kinfolk.sensing.audio.utterances import speech_of
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.detection import close_up_scope, find_in
from kinfolk.sensing.vision.face_quality import examine, take_look
from kinfolk.sensing.vision.geometry import centre, whole
from kinfolk.sources.files.media import Photo
from kinfolk.values import Audio, Clip, Detection, Look, Picture
from kinfolk.words import Modality

LOOKS_A_VIDEO = 2
MAX_SOUND_S = 20
_LOOK_EVERY_S = 1.0
_SEARCH_PX = 256


class Condition(StrEnum):
    CLEAN = "clean"
    DIM = "dim"
    EYES_COVERED = "eyes covered"
    MASKED = "masked"
    FAR_FIELD = "far field"
    NARROW_BAND = "narrow band"
    POOR_MICROPHONE = "poor microphone"


CHANGED = {
    Modality.FACE: (Condition.DIM, Condition.EYES_COVERED, Condition.MASKED),
    Modality.VOICE: (Condition.FAR_FIELD, Condition.NARROW_BAND),
}


def read_looks(
    path: Path, networks: Networks, condition: Condition = Condition.CLEAN
) -> list[Look]:
    """Return the main face of a photo, or a few looks at a video's. A missed face gives none."""
    looks = []
    for picture, face in _main_faces(path, path.stat().st_mtime_ns, networks):
        match condition:
            case Condition.DIM:
                picture = degrade.dim(picture, _rng(path))
            case Condition.EYES_COVERED:
                picture = degrade.cover_eyes(picture, face.landmarks)
            case Condition.MASKED:
                picture = degrade.mask(picture, face.landmarks)
        if found := examine(picture, networks, face.box):
            looks.append(take_look(picture, networks, found, 0.0))
    return looks


def read_speech(
    path: Path,
    networks: Networks,
    condition: Condition = Condition.CLEAN,
    acoustics: degrade.Acoustics | None = None,
) -> Clip:
    """Return the speech at the start of a file, without its pauses. It may be empty."""
    audio = _sound(path, path.stat().st_mtime_ns)
    if audio.any() and condition is Condition.FAR_FIELD:
        audio = (acoustics.far_field if acoustics else across_a_room)(audio, _rng(path))
    elif audio.any() and condition is Condition.NARROW_BAND:
        audio = degrade.narrow_band(audio)
    elif audio.any() and condition is Condition.POOR_MICROPHONE:
        audio = degrade.poor_microphone(audio, _rng(path))
    segments = segments_in(Sound(0.0, audio), networks.vad)
    return Clip(np.concatenate([audio[:0], *(speech_of(s).audio for s in segments)]))


def _rng(path: Path) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(bytes(Path(*path.parts[-2:]))))


@lru_cache(1)  # A file is read in one condition after another, unless it is modified.
def _main_faces(
    path: Path, modified_ns: int, networks: Networks
) -> list[tuple[Picture, Detection]]:
    return [(p, face) for p in _pictures(path) if (face := middle_face(p, networks))]


def _pictures(path: Path) -> list[Picture]:
    with open_path(path) as media:
        if isinstance(media, Photo):
            return [media.picture]
        pictures: list[Picture] = []
        for event in media.events() if media.has_picture else ():
            if isinstance(event, Frame) and event.at_s >= (len(pictures) + 0.9) * _LOOK_EVERY_S:
                pictures.append(event.pixels.bgr())
                if len(pictures) == LOOKS_A_VIDEO:
                    break
        return pictures


@lru_cache(1)
def _sound(path: Path, modified_ns: int) -> Audio:
    with open_path(path) as media:
        events = () if isinstance(media, Photo) else media.events()
        early = takewhile(lambda event: event.at_s < MAX_SOUND_S, events)
        parts = [event.audio for event in early if isinstance(event, Sound)]
    return np.concatenate([np.zeros(0, np.float32), *parts])


def middle_face(picture: Picture, networks: Networks) -> Detection | None:
    """The face nearest the middle, which is the one that a corpus labels."""
    area = whole(picture)
    faces = find_in(
        picture, networks.face_detector, area, _SEARCH_PX / max(area.width, area.height)
    )
    faces = faces or find_in(picture, networks.face_detector, *close_up_scope(picture))
    return min(faces, key=lambda face: math.dist(centre(face.box), centre(area)), default=None)
