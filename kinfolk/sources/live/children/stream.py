"""Captures a V4L2 camera, a network stream or a snapshot URL with PyAV."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TypeVar, cast

import av
import av.error
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from kinfolk import clock
from kinfolk.sources.containers import open_container
from kinfolk.sources.live.children.decoders import Arrived, Decoded, IntraDecoder, PredictiveDecoder
from kinfolk.sources.live.children.link import CaptureError, Parent, serve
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
            resting = parent.attention.rests or not sent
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
    eye = _PictureSender(parent, videos[0], container.format.name) if videos else None
    resampler = av.AudioResampler("s16")
    zero_s = clock.now_s() - (container.start_time or 0) / av.time_base
    is_recording = bool(container.duration)  # On a server, and it would come all at once.
    for packet in _until_closed(container.demux([*videos, *audios])):
        if is_recording:
            due_s = zero_s + (_seconds(packet.dts, packet.time_base) or 0)
            time.sleep(min(max(due_s - clock.now_s(), 0), 1))
        if eye and packet.stream is videos[0]:
            eye.take(cast("av.Packet[av.VideoStream]", packet))
        else:
            _send_sound(parent, cast("av.Packet[av.AudioStream]", packet), resampler)
    return eye.sent if eye else 0


def _until_closed(packets: Iterator[_Packet]) -> Iterator[_Packet]:
    try:
        yield from packets
    except av.FFmpegError as error:
        if error.errno != errno.EIO:  # Which is how a response of no stated length ends.
            raise


def _seconds(pts: int | None, time_base: Fraction | None) -> float | None:
    return None if pts is None or time_base is None else pts * float(time_base)


class _PictureSender:
    def __init__(self, parent: Parent, video: av.VideoStream, container_format: str) -> None:
        self.sent = 0
        self._parent, self._started = parent, False
        self._aspect = min(max(float(video.sample_aspect_ratio or 1), 0.25), 4)
        self._reformatter = VideoReformatter()
        codec = video.codec_context
        codec.thread_count = 1  # Each further thread holds a frame back.
        time_base = None if container_format in _UNTIMED_FORMATS else video.time_base
        kind = IntraDecoder if codec.codec.intra_only else PredictiveDecoder
        self._decoder = kind(codec, time_base)

    def take(self, packet: "av.Packet[av.VideoStream]") -> None:
        if not (self._started or packet.is_keyframe):
            self._parent.send("awaiting", why=_NO_KEY_FRAME, up_to_s=_KEY_FRAME_S)
        self._started = True
        for decoded in self._decoder.take(Arrived(packet, clock.now_s()), self._parent.attention):
            self._send(decoded)

    def _send(self, decoded: Decoded) -> None:
        self.sent += 1
        frame = decoded.frame
        scale = min(1, MAX_SIDE_PX / max(frame.width, frame.height))
        if scale < 1 or frame.format.name not in _PLAIN_FORMATS:
            width, height = (2 * round(side * scale / 2) for side in (frame.width, frame.height))
            frame = self._reformatter.reformat(
                frame, width, height, "yuv420p", interpolation="AREA", threads=1
            )
        planes = frame.planes
        self._parent.send_picture(
            [memoryview(plane) for plane in planes],
            stream_s=decoded.stream_s,
            arrived_s=decoded.arrived_s,
            size=(frame.width, frame.height),
            format=frame.format.name,
            colours=(frame.colorspace, frame.color_range),
            line_sizes=[plane.line_size for plane in planes],
            aspect=self._aspect,
            key=decoded.key,
            after_predicted=decoded.after_predicted,
        )


def _send_sound(
    parent: Parent, packet: "av.Packet[av.AudioStream]", resampler: av.AudioResampler
) -> None:
    with suppress(av.error.InvalidDataError):
        for frame in packet.decode():
            stream_s = _seconds(frame.pts, frame.time_base)
            for packed in resampler.resample(frame):
                channels = packed.layout.nb_channels
                pcm = bytes(packed.planes[0])[: packed.samples * channels * 2]
                parent.send_sound(pcm, packed.sample_rate, 2, channels, stream_s)


if __name__ == "__main__":
    serve(capture)
