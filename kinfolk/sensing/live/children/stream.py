"""Captures a V4L2 camera or a network stream with PyAV."""

import errno
import time
from fractions import Fraction

import av
import av.container
import av.error

from kinfolk import clock
from kinfolk.sensing.live.children.link import CaptureError, Parent, serve
from kinfolk.sensing.live.children.pace import Attention, Pace

MAX_SIDE_PX = 1920
"""Larger pictures are scaled down, which bounds what a room costs."""
_LOCKOUT_S = 30
"""Cameras lock an account that keeps trying a wrong password."""
_OPEN_TIMEOUT_S, _READ_TIMEOUT_S = 8, 3
_PLAIN_FORMATS = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuvj444p", "yuyv422", "gray"}
_UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}
"""FFmpeg makes up timestamps for these, at a rate that it guesses."""

_DEVICE_OPTIONS = {"video_size": "640x480", "framerate": "30"}
_STREAM_OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses packets, which smears faces.
    "http_proxy": "",  # The shell's proxy is not to see a camera's pictures or password.
    "analyzeduration": "500000",
    "fpsprobesize": "0",
}
_DECODER_OPTIONS = {"max_pixels": str(8192 * 4320)}


def capture(parent: Parent, source: str, pictures: bool, sound: bool, device: bool = False) -> None:
    wanted = ["video"] * pictures + ["audio"] * sound
    options = _STREAM_OPTIONS | {"allowed_media_types": "+".join(wanted)}
    try:
        with av.open(
            source,
            format="v4l2" if device else None,
            container_options=_DEVICE_OPTIONS if device else options,
            options=_DECODER_OPTIONS,
            timeout=(_OPEN_TIMEOUT_S, _READ_TIMEOUT_S),
            metadata_errors="replace",
        ) as container:
            _relay(container, parent, pictures, sound)
    except av.FFmpegError as error:
        raise _explain(error, device) from None
    raise CaptureError("The stream ended. Check that the camera and its server are running.")


def _relay(
    container: av.container.InputContainer, parent: Parent, pictures: bool, sound: bool
) -> None:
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
    for packet in container.demux([*videos, *audios]):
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


def _seconds(pts: int | None, time_base: Fraction | None) -> float | None:
    return None if pts is None or time_base is None else pts * float(time_base)


class _Sender:
    def __init__(self, parent: Parent, aspect: float) -> None:
        self._parent, self._aspect = parent, aspect
        self._pace = Pace()
        self._key_passed = False
        self._resampler = av.AudioResampler("s16")

    def picture(self, frame: av.VideoFrame, stream_s: float, arrived_s: float) -> None:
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


def _explain(error: av.FFmpegError, device: bool) -> CaptureError:
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return CaptureError(
            "The login was refused. Check the user and password in the URL; "
            "write / ? # and % in a password as %2F %3F %23 and %25.",
            wait_s=_LOCKOUT_S,
        )
    if isinstance(error, av.error.HTTPNotFoundError):
        return CaptureError("The server has no such stream. Check the URL's path.")
    if isinstance(error, av.error.ExitError | TimeoutError):
        return CaptureError("It does not answer. Check its power and its connection.")
    if device and error.errno == errno.EBUSY:
        return CaptureError("Another program is using it.", busy=True)
    check = "that it is a camera and is plugged in" if device else "the URL and the network"
    return CaptureError(f"{error.strerror}. Check {check}.")


if __name__ == "__main__":
    serve(capture)
