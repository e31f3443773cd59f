"""Real clips of people talking, as they are or changed, and what a room's sensors make of them."""

import heapq
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

import cv2
import numpy as np

from kinfolk.embeddings.interface import Networks
from kinfolk.errors import BadInputError
from kinfolk.lab import degrade
from kinfolk.lab.corpus.reading import middle_face
from kinfolk.lab.corpus.takes import Take
from kinfolk.lab.media import open_path, segments_in
from kinfolk.sensing.audio.utterances import speech_of
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.face_quality import examine, take_look
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sources.files.media import Photo, read_sound
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Picture
from kinfolk.words import Modality

LOUDER_DB = 6.0
"""How far another voice is above that of the face which chats under it."""

_MAX_CLIP_S = 12.0
_LANDMARKS_EVERY = 8
_SOUND_SAMPLES = SAMPLE_RATE_HZ // 25
_FACE_TRIED_AT_S = (0.5, 1.0, 1.5, 2.0)
_DIM_SCALE = 0.5
"""A face in dim light is also further off."""
_sound = lru_cache(1000)(read_sound)


class Change(StrEnum):
    """What differs from the enrollment."""

    NONE = "as recorded"
    POOR_MICROPHONE = "poor microphone"
    ACROSS_A_ROOM = "across a room"
    DARK_GLASSES = "dark glasses in dim light"

    @property
    def pupil(self) -> Modality:
        return Modality.FACE if self is Change.DARK_GLASSES else Modality.VOICE


@dataclass(frozen=True)
class Footage:
    """Reads clips with one change. The same clip and seed always give the same."""

    networks: Networks
    acoustics: degrade.Acoustics | None
    change: Change

    def events(self, clip: Path, start_s: float, over: Audio | None) -> Iterator[Frame | Sound]:
        """`over` is speech that drowns the clip's own."""
        audio = self._heard(clip, 0, over)
        sounds = (
            Sound(i / SAMPLE_RATE_HZ, audio[i : i + _SOUND_SAMPLES])
            for i in range(0, len(audio), _SOUND_SAMPLES)
        )
        frames = _frames(clip, _MAX_CLIP_S)
        if self.change is Change.DARK_GLASSES:
            frames = self._behind_glasses(frames, _rng(clip, 0))
        both: Iterator[Frame | Sound] = heapq.merge(frames, sounds, key=lambda event: event.at_s)
        return (replace(event, at_s=start_s + event.at_s) for event in both)

    def endless_talk(self, clips: Sequence[Path]) -> Audio:
        """Return their speech with no pauses."""
        heard = (segments_in(Sound(0, _sound(clip)), self.networks.vad) for clip in clips)
        parts = [speech_of(segment).audio for segments in heard for segment in segments]
        return np.concatenate([np.zeros(1, np.float32), *parts])

    def trials(self, clip: Path, count: int) -> list[Take]:
        """Return the changed modality so many times over, less those in which none was found."""
        if self.change.pupil is Modality.FACE:
            times_s = _FACE_TRIED_AT_S[:count]
            frames = _frames(clip, max(times_s))
            near = (min(frames, key=lambda f: abs(f.at_s - at_s)) for at_s in times_s if frames)
            found = [self._face(_smaller(frame), _rng(clip, i)) for i, frame in enumerate(near)]
        else:
            seeds = range(1 if self.change is Change.NONE else count)
            found = [self._voice(self._heard(clip, seed, None)) for seed in seeds]
        return [take for take in found if take]

    def _voice(self, audio: Audio) -> Take | None:
        if not (segments := segments_in(Sound(0, audio), self.networks.vad)):
            return None
        speech = speech_of(max(segments, key=lambda segment: segment.speech_s))
        return Take(self.networks.voice_embedder.embed(speech)[None], speech.speech_s)

    def _face(self, picture: Picture, rng: np.random.Generator) -> Take | None:
        if not (face := middle_face(picture, self.networks)):
            return None
        picture = degrade.dim(degrade.cover_eyes(picture, face.landmarks), rng)
        if not (found := examine(picture, self.networks, face.box)):
            return None
        return Take(take_look(picture, self.networks, found, 0).embedding[None])

    def _heard(self, clip: Path, seed: int, over: Audio | None) -> Audio:
        audio, rng = _sound(clip)[: int(_MAX_CLIP_S * SAMPLE_RATE_HZ)], _rng(clip, seed)
        if over is not None:
            over = np.resize(np.roll(over, rng.integers(len(over))), len(audio))
            gain = self.endless_talk([clip]).std() / (over.std() + 1e-9) * 10 ** (LOUDER_DB / 20)
            audio = np.asarray((audio + gain * over) / 3, np.float32)
        if self.change in (Change.NONE, Change.DARK_GLASSES):
            return audio
        if self.acoustics is None:
            raise BadInputError(f"For {self.change}, put rooms and noise beside the corpus.")
        if self.change is Change.POOR_MICROPHONE:
            return degrade.poor_microphone(audio, rng)
        return replace(self.acoustics, responses=self.acoustics.responses[:1]).far_field(audio, rng)

    def _behind_glasses(self, frames: Sequence[Frame], rng: np.random.Generator) -> list[Frame]:
        pictures, times_s = list(map(_smaller, frames)), [frame.at_s for frame in frames]
        found = {
            times_s[i]: face.landmarks.ravel()
            for i in range(0, len(frames), _LANDMARKS_EVERY)
            if (face := middle_face(pictures[i], self.networks))
        }
        if not found:
            return []
        points = [np.interp(times_s, list(found), x) for x in np.transpose(list(found.values()))]
        covered = map(degrade.cover_eyes, pictures, np.array(points, "f").T.reshape(-1, 5, 2))
        return list(map(Frame, times_s, (ArrayPixels(degrade.dim(p, rng)) for p in covered)))


def _smaller(frame: Frame) -> Picture:
    small = cv2.resize(frame.pixels.bgr(), None, None, _DIM_SCALE, _DIM_SCALE, cv2.INTER_AREA)
    return np.asarray(small, np.uint8)


def _frames(clip: Path, until_s: float) -> list[Frame]:
    with open_path(clip) as media:
        if isinstance(media, Photo):
            raise BadInputError(f"{clip} is a photo. This takes videos of people talking.")
        early = takewhile(lambda event: event.at_s <= until_s, media.events())
        return [event for event in early if isinstance(event, Frame)]


def _rng(clip: Path, seed: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(bytes(Path(*clip.parts[-2:]))), seed])
