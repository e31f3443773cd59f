"""A constructed scene, as its camera, microphone and satellite deliver it, a frame at a time."""

import itertools
import math
from collections.abc import Iterator

import cv2
import numpy as np

from kinfolk.daemon.satellite_stream import OVER_AFTER_S, Chunk
from kinfolk.lab.degrade import hiss, reverberate
from kinfolk.lab.media import open_path, pcm_of
from kinfolk.lab.scenarios.scenario import PlacedClip, Scene
from kinfolk.sensing.commands import CommandUnderWay
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sources.files.media import Photo, read_sound
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Picture

_LEVEL_RMS = 0.05
"""Every clip is brought to this, so that a gain sets one clip's level against another's."""
_GREY = 110


def compose(scene: Scene, start_s: float) -> Iterator[Frame | Sound | CommandUnderWay | Chunk]:
    """A chunk is all that the satellite heard of one command. Later clips lie on top."""
    rng, clips = np.random.default_rng(0), scene.timed_clips()
    has_camera = any(clip.is_seen for clip in clips)
    layers: dict[int, _Layer] = {}
    commands: dict[int, list[Audio]] = {}
    for frame in range(math.ceil(scene.seconds * scene.frames_per_s)):
        at_s, next_s = frame / scene.frames_per_s, (frame + 1) / scene.frames_per_s
        layers = {n: layers.get(n) or _Layer(c) for n, c in enumerate(clips) if c.covers(at_s)}
        canvas = np.full((scene.size[1], scene.size[0], 3), _GREY, np.uint8)
        audio = hiss(rng, _samples(next_s) - _samples(at_s))
        for number, layer in layers.items():
            layer.draw(canvas, at_s)
            layer.mix(audio, at_s)
            if layer.clip.command:
                commands.setdefault(number, [])
        if has_camera:
            yield Frame(start_s + at_s, ArrayPixels(canvas))
        yield Sound(start_s + at_s, audio.clip(-1, 1))
        for number, heard in list(commands.items()):
            heard.append(audio)
            yield CommandUnderWay(start_s + at_s, start_s + clips[number].from_s)
            if next_s >= min(clips[number].to_s + OVER_AFTER_S, scene.seconds):
                yield Chunk(start_s + next_s, pcm_of(np.concatenate(commands.pop(number))))


class _Layer:
    """A clip while it plays. Its sound is held in memory, and its pictures are streamed."""

    def __init__(self, clip: PlacedClip) -> None:
        self.clip = clip
        self._audio = _sound(clip) if clip.is_heard else None
        self._frames = _frames(clip) if clip.is_seen else iter(())
        self._coming = next(self._frames, None)
        self._shown = self._coming
        self._scaled: Picture | None = None

    def draw(self, canvas: Picture, at_s: float) -> None:
        while self._coming and self._coming.at_s <= at_s - self.clip.from_s + 1e-6:
            self._shown, self._coming, self._scaled = self._coming, next(self._frames, None), None
        if self._shown is None:
            return
        place = np.multiply(self.clip.place_at(at_s), canvas.shape[1::-1] * 2)
        x, y, width, height = place.round().astype(int).tolist()
        area = canvas[y : y + height, x : x + width]
        if area.size:
            if self._scaled is None or self._scaled.shape != area.shape:
                self._scaled = _filling(self._shown.pixels.bgr(), *area.shape[1::-1])
            area[:] = self._scaled

    def mix(self, audio: Audio, at_s: float) -> None:
        if self._audio is not None:
            first = _samples(at_s) - _samples(self.clip.from_s)
            audio += self._audio.take(np.arange(first, first + len(audio)), mode="wrap")


def _frames(clip: PlacedClip) -> Iterator[Frame]:
    """Yield the part's frames again and again, timed from the clip's start."""
    for repeat in itertools.count():
        with open_path(clip.file) as media:
            if isinstance(media, Photo):
                yield Frame(0, ArrayPixels(media.picture))
                return
            for event in media.events():
                if (at_s := event.at_s - clip.skipped_s) >= clip.length_s:
                    break
                if isinstance(event, Frame) and at_s >= 0:
                    yield Frame(repeat * clip.length_s + at_s, event.pixels)
        if clip.from_s + repeat * clip.length_s >= clip.to_s:
            return


def _sound(clip: PlacedClip) -> Audio:
    count = max(_samples(clip.length_s), 1)
    audio = read_sound(clip.file)[_samples(clip.skipped_s) :][:count]
    audio = np.pad(audio, (0, count - len(audio)))
    if clip.impulse_response:
        audio = reverberate(audio, read_sound(clip.impulse_response))
    level = _LEVEL_RMS * 10 ** (clip.gain_db / 20)
    return np.asarray(audio * level / (audio.std() + 1e-9), np.float32)


def _filling(picture: Picture, width: int, height: int) -> Picture:
    """Scale the middle of a picture to that size, without stretching it."""
    scale = max(width / picture.shape[1], height / picture.shape[0])
    tall, wide = max(round(height / scale), 1), max(round(width / scale), 1)
    top, left = (picture.shape[0] - tall) // 2, (picture.shape[1] - wide) // 2
    middle = picture[top : top + tall, left : left + wide]
    return np.asarray(cv2.resize(middle, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def _samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE_HZ)
