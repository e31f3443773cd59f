"""What the benchmark's camera and microphone send, 40 ms at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

import av
import cv2
import numpy as np

from kinfolk.lab.degrade import hiss
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Picture

FRAMES_PER_S = 25
SAMPLES_A_FRAME = SAMPLE_RATE_HZ // FRAMES_PER_S
_NOISE_SIGMA = 3
KEY_FRAME_EVERY = 2 * FRAMES_PER_S
_JPEG_QUALITY = 85

Decoded = Sequence[tuple[av.VideoFrame, Audio]]


class Codec(StrEnum):
    MJPEG = "MJPEG"
    H264 = "H.264"
    H265 = "H.265"


_ENCODERS = {
    Codec.H264: ("libx264", 4000, "veryfast", "x264-params", "ref=1"),
    Codec.H265: ("libx265", 2000, "ultrafast", "x265-params", "open-gop=0:log-level=none"),
}
"""With kbit/s at 1080p. As in a camera, every frame is a reference for the next."""


@dataclass(frozen=True, eq=False)
class Shot:
    """What is before the camera and the microphone."""

    picture: Picture
    audio: Audio | None = None
    cue: str = ""
    """`face` where a face appears, and `silence` where speech has just ended."""


@dataclass(frozen=True, eq=False)
class Moment:
    """What they make of it."""

    packet: bytes
    audio: Audio
    cue: str = ""


def record(shots: Iterable[Shot], codec: Codec) -> list[Moment]:
    """Add the noise of a cheap camera and microphone, and encode the pictures."""
    rng = np.random.default_rng(0)
    cv2.setRNGSeed(0)
    sounds: list[tuple[Audio, str]] = []

    def pictures() -> Iterator[Picture]:
        for shot in shots:
            audio = hiss(rng, SAMPLES_A_FRAME)
            sounds.append((audio if shot.audio is None else audio + shot.audio, shot.cue))
            noise = np.empty(shot.picture.shape, np.int16)
            cv2.randn(noise, np.zeros(3), np.full(3, float(_NOISE_SIGMA)))
            yield np.asarray(cv2.add(shot.picture, noise, dtype=cv2.CV_8U), np.uint8)

    packets = list(map(_jpeg, pictures()) if codec is Codec.MJPEG else _video(pictures(), codec))
    return [Moment(packet, *sound) for packet, sound in zip(packets, sounds, strict=True)]


def _jpeg(picture: Picture) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1].tobytes()


def _video(pictures: Iterable[Picture], codec: Codec) -> Iterator[bytes]:
    name, kbit_per_s, preset, key, own = _ENCODERS[codec]
    encoder = av.CodecContext.create(name, "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.pix_fmt, encoder.thread_type = "yuv420p", "FRAME"
    encoder.time_base, encoder.framerate = Fraction(1, FRAMES_PER_S), Fraction(FRAMES_PER_S)
    frames = f"bframes=0:scenecut=0:keyint={KEY_FRAME_EVERY}:repeat-headers=1"
    for index, picture in enumerate(pictures):
        if not index:
            encoder.height, encoder.width = picture.shape[:2]
            kbit = kbit_per_s * encoder.height * encoder.width // (1080 * 1920)
            rate = f"bitrate={kbit}:vbv-maxrate={kbit}:vbv-bufsize={2 * kbit}"
            encoder.options = {"preset": preset, key: f"{rate}:{frames}:{own}"}
        planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), np.uint8)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        frame.pts = index
        yield from map(bytes, encoder.encode(frame))
    yield from map(bytes, encoder.encode(None))


def decoded(moments: Iterable[Moment]) -> Decoded:
    """Of MJPEG."""
    codec = av.CodecContext.create("mjpeg", "r")
    return [(codec.decode(av.Packet(moment.packet))[0], moment.audio) for moment in moments]
