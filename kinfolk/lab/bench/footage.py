"""The benchmark's people and scenes, from a folder of recordings."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import cycle, islice, repeat
from pathlib import Path

import av
import cv2
import numpy as np

from kinfolk.embeddings.interface import SPEECH_WINDOW_SAMPLES, Networks
from kinfolk.errors import BadInputError
from kinfolk.lab.bench import programme
from kinfolk.lab.bench.programme import (
    FRAMES_PER_S,
    KEY_FRAME_EVERY,
    SAMPLES_A_FRAME,
    Codec,
    Moment,
    Shot,
)
from kinfolk.lab.corpus.people import Person, find_people
from kinfolk.sources.files.media import read_sound
from kinfolk.values import Picture

Size = tuple[int, int]
VGA, HD, FULL_HD = (640, 480), (1280, 720), (1920, 1080)
PEOPLE = 15
CROWD = 20
_COLUMNS = 5
_STILL_LOOP_S = 4
_EMPTY_FOR_S = 4
"""At the start of the empty room's recording."""
_SITCOM_CLIPS = 6


class View(Enum):
    WALL = auto()
    EMPTY_ROOM = auto()
    SITTING = auto()
    STUDIO = auto()
    SITCOM = auto()
    CONVERSATION = auto()
    CROWD = auto()

    @property
    def is_still(self) -> bool:
        return self in (View.WALL, View.EMPTY_ROOM)


SOURCES = {
    View.EMPTY_ROOM: "homes/one-by-one.mp4",
    View.SITTING: "homes/subject3/adl-20.mp4",
    View.SITCOM: "sitcom",
    View.CONVERSATION: "meetings/conversation.mp4",
}
"""Within the corpora. The other views need only the studio's people."""
PHOTOS = "lfw/members"


@dataclass(frozen=True)
class Member:
    name: str
    enrolled_from: Sequence[Path]
    unseen: Sequence[Path]


@dataclass(frozen=True)
class Footage:
    studio: Sequence[Person]
    corpora: Path | None
    cache: Path
    networks: Networks

    def has(self, name: str) -> bool:
        return self.corpora is not None and (self.corpora / name).exists()

    def path(self, name: str) -> Path:
        """Of something that it has."""
        assert self.corpora
        return self.corpora / name

    @cached_property
    def members(self) -> list[Member]:
        """People of the studio, and last the sitcom's busiest actor, if there is a sitcom."""
        sitcom = SOURCES[View.SITCOM]
        actors = find_people(self.path(sitcom)) if self.has(sitcom) else []
        busiest = sorted(actors, key=lambda person: len(person.files))[-1:]
        return [
            Member(f"Person {number}", person.files[: min(half or 1, 5)], person.files[half:])
            for number, person in enumerate([*self.studio[: PEOPLE - len(busiest)], *busiest], 1)
            for half in [len(person.files) // 2]
        ]

    def moments(self, view: View, size: Size = VGA, codec: Codec = Codec.MJPEG) -> list[Moment]:
        """A loop. What a camera costs in a still room is measured on `still` instead."""
        if view.is_still:
            return self.still(view, size, codec, _STILL_LOOP_S)
        return self.recorded(f"{view.name}-{size[1]}", self.shots(view, size), codec)

    def still(self, view: View, size: Size, codec: Codec, seconds: float) -> list[Moment]:
        """At least so long, with fresh noise in every frame.

        A dozing decoder learns the packets' sizes, so in a loop none would ever surprise it.
        """
        count = math.ceil(seconds * FRAMES_PER_S / KEY_FRAME_EVERY) * KEY_FRAME_EVERY
        unsettled = 0 if codec is Codec.MJPEG else KEY_FRAME_EVERY  # The encoder finds its rate.
        shots = islice(self.shots(view, size), unsettled + count)
        return self.recorded(f"{view.name}-{size[1]}-{count}", shots, codec)[unsettled:]

    def recorded(
        self, name: str, shots: Iterable[Shot], codec: Codec, made_by: str = __file__
    ) -> list[Moment]:
        """Encoding takes long, so the result is kept until the code that makes it changes."""
        recipe = b"".join(Path(f).read_bytes() for f in (made_by, __file__, programme.__file__))
        name = f"{name}-{codec.name}"
        digest = digest_of(file for person in self.studio for file in person.files)
        path = self.cache / f"{name}.{digest}{hashlib.sha256(recipe).hexdigest()[:12]}.npz"
        if not path.exists():
            for stale in self.cache.glob(f"{name}.*"):
                stale.unlink()
            _save(programme.record(shots, codec), path)
        with np.load(path) as kept:
            packets = np.split(kept["packets"], kept["ends"][:-1])
            return list(map(Moment, map(bytes, packets), kept["audio"], kept["cues"].tolist()))

    def shots(self, view: View, size: Size) -> Iterator[Shot]:
        """Those of a still view never end."""
        match view:
            case View.WALL:
                blotches = np.random.default_rng(0).integers(60, 200, (12, 16, 3), np.uint8)
                yield from repeat(Shot(np.asarray(cv2.resize(blotches, size), np.uint8)))
            case View.EMPTY_ROOM:
                shots = self._filmed(self.path(SOURCES[view]), size)
                forth = list(islice(shots, _EMPTY_FOR_S * FRAMES_PER_S))
                yield from cycle(forth + forth[::-1])
            case View.SITTING:
                forth = list(self._filmed(self.path(SOURCES[view]), size))
                yield from forth + forth[::-1]
            case View.STUDIO:
                for path in self.members[0].unseen:
                    yield from self._filmed(path, size)
            case View.SITCOM:
                for path in self.members[-1].unseen[:_SITCOM_CLIPS]:
                    yield from self._filmed(path, size)
            case View.CONVERSATION:
                yield from self._filmed(self.path(SOURCES[view]), size)
            case View.CROWD:
                yield from self._crowd(size)

    def _crowd(self, size: Size) -> Iterator[Shot]:
        """Everybody talking at once, in a grid. The sound is that of the first."""
        tile = size[0] // _COLUMNS, size[1] * _COLUMNS // CROWD
        people = islice(cycle(self.studio[1:]), CROWD)
        talkers = [list(self._filmed(person.files[-1], tile)) for person in people]
        for index, first in enumerate(talkers[0]):
            tiles = [talker[index % len(talker)].picture for talker in talkers]
            rows = [np.hstack(tiles[n : n + _COLUMNS]) for n in range(0, CROWD, _COLUMNS)]
            yield Shot(np.vstack(rows), first.audio)

    def _filmed(self, path: Path, size: Size) -> Iterator[Shot]:
        """Scaled to the picture's height. A slower video's frames repeat."""
        with av.open(str(path)) as file:
            if not file.streams.video:
                raise BadInputError(f"{path} is not a video, which the benchmark needs.")
            sound = read_sound(path) if file.streams.audio else np.zeros(0, np.float32)
            whole = len(sound) // SPEECH_WINDOW_SAMPLES * SPEECH_WINDOW_SAMPLES
            heard = self.networks.vad.stream().probabilities(sound[:whole]) if whole else sound
            spoken = np.flatnonzero(heard > 0.5) * SPEECH_WINDOW_SAMPLES // SAMPLES_A_FRAME
            cues = {int(end): "silence" for end in spoken[-1:]} | {0: "face"}
            rate, index = float(file.streams.video[0].average_rate or FRAMES_PER_S), 0
            for count, frame in enumerate(file.decode(video=0), 1):
                picture = _fitted(np.asarray(frame.to_ndarray(format="bgr24"), np.uint8), size)
                while index * rate < count * FRAMES_PER_S:
                    audio = sound[index * SAMPLES_A_FRAME :][:SAMPLES_A_FRAME]
                    audio = np.pad(audio, (0, SAMPLES_A_FRAME - len(audio)))
                    yield Shot(picture, audio, cues.get(index, ""))
                    index += 1


def digest_of(files: Iterable[Path]) -> str:
    """By their paths and sizes."""
    listed = [(file, file.stat().st_size) for file in files]
    return hashlib.sha256(repr(listed).encode()).hexdigest()[:12]


def _fitted(picture: Picture, size: Size) -> Picture:
    scale = size[1] / picture.shape[0]
    way = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    scaled = cv2.resize(picture, (round(picture.shape[1] * scale), size[1]), interpolation=way)
    margin = max(size[0] - scaled.shape[1] + 1, 0) // 2
    wide = cv2.copyMakeBorder(scaled, 0, 0, margin, margin, cv2.BORDER_REPLICATE)
    left = (wide.shape[1] - size[0]) // 2
    return np.ascontiguousarray(wide[:, left : left + size[0]], np.uint8)


def _save(moments: Sequence[Moment], path: Path) -> None:
    np.savez(
        draft := path.with_suffix(".draft.npz"),
        packets=np.frombuffer(b"".join(moment.packet for moment in moments), np.uint8),
        ends=np.cumsum([len(moment.packet) for moment in moments]),
        audio=np.array([moment.audio for moment in moments]),
        cues=np.array([moment.cue for moment in moments]),
    )
    draft.rename(path)
