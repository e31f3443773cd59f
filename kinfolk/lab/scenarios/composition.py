"""A constructed scene, as its camera, microphone and satellite deliver it, a frame at a time."""

import math
from collections.abc import Iterator

import numpy as np

from kinfolk.daemon.satellite_stream import OVER_AFTER_S, Chunk
from kinfolk.lab.degrade import hiss, reverberate
from kinfolk.lab.media import pcm_of
from kinfolk.lab.scenarios.clips import PlacedClip
from kinfolk.lab.scenarios.lighting import Lighting
from kinfolk.lab.scenarios.reels import Reel
from kinfolk.lab.scenarios.scenario import Scene
from kinfolk.sensing.commands import CommandUnderWay
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sources.files.media import read_sound
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Picture

_LEVEL_RMS = 0.05
"""Every clip is brought to this, so that a gain sets one clip's level against another's."""
_GREY = 110


def compose(scene: Scene, start_s: float) -> Iterator[Frame | Sound | CommandUnderWay | Chunk]:
    """A chunk is all that the satellite heard of one command. Later clips lie on top."""
    rng, clips = np.random.default_rng(0), scene.timed_clips()
    has_camera = any(clip.is_seen for clip in clips)
    lighting = Lighting(scene.light, scene.noise, scene.size)
    starts_s, ends_s = np.transpose([(clip.from_s, clip.to_s) for clip in clips])
    layers: dict[int, _Layer] = {}
    commands: dict[int, list[Audio]] = {}
    for frame in range(math.ceil(scene.seconds * scene.frames_per_s)):
        at_s, next_s = frame / scene.frames_per_s, (frame + 1) / scene.frames_per_s
        playing = np.flatnonzero((starts_s <= at_s) & (at_s < ends_s)).tolist()
        layers = {number: layers.get(number) or _Layer(clips[number]) for number in playing}
        canvas = np.full((scene.size[1], scene.size[0], 3), _GREY, np.uint8)
        audio = hiss(rng, _samples(next_s) - _samples(at_s))
        for number, layer in layers.items():
            layer.draw(canvas, at_s)
            layer.mix(audio, at_s)
            if layer.clip.command:
                commands.setdefault(number, [])
        if has_camera:
            yield Frame(start_s + at_s, ArrayPixels(lighting.filmed(canvas, at_s)))
        yield Sound(start_s + at_s, audio.clip(-1, 1))
        for number, heard in list(commands.items()):
            heard.append(audio)
            yield CommandUnderWay(start_s + at_s, start_s + clips[number].from_s)
            if next_s >= min(clips[number].to_s + OVER_AFTER_S, scene.seconds):
                yield Chunk(start_s + next_s, pcm_of(np.concatenate(commands.pop(number))))


class _Layer:
    """A clip while it plays. Its sound is held in memory."""

    def __init__(self, clip: PlacedClip) -> None:
        self.clip = clip
        self._audio = _sound(clip) if clip.is_heard else None
        self._reel = Reel(clip) if clip.is_seen else None
        self._heads = [(head, Reel(head)) for head in clip.heads]

    def draw(self, canvas: Picture, at_s: float) -> None:
        clip, size_px = self.clip, canvas.shape[1::-1]
        place = np.multiply(clip.place_at(at_s), size_px * 2)
        x, y, width, height = place.round().astype(int).tolist()
        if not (self._reel and (sprite := self._reel.at(at_s - clip.from_s, width, height))):
            return
        if clip.sways:
            sprite = sprite.swayed(clip.sways, at_s)
        if clip.corners:
            sprite = sprite.in_perspective(np.multiply(clip.corners, size_px) - (x, y))
        sprite.paste(canvas, x, y)
        for head, reel in self._heads:
            wide, tall = (round(share * height) for share in head.size)
            crown = sprite.crown(tall // 2) if head.covers(at_s) else None
            if crown and (face := reel.at(at_s, wide, tall)):
                left, top = x + crown[0] - wide // 2, y + crown[1] - tall // 10
                face.as_head(head.bow).paste(canvas, left, top)

    def mix(self, audio: Audio, at_s: float) -> None:
        if self._audio is not None:
            first = _samples(at_s) - _samples(self.clip.from_s)
            audio += self._audio.take(np.arange(first, first + len(audio)), mode="wrap")


def _sound(clip: PlacedClip) -> Audio:
    count = max(_samples(clip.length_s), 1)
    audio = read_sound(clip.file)[_samples(clip.skipped_s) :][:count]
    audio = np.pad(audio, (0, count - len(audio)))
    if clip.impulse_response:
        audio = reverberate(audio, read_sound(clip.impulse_response))
    level = _LEVEL_RMS * 10 ** (clip.gain_db / 20)
    return np.asarray(audio * level / (audio.std() + 1e-9), np.float32)


def _samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE_HZ)
