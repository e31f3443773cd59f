"""Recordings and videos, streamed as frames and sound in the order of their time."""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from kinfolk.errors import BadInputError
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.pixels import VideoPixels
from kinfolk.sources.containers import open_container
from kinfolk.sources.mono import MonoMixer
from kinfolk.values import SAMPLE_RATE_HZ

MAX_RECORDING_S = 24 * 3600
MAX_FRAME_PIXELS = 8192 * 4320
_MAX_GAP_S = 3600
"""A longer step from one timestamp to the next is a fault of the recorder's clock."""

_SELF_CONTAINED = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,nut,ivf,dv,mxf,h264,hevc,yuv4mpegpipe,"
    "wav,w64,flac,mp3,aac,aiff,caf,amr,au,ac3,eac3,wv,ape,nistsphere"
)
"""Playlists and scripts are left out, because they make FFmpeg open other files and addresses."""
_MAX_WAITING_PACKETS = 2000
_SOUND_SLACK_S = 0.05
"""Stamps are rounded by their container. Within this, sound counts as continuous."""


class Recording:
    """`events()` can be read once."""

    def __init__(self, container: InputContainer, name: str, open_ended: bool) -> None:
        self._container, self._name, self._open_ended = container, name, open_ended
        covers = Disposition.attached_pic | Disposition.timed_thumbnails
        videos = [s for s in container.streams.video if not s.disposition & covers]
        self._video = next((s for s in videos if s.codec_context), None)
        sounds = [s for s in container.streams.audio if s.codec_context]
        self._audio = max(sounds, key=lambda s: Disposition.default in s.disposition, default=None)
        self.has_picture, self.has_sound = self._video is not None, self._audio is not None
        self.damage: str | None = None
        self._failures, self._read_s = 0, 0.0
        if not (self.has_picture or self.has_sound):
            raise BadInputError(f"{name} holds no picture or sound that can be decoded.")
        if self._audio and self._audio.codec_context.name == "pcm_f24le":
            # FFmpeg takes such whole numbers for floating point, and would give noise.
            raise BadInputError(
                f"{name} holds 24-bit sound in 32-bit words, which Kinfolk cannot read. "
                "Record or save it with 16 bits."
            )
        decoder = self._video.codec_context if self._video else None
        if decoder and decoder.width * decoder.height > MAX_FRAME_PIXELS:
            raise BadInputError(f"{name} has frames past the limit of 8K. Save a smaller copy.")
        self._packets = self._demux()
        self._start_s = (container.start_time or 0) / av.time_base
        if container.start_time is None and (first := next(self._packets, None)) is not None:
            self._start_s = float((first.pts or 0) * (first.time_base or 0))
            self._packets = chain([first], self._packets)
        self.duration_s = container.duration / av.time_base if container.duration else None
        if (
            self.duration_s
            and self.duration_s > self._start_s
            and "matroska" in container.format.name
        ):
            self.duration_s -= self._start_s  # Matroska states when it ends, not how long it is.
        self._stated_s = self.duration_s or 0
        if self._stated_s > MAX_RECORDING_S:
            self.duration_s = None  # It was measured, and found to be shorter.

    def events(self) -> Iterator[Frame | Sound]:
        streams = [stream for stream in (self._video, self._audio) if stream]
        waiting: dict[int, deque[av.Packet[Any]]] = {s.index: deque() for s in streams}

        def decoded(index: int) -> Iterator[Any]:
            """Yield a stream's frames, or None while only the other stream has any."""
            while True:
                if waiting[index]:
                    yield from self._decode(waiting[index].popleft())
                elif max(map(len, waiting.values())) > _MAX_WAITING_PACKETS:
                    yield None
                elif (packet := next(self._packets, None)) is not None:
                    waiting[packet.stream.index].append(packet)
                else:
                    return

        sources: list[Iterator[Frame | Sound | None]] = []
        if self._video:
            sources.append(self._frames(self._video, decoded(self._video.index)))
        if self._audio:
            sources.append(self._sounds(decoded(self._audio.index)))
        event = None
        for event in _in_order(sources):
            _check_length(event.at_s, self._name)
            yield event
        if event is None:
            raise BadInputError(f"{self._name} is damaged or cut short: none of it can be decoded.")
        self._note_damage()

    def _demux(self) -> Iterator[av.Packet[Any]]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._read_s = max(self._read_s, end_s)
                if packet.stream is self._video or packet.stream is self._audio:
                    yield packet
        except (av.FFmpegError, IndexError):  # av raises the latter if a stream appears midway.
            self._failures += 1

    def _decode(self, packet: av.Packet[Any]) -> list[Any]:
        self._failures += packet.is_corrupt and not self._open_ended
        try:
            return list(packet.decode())
        except av.FFmpegError:
            self._failures += 1
            return []

    def _frames(
        self, stream: av.VideoStream, frames: Iterator[av.VideoFrame | None]
    ) -> Iterator[Frame | None]:
        stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        stream.codec_context.thread_count = 1
        aspect = min(max(float(stream.sample_aspect_ratio or 1), 0.25), 4)
        step_s = 1 / max(float(stream.guessed_rate or 25), 1)
        timeline, next_s = _Timeline(self._start_s), 0.0
        for frame in frames:
            if frame is None:
                yield None
                continue
            at_s = timeline.place(frame.time, next_s)
            next_s = at_s + step_s
            yield Frame(at_s, VideoPixels(frame, aspect))

    def _sounds(self, frames: Iterator[av.AudioFrame | None]) -> Iterator[Sound | None]:
        mixer, timeline, next_s = MonoMixer(), _Timeline(self._start_s), 0.0
        for frame in frames:
            if frame is None:
                yield None
                continue
            stamped_s = timeline.place(frame.time, next_s)
            if stamped_s > next_s + _SOUND_SLACK_S or not next_s:
                next_s = stamped_s
            try:
                audio = mixer.convert(frame)
            except (av.FFmpegError, ValueError):
                self._failures += 1
                continue
            if len(audio):
                yield Sound(next_s, audio)
                next_s += len(audio) / SAMPLE_RATE_HZ

    def _note_damage(self) -> None:
        reached_s, stated_s = self._read_s - self._start_s, self._stated_s
        if self._audio and self._container.format.name in ("mp3", "aac"):
            # With no header their length is a guess from the size, which proves nothing missing.
            size = self._container.size or 0
            stated_s *= stated_s * (self._audio.codec_context.bit_rate or 0) / 8 > 1.05 * size
        if reached_s < 0.98 * stated_s - 0.5:
            self.damage = (
                f"{self._name} is cut short: only the first {reached_s:.1f} s of "
                f"{stated_s:.1f} s could be read."
            )
        elif self._failures:
            self.damage = f"{self._name} is damaged or cut short: parts could not be read."


def _check_length(length_s: float, name: str) -> None:
    if length_s > MAX_RECORDING_S:
        raise BadInputError(
            f"{name} is longer than the limit of {MAX_RECORDING_S // 3600} hours. "
            "Cut it into parts."
        )


def _measure(container: InputContainer, name: str) -> None:
    """Check the length by the packets, without decoding. One late stamp can inflate the header."""
    timelines: defaultdict[int, _Timeline] = defaultdict(lambda: _Timeline(0))
    with suppress(av.FFmpegError, IndexError):
        for packet in container.demux():
            if (stamp := packet.dts or packet.pts) is not None and packet.time_base:
                timeline = timelines[packet.stream.index]
                at_s = timeline.place(float(stamp * packet.time_base), timeline.last_s)
                _check_length(at_s, name)


class _Timeline:
    """One stream's stamps as seconds from the start, which never run backwards."""

    def __init__(self, start_s: float) -> None:
        self._start_s, self.last_s = start_s, 0.0

    def place(self, stamp_s: float | None, expected_s: float) -> float:
        at_s = expected_s if stamp_s is None else stamp_s - self._start_s
        # Files that were joined end to end start their clock again.
        if not -0.5 <= at_s - self.last_s <= _MAX_GAP_S:
            self._start_s += at_s - expected_s
            at_s = expected_s
        self.last_s = max(at_s, self.last_s)
        return self.last_s


def _in_order(sources: list[Iterator[Frame | Sound | None]]) -> Iterator[Frame | Sound]:
    """Merge by time. A source that yields None has nothing for now, and is not waited for."""
    heads: dict[Iterator[Frame | Sound | None], Frame | Sound | None] = dict.fromkeys(sources)
    while heads:
        for source in [source for source, head in heads.items() if head is None]:
            try:
                heads[source] = next(source)
            except StopIteration:
                del heads[source]
        if ready := [(head, source) for source, head in heads.items() if head]:
            head, source = min(ready, key=lambda pair: pair[0].at_s)
            heads[source] = None
            yield head


class _Nameless:
    """Bytes with no name, so that FFmpeg cannot go by a suffix or find a neighbouring file."""

    def __init__(self, contents: BinaryIO) -> None:
        self.read, self.tell, self._contents = contents.read, contents.tell, contents

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with suppress(OSError, ValueError, OverflowError):
            return self._contents.seek(offset, whence)
        return -1


@contextmanager
def open_recording(contents: BinaryIO, name: str) -> Iterator[Recording]:
    head = contents.read(8)
    # A WAV that was written through a pipe states no real length, so it always seems to end early.
    open_ended = head[:4] == b"RIFF" and not 36 < int.from_bytes(head[4:], "little") < 0x7FFF0000
    with _open(contents, name, head) as container:
        if (container.duration or 0) / av.time_base <= MAX_RECORDING_S:
            yield Recording(container, name, open_ended)
            return
        _measure(container, name)
    with _open(contents, name, head) as container:
        yield Recording(container, name, open_ended)


def _open(contents: BinaryIO, name: str, head: bytes) -> InputContainer:
    options = {
        "format_whitelist": _SELF_CONTAINED,
        "protocol_whitelist": "none",
        "max_pixels": str(MAX_FRAME_PIXELS),
    }
    contents.seek(0)
    try:
        return open_container(_Nameless(contents), options=options)
    except av.FFmpegError as error:
        if head[4:] == b"ftyp":
            cause = "is cut short or damaged: its index is missing. Copy or export it again."
        else:
            cause = "is not a photo, a recording or a video that Kinfolk can read."
        raise BadInputError(f"{name} {cause}") from error
