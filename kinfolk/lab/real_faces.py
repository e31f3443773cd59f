"""Measuring how soon the faces in real footage count as people, at several frame rates."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from kinfolk.embeddings.interface import Networks
from kinfolk.files import MediaFile
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.audio.segmenter import Segment, Segmenter
from kinfolk.sensing.bodies.parameters import BodyParameters
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.perception import Perception
from kinfolk.settings import DEFAULT_ROOM
from kinfolk.sources.files.media import open_media
from kinfolk.sources.files.recordings import Recording
from kinfolk.values import Track

SOON_S = 1.0
_ROUNDING_S = 1e-6


@dataclass
class FollowedFace:
    track: Track
    wait_s: float = math.inf
    """From being first seen to counting."""
    lapsed: bool = False
    with_speech: bool = False
    """Speech, which may be anybody's, fills at least half of its first `SOON_S`."""

    @property
    def seen_s(self) -> float:
        return self.track.last_s - self.track.first_s

    @property
    def is_soon(self) -> bool:
        return self.wait_s <= SOON_S + _ROUNDING_S


@dataclass
class FaceCounts:
    """Of the faces that were followed for at least `SOON_S`."""

    frames_per_s: int
    faces: int = 0
    faces_soon: int = 0
    speakers: int = 0
    speakers_soon: int = 0
    with_speech: int = 0
    with_speech_soon: int = 0
    speakers_lapsed: int = 0
    longest_wait_s: float = 0
    """A speaker's, or the time for which one who never counted was followed."""

    def add(self, face: FollowedFace, is_speaker: bool) -> None:
        self.faces += 1
        self.faces_soon += face.is_soon
        if is_speaker:
            self.speakers += 1
            self.speakers_soon += face.is_soon
            self.with_speech += face.with_speech
            self.with_speech_soon += face.with_speech and face.is_soon
            self.speakers_lapsed += face.lapsed
            self.longest_wait_s = max(self.longest_wait_s, min(face.wait_s, face.seen_s))


def count_faces(
    files: Iterable[MediaFile], rates_per_s: Sequence[int], networks: Networks
) -> list[FaceCounts]:
    """Each folder holds the clips of one speaker, in which other people may show too."""
    counts = {rate: FaceCounts(rate) for rate in rates_per_s}
    for _, clips in groupby(files, lambda file: Path(file.name).parent):
        faces: dict[int, list[FollowedFace]] = defaultdict(list)
        for clip in clips:
            cameras = {rate: _Camera(rate, networks) for rate in counts}
            segmenter, speech = Segmenter(networks.vad), []
            for event in _events(clip):
                if isinstance(event, Sound):
                    speech += segmenter.hear(event)
                else:
                    for camera in cameras.values():
                        camera.see(event)
            speech += segmenter.finish()
            for rate, camera in cameras.items():
                for face in camera.faces.values():
                    face.with_speech = _spoken_s(speech, face.track.first_s) >= SOON_S / 2
                faces[rate] += [
                    f for f in camera.faces.values() if f.seen_s + _ROUNDING_S >= SOON_S
                ]
        for rate, some in faces.items():
            for face, is_speaker in zip(some, _are_speakers(some, networks), strict=True):
                counts[rate].add(face, is_speaker)
    return list(counts.values())


def _spoken_s(speech: Iterable[Segment], from_s: float) -> float:
    spans_s = np.clip([segment.span_s for segment in speech], from_s, from_s + SOON_S)
    return float(np.diff(spans_s).sum())


def _are_speakers(faces: Sequence[FollowedFace], networks: Networks) -> list[bool]:
    """The speaker is the person who is shown longest and largest."""
    if not faces:
        return []
    means = np.array([np.mean([look.embedding for look in f.track.looks], axis=0) for f in faces])
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    alike = means @ means.T >= networks.face_embedder.calibration.same_similarity
    shown = alike @ [face.seen_s * face.track.box.width for face in faces]
    return list(map(bool, alike[shown.argmax()]))


class _Camera:
    """Drops or repeats frames to reach its rate, and notes what the daemon's perception says."""

    def __init__(self, frames_per_s: int, networks: Networks) -> None:
        self.faces: dict[int, FollowedFace] = {}
        self._frames_per_s, self._frames = frames_per_s, 0
        self._perception = Perception(networks, DEFAULT_ROOM, AvOffset.of_a_file())
        self._perception.sight.body_parameters = BodyParameters()

    def see(self, frame: Frame) -> None:
        while (at_s := self._frames / self._frames_per_s) <= frame.at_s + _ROUNDING_S:
            self._frames += 1
            self._perception.step(Frame(at_s, frame.pixels))
            for track in self._perception.sight.tracks():
                face = self.faces.setdefault(track.id, FollowedFace(track))
                face.track = track
                face.lapsed |= face.wait_s < math.inf and not track.alive
                if track.alive:
                    face.wait_s = min(face.wait_s, face.seen_s)
                self._perception.settle(track.id, steady=True)


def _events(file: MediaFile) -> Iterator[Frame | Sound]:
    with open_media(file) as media:
        if isinstance(media, Recording):
            yield from media.events()
