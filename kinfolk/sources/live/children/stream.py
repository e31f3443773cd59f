"""Captures a V4L2 camera, a network stream or a snapshot URL with PyAV."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TypeVar

import av
import av.error
from av.container import InputContainer

from kinfolk import clock
from kinfolk.sources.containers import open_container
from kinfolk.sources.live.children.link import CaptureError, Parent, serve
from kinfolk.sources.live.children.pace import Attention, Pace
from kinfolk.sources.live.children.refusals import explain, explain_login
from kinfolk.sources.live.urls import Url

MAX_SIDE_PX = 1920
"""Larger pictures are scaled down, which bounds what a room costs."""
_SNAPSHOT_S, _RESTING_SNAPSHOT_S = 0.1, 0.5
"""From one request for a snapshot to the next, with a face in view and without."""
_KEY_FRAME_S = 65
"""Cameras that save bandwidth send key frames up to a minute apart."""
_NO_KEY_FRAME = (
    "It sends video, but no key frame to start from. In the camera's settings, set the key frame "
    "(I-frame) interval to 2 s or less, and switch off any smart codec."
)
_OPEN_TIMEOUT_S, _READ_TIMEOUT_S = 8, 3
_PLAIN_FORMATS = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuvj444p", "yuyv422", "gray"}
_PHOTO_FORMATS = {"image2", "jpeg_pipe", "mjpeg", "png_pipe", "webp_pipe", "bmp_pipe"}
_UNTIMED_FORMATS = {"mpjpeg", "h264", "hevc", *_PHOTO_FORMATS}
"""FFmpeg makes up timestamps for these, at a rate that it guesses."""

_DEVICE_OPTIONS = {"video_size": "640x480", "framerate": "30"}
_STREAM_OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses packets, which smears faces.
    "tls_verify": "0",  # Cameras sign their own certificates.
    "analyzeduration": "500000",
    "fpsprobesize": "0",
}
_DECODER_OPTIONS = {"max_pixels": str(8192 * 4320)}

_Packet = TypeVar("_Packet")


def capture(parent: Parent, source: str, pictures: bool, sound: bool, device: bool = False) -> None:
    url = Url.parse(source)
    wanted = "+".join(["video"] * pictures + ["audio"] * sound)
    connect = partial(_open, url.for_ffmpeg() if url else source, wanted, device)
    try:
        asked_s = clock.now_s()
        with connect() as container:
            sent = _relay(container, parent, pictures, sound)
            is_snapshot = sent == 1 and container.format.name in _PHOTO_FORMATS
        while is_snapshot:
            resting = parent.attention is Attention.REST or not sent
            pause_s = _RESTING_SNAPSHOT_S if resting else _SNAPSHOT_S
            time.sleep(max(asked_s + pause_s - clock.now_s(), 0))
            asked_s, sent = clock.now_s(), 0
            with _skipping_failure(), connect() as container:
                sent = _relay(container, parent, pictures, sound)
    except av.FFmpegError as error:
        if url and url.login and isinstance(error, av.error.HTTPUnauthorizedError):
            anonymous = replace(url, login=None).for_ffmpeg()
            raise explain_login(lambda: _open(anonymous, wanted, device).close()) from None
        raise explain(error, url, device) from None
    raise CaptureError("The stream ended. Check that the camera and its server are running.")


@contextmanager
def _skipping_failure() -> Iterator[None]:
    """A busy camera fails a request now and then. The parent notices when no pictures come."""
    try:
        yield
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
        raise  # Asking on would get the account locked.
    except (av.FFmpegError, CaptureError):
        pass


def _open(source: str, media_types: str, device: bool) -> InputContainer:
    options = _DEVICE_OPTIONS if device else _STREAM_OPTIONS | {"allowed_media_types": media_types}
    return open_container(
        source,
        format="v4l2" if device else None,
        container_options=options,
        options=_DECODER_OPTIONS,
        timeout=(_OPEN_TIMEOUT_S, _READ_TIMEOUT_S),
    )


def _relay(container: InputContainer, parent: Parent, pictures: bool, sound: bool) -> int:
    """Return how many pictures there were, once the stream has ended."""
    videos = container.streams.video[: int(pictures)]
    audios = tuple(a for a in container.streams.audio if a.codec_context)[: int(sound)]
    if not videos and not audios:
        raise CaptureError(f"The stream has no {'picture' if pictures else 'sound'}.")
    parent.send("opened", pictures=bool(videos), sound=bool(audios))
    aspect = 1.0
    for video in videos:
        video.codec_context.thread_count = 1  # Each further thread holds a frame back.
        aspect = min(max(float(video.sample_aspect_ratio or 1), 0.25), 4)
    timed = container.format.name not in _UNTIMED_FORMATS
    sender = _Sender(parent, aspect)
    zero_s = clock.now_s() - (container.start_time or 0) / av.time_base
    started = False
    for packet in _until_closed(container.demux([*videos, *audios])):
        if packet.stream.type == "video" and not started:
            started = True
            if not packet.is_keyframe:
                parent.send("awaiting", modality="face", why=_NO_KEY_FRAME, up_to_s=_KEY_FRAME_S)
        if container.duration:  # A recording on a server, which would come all at once.
            due_s = zero_s + (_seconds(packet.dts, packet.time_base) or 0)
            time.sleep(min(max(due_s - clock.now_s(), 0), 1))
        arrived_s = clock.now_s()
        try:
            frames = packet.decode()
        except av.error.InvalidDataError:
            continue  # Joining between key frames gives some. Only bad ones count as a stall.
        for frame in frames:
            if isinstance(frame, av.VideoFrame):
                stream_s = _seconds(frame.pts, frame.time_base) if timed else None
                sender.picture(frame, arrived_s if stream_s is None else stream_s, arrived_s)
            elif isinstance(frame, av.AudioFrame):
                sender.sound(frame, _seconds(frame.pts, frame.time_base))
    return sender.pictures


def _until_closed(packets: Iterator[_Packet]) -> Iterator[_Packet]:
    try:
        yield from packets
    except av.FFmpegError as error:
        if error.errno != errno.EIO:  # Which is how a response of no stated length ends.
            raise


def _seconds(pts: int | None, time_base: Fraction | None) -> float | None:
    return None if pts is None or time_base is None else pts * float(time_base)


class _Sender:
    def __init__(self, parent: Parent, aspect: float) -> None:
        self._parent, self._aspect = parent, aspect
        self.pictures = 0
        self._pace = Pace()
        self._key_passed = False
        self._resampler = av.AudioResampler("s16")

    def picture(self, frame: av.VideoFrame, stream_s: float, arrived_s: float) -> None:
        self.pictures += 1
        self._key_passed |= frame.key_frame
        if not self._pace.admits(stream_s, self._parent.attention is Attention.REST):
            return
        key, self._key_passed = self._key_passed, False
        scale = min(1, MAX_SIDE_PX / max(frame.width, frame.height))
        if scale < 1 or frame.format.name not in _PLAIN_FORMATS:
            width, height = (2 * round(side * scale / 2) for side in (frame.width, frame.height))
            frame = frame.reformat(width, height, "yuv420p", interpolation="AREA", threads=1)
        self._parent.send_picture(
            [memoryview(plane) for plane in frame.planes],
            stream_s=stream_s,
            arrived_s=arrived_s,
            size=(frame.width, frame.height),
            format=frame.format.name,
            colours=(frame.colorspace, frame.color_range),
            line_sizes=[plane.line_size for plane in frame.planes],
            aspect=self._aspect,
            key=key,
        )

    def sound(self, frame: av.AudioFrame, stream_s: float | None) -> None:
        for packed in self._resampler.resample(frame):
            channels = packed.layout.nb_channels
            pcm = bytes(packed.planes[0])[: packed.samples * channels * 2]
            self._parent.send_sound(pcm, packed.sample_rate, 2, channels, stream_s)


if __name__ == "__main__":
    serve(capture)
