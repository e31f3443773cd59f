"""From a camera's packets to the pictures that are wanted, with as little decoding as it takes."""

import math
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import av
import av.error
from av.video.codeccontext import VideoCodecContext
from av.video.frame import PictureType

from kinfolk.sensing.skim import MAX_HELD_S
from kinfolk.sources.live.children.pace import Attention, Pace
from kinfolk.sources.live.children.stillness import Stillness

_SPAN_S = 0.9
"""The least time between two looks at a still room. Raising it notices a newcomer later."""
_MAX_HELD = 150
_LEAP, _LEAP_SIZES = 3, 8
"""A leap in the packets' size is so many times the range of so many sizes before it."""
_AFTER_LEAP_S = 0.15
"""All frames are wanted for this long, which the daemon takes to find a face and ask for them."""


class Arrived(NamedTuple):
    packet: "av.Packet[av.VideoStream]"
    at_s: float


class Decoded(NamedTuple):
    frame: av.VideoFrame
    stream_s: float
    arrived_s: float
    """For a picture that was decoded out of turn, when its turn would have come."""
    key: bool = True
    """It is the first picture that is handed over since a key frame."""
    after_predicted: bool = False
    """There were predicted frames since the picture before, whether decoded or not."""


class _Decoder:
    def __init__(self, codec: VideoCodecContext, time_base: Fraction | None) -> None:
        """With no time base, a picture dates from its arrival."""
        self._codec, self._tick_s = codec, float(time_base or 0)
        self._pace, self._stillness = Pace(), Stillness()
        self._span_began_s = -math.inf

    def _stream_s(self, pts: int | None, arrived_s: float) -> float:
        return pts * self._tick_s if self._tick_s and pts is not None else arrived_s

    def _decode(self, packet: "av.Packet[av.VideoStream] | None") -> list[av.VideoFrame]:
        try:
            return self._codec.decode(packet)
        except av.error.InvalidDataError:
            return []  # Joining between key frames gives some. Only bad ones count as a stall.


class IntraDecoder(_Decoder):
    """For MJPEG and the like, where a picture that is not wanted need not be read."""

    def __init__(self, codec: VideoCodecContext, time_base: Fraction | None) -> None:
        super().__init__(codec, time_base)
        self._is_still = False
        self._leapt_s = -math.inf
        self._sizes: deque[int] = deque(maxlen=_LEAP_SIZES)

    def take(self, arrived: Arrived, attention: Attention) -> Iterator[Decoded]:
        packet, at_s = arrived
        ends_span = False
        if attention is Attention.DOZE:
            self._is_still &= self._stillness.note_size(packet.size)
            ends_span = at_s - self._span_began_s >= _SPAN_S
        else:
            self._is_still = False
            self._stillness.drop_span()
        if self._leaps(packet.size):
            self._leapt_s = at_s
        if at_s - self._leapt_s < _AFTER_LEAP_S:
            attention = Attention.WATCH
        stream_s = self._stream_s(packet.pts, at_s)
        if (self._is_still and not ends_span) or not self._pace.admits(stream_s, attention):
            return
        for frame in self._decode(packet):
            yield Decoded(frame, stream_s, at_s)
            if ends_span:
                self._span_began_s = at_s
                self._is_still = self._stillness.end_span(frame) and self._stillness.sizes_vary

    def _leaps(self, size: int) -> bool:
        """A sudden change, as when a light comes on, need not wait for the next turn."""
        least, most = min(self._sizes, default=0), max(self._sizes, default=0)
        leaps = len(self._sizes) == _LEAP_SIZES and abs(size - self._sizes[-1]) > _LEAP * (
            most - least
        )
        self._sizes.append(size)
        return leaps


class PredictiveDecoder(_Decoder):
    """For H.264 and the like, where each picture needs all since the last key frame.

    In a still room it decodes the key frames alone, and holds the packets in between. If anything
    has changed it decodes those too, so the daemon sees the change from its beginning.
    """

    def __init__(self, codec: VideoCodecContext, time_base: Fraction | None) -> None:
        super().__init__(codec, time_base)
        self._held: list[Arrived] = []
        """A key frame that has been handed over, and all that came after it."""
        self._whole_keys = 0.0
        """Some encoders spread all but their first over many packets, and none can be left out."""
        self._key_passed = self._predicted_passed = False
        self._repeats_key = False
        """The next picture out of the decoder has been handed over already."""
        self._span_packets = self._since_key = self._key_wait = 0
        """With B-frames, a key frame in its turn waits in the decoder for so many more packets."""

    def take(self, arrived: Arrived, attention: Attention) -> Iterator[Decoded]:
        packet, at_s = arrived
        self._span_packets += 1
        span_s = at_s - self._span_began_s
        packet_s = span_s / self._span_packets
        if ends_span := packet.is_keyframe and span_s >= _SPAN_S:
            self._span_began_s, self._span_packets = at_s, 0
        may_hold = attention is Attention.DOZE and span_s <= MAX_HELD_S and self._whole_keys > 1
        if not may_hold:
            self._stillness.drop_span()
        elif ends_span:
            if frame := self._still_picture(arrived):
                self._predicted_passed |= any(not p.is_keyframe for p, _ in self._held)
                self._held = [arrived]
                yield from self._hand_over(frame, at_s + self._key_wait * packet_s, Attention.WATCH)
                return
        elif self._is_usual(packet) and 0 < len(self._held) < _MAX_HELD:
            self._held.append(arrived)
            return
        if self._held:
            yield from self._catch_up()
            attention = Attention.WATCH
        yield from self._in_turn(arrived, attention)

    def _in_turn(self, arrived: Arrived, attention: Attention) -> Iterator[Decoded]:
        self._since_key = 0 if arrived.packet.is_keyframe else self._since_key + 1
        for frame in self._decode(arrived.packet):
            if frame.key_frame:
                self._key_wait = self._since_key
            yield from self._hand_over(frame, arrived.at_s, attention)

    def _is_usual(self, packet: "av.Packet[av.VideoStream]") -> bool:
        return packet.is_keyframe or self._stillness.note_predicted_size(packet.size)

    def _still_picture(self, key: Arrived) -> av.VideoFrame | None:
        """Decode a key frame out of turn, and return it if the room looks as it did."""
        self._codec.flush_buffers()
        frames = self._decode(key.packet) + self._decode(None)
        self._codec.flush_buffers()
        return frames[0] if frames and self._stillness.end_span(frames[0]) else None

    def _catch_up(self) -> Iterator[Decoded]:
        held, self._held = self._held, []
        self._repeats_key = True
        for arrived in held:
            yield from self._in_turn(arrived, Attention.REST)

    def _hand_over(
        self, frame: av.VideoFrame, arrived_s: float, attention: Attention
    ) -> Iterator[Decoded]:
        if self._repeats_key:
            self._repeats_key = False
            return
        if frame.key_frame:
            self._key_passed = True
            self._whole_keys += 1 if frame.pict_type == PictureType.I else -math.inf
        else:
            self._predicted_passed = True
        if self._pace.admits(stream_s := self._stream_s(frame.pts, arrived_s), attention):
            yield Decoded(frame, stream_s, arrived_s, self._key_passed, self._predicted_passed)
            self._key_passed = self._predicted_passed = False
