"""What the benchmark's camera and microphone show: constructed scenes, 40 ms at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import av
import cv2
import numpy as np

from kinfolk.embeddings.interface import SPEECH_WINDOW_SAMPLES, Networks
from kinfolk.errors import BadInputError
from kinfolk.lab.degrade import hiss, sensor_noise
from kinfolk.lab.media import open_path
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.pixels import VideoPixels
from kinfolk.sources.files.media import read_sound
from kinfolk.sources.files.recordings import Recording
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Picture

FRAMES_PER_S = 25
VGA = (640, 480)
FULL_HD = (1920, 1080)
_SAMPLES_A_FRAME = SAMPLE_RATE_HZ // FRAMES_PER_S

Scene = Sequence[tuple[av.VideoFrame, Audio]]


@dataclass(frozen=True, eq=False)
class Moment:
    jpeg: bytes
    audio: Audio
    cue: str | None = None
    """`face` where a face appears, and `silence` where speech has just ended."""


def empty_room(size: tuple[int, int], seconds: float) -> list[Moment]:
    """A still, textured wall, with the noise of a cheap camera and microphone."""
    rng = np.random.default_rng(0)
    wall = np.asarray(cv2.resize(rng.integers(60, 200, (12, 16, 3), np.uint8), size), np.uint8)
    return [
        Moment(jpeg_of(sensor_noise(wall, rng)), hiss(rng, _SAMPLES_A_FRAME))
        for _ in range(round(seconds * FRAMES_PER_S))
    ]


def talking(path: Path, size: tuple[int, int], networks: Networks) -> list[Moment]:
    """One clip, scaled to the picture's height, with the same noise."""
    rng = np.random.default_rng(0)
    with open_path(path) as media:
        if not (isinstance(media, Recording) and media.has_picture and media.has_sound):
            raise BadInputError(f"{path} is not a video with sound, which the benchmark needs.")
        frames = (event.pixels.bgr() for event in media.events() if isinstance(event, Frame))
        jpegs = [jpeg_of(sensor_noise(_fitted(picture, size), rng)) for picture in frames]
    audio = hiss(rng, len(jpegs) * _SAMPLES_A_FRAME)
    sound = read_sound(path)[: len(audio)]
    audio[: len(sound)] += sound
    moments = list(map(Moment, jpegs, audio.reshape(len(jpegs), -1)))
    whole = len(audio) // SPEECH_WINDOW_SAMPLES * SPEECH_WINDOW_SAMPLES
    spoken = np.flatnonzero(networks.vad.stream().probabilities(audio[:whole]) > 0.5)
    if len(spoken):
        end = min(spoken[-1] * SPEECH_WINDOW_SAMPLES // _SAMPLES_A_FRAME, len(moments) - 1)
        moments[end] = replace(moments[end], cue="silence")
    return [replace(moments[0], cue="face"), *moments[1:]]


def decoded(moments: Iterable[Moment]) -> Scene:
    codec = av.CodecContext.create("mjpeg", "r")
    return [(codec.decode(av.Packet(moment.jpeg))[0], moment.audio) for moment in moments]


def events(scene: Scene, start_s: float) -> Iterator[Frame | Sound]:
    for index, (frame, audio) in enumerate(scene):
        at_s = start_s + index / FRAMES_PER_S
        yield Frame(at_s, VideoPixels(frame))
        yield Sound(at_s, audio)


def _fitted(picture: Picture, size: tuple[int, int]) -> Picture:
    scale = size[1] / picture.shape[0]
    move = np.array([[scale, 0, (size[0] - picture.shape[1] * scale) / 2], [0, scale, 0]])
    return np.asarray(
        cv2.warpAffine(picture, move, size, borderMode=cv2.BORDER_REPLICATE), np.uint8
    )


def jpeg_of(picture: Picture) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes()


def picture_of(jpeg: bytes) -> Picture:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)
