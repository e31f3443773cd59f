"""What a still room spares the decoder, and that it hides nobody."""

from fractions import Fraction
from typing import NamedTuple

import av
import cv2
import numpy as np
import pytest

from kinfolk.lab.bench.programme import Codec, Shot, record
from kinfolk.lab.bench.rtsp import is_key_frame
from kinfolk.sensing.vision.pixels import VideoPixels
from kinfolk.sources.live.children.decoders import Arrived, IntraDecoder, PredictiveDecoder
from kinfolk.sources.live.children.pace import Attention
from kinfolk.sources.live.children.stillness import Stillness
from kinfolk.sources.live.repeats import Repeats
from kinfolk.sources.live.timeline import Timeline
from tests.support import samples

FPS = 10
X26X = "keyint=20:scenecut=0:bitrate=200:vbv-maxrate=200:vbv-bufsize=200"
X265 = f"{X26X}:log-level=none:pools=none:frame-threads=1"
CAMERAS = {
    "MJPEG": ("mjpeg", {"qmin": "4", "qmax": "4"}),
    "H.264": ("libx264", {"tune": "zerolatency", "x264-params": X26X}),
    "H.264 with B-frames": ("libx264", {"x264-params": X26X}),
    "H.265": ("libx265", {"tune": "zerolatency", "x265-params": X265}),
    "H.265 with open groups": ("libx265", {"x265-params": X265}),
}
EACH_CAMERA = pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
ROOM = cv2.resize(samples.picture("Ada"), (192, 144), interpolation=cv2.INTER_AREA)


def filmed(camera, pictures, noise=3):
    """Return the packets of a camera with a noisy sensor and a constant bit rate."""
    codec, options = camera
    encoder, rng = av.CodecContext.create(codec, "w"), np.random.default_rng(0)
    encoder.height, encoder.width = height, width = pictures[0].shape[:2]
    encoder.time_base, encoder.framerate, encoder.thread_count = Fraction(1, FPS), FPS, 1
    encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    encoder.options = {"preset": "superfast"} | options
    grain, packets = rng.normal(0, noise, (3 * height, 3 * width)).round().astype(np.int16), []
    for index, picture in enumerate(pictures):
        planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
        own = grain[rng.integers(2 * height) :, rng.integers(2 * width) :][:height, :width]
        planes[:height] = cv2.add(planes[:height], own, dtype=cv2.CV_8U)
        frame = av.VideoFrame.from_ndarray(planes, encoder.pix_fmt)
        frame.pts = index
        packets += encoder.encode(frame)
    return packets + encoder.encode(None)


class CountingCodec:
    def __init__(self, camera):
        name = {"libx264": "h264", "libx265": "hevc"}.get(camera[0], camera[0])
        self.context, self.packets = av.CodecContext.create(name, "r"), 0
        self.context.thread_count = 1
        self.flush_buffers = self.context.flush_buffers

    def decode(self, packet):
        self.packets += packet is not None
        return self.context.decode(packet)


class Watch(NamedTuple):
    pictures: list
    """Each with the time at which it was handed over."""
    decoded: list
    """How many packets had been decoded, after each one."""

    def share_decoded(self, from_s, to_s):
        first, last = from_s * FPS - 1, to_s * FPS - 1
        return (self.decoded[last] - self.decoded[first]) / (last - first)

    def since(self, from_s):
        return [(at_s, p) for at_s, p in self.pictures if p.stream_s >= from_s - 1e-6]


def watch(camera, packets, attention=lambda at_s: Attention.DOZE):
    codec, seen = CountingCodec(camera), Watch([], [])
    kind = IntraDecoder if codec.context.codec.intra_only else PredictiveDecoder
    decoder = kind(codec, Fraction(1, FPS))
    for index, packet in enumerate(packets):
        at_s = index / FPS
        seen.pictures.extend(
            (at_s, picture) for picture in decoder.take(Arrived(packet, at_s), attention(at_s))
        )
        seen.decoded.append(codec.packets)
    return seen


def walking(seconds):
    """A dark figure, a sixth as high as the picture, comes in from the left."""
    steps = range(2, 2 * seconds * FPS + 2, 2)
    return [cv2.rectangle(ROOM.copy(), (x - 10, 60), (x, 84), (255, 255, 255), -1) for x in steps]


@EACH_CAMERA
def test_a_still_room_is_hardly_decoded_and_a_newcomer_is_seen_from_the_first_step(camera):
    packets = filmed(camera, [ROOM] * 205 + walking(4))
    seen = watch(camera, packets)
    assert seen.share_decoded(6, 20) < 0.4
    times_s = [picture.stream_s for _, picture in seen.pictures]
    assert 0 < np.diff(times_s).min() <= np.diff(times_s).max() < 2.5
    at_s, first = seen.since(20.6)[0]
    assert at_s <= 22
    assert first.stream_s < (21.5 if camera[0] == "mjpeg" else 20.9)
    codec = CountingCodec(camera)
    plain = {f.pts: f.to_ndarray() for p in (*packets, None) for f in codec.decode(p)}
    for _, picture in seen.pictures:
        assert np.array_equal(picture.frame.to_ndarray(), plain[picture.frame.pts])


@EACH_CAMERA
def test_a_camera_that_is_roused_gives_the_present_picture_at_once(camera):
    packets = filmed(camera, [ROOM] * 100)
    seen = watch(camera, packets, lambda at_s: Attention.DOZE if at_s < 9 else Attention.WATCH)
    newest_s = max(picture.stream_s for at_s, picture in seen.pictures if at_s <= 9)
    assert newest_s >= 8.6  # B-frames come out late in any case.


@pytest.mark.slow
@EACH_CAMERA
@pytest.mark.parametrize("drift", [-0.004, 0, 0.004])
def test_dozing_does_not_shift_the_pictures_against_the_sound(camera, drift):
    packets = filmed(camera, [ROOM] * 120)

    def offsets_s(attention):
        timeline = Timeline()
        return {
            p.frame.pts: timeline.stamp(p.stream_s * (1 + drift), p.arrived_s) - p.stream_s
            for _, p in watch(camera, packets, attention).since(6)
        }

    awake = offsets_s(lambda at_s: Attention.WATCH)
    dozed = offsets_s(lambda at_s: Attention.DOZE if at_s < 11 else Attention.WATCH)
    assert dozed == pytest.approx({pts: awake[pts] for pts in dozed}, abs=0.015)


@pytest.mark.parametrize(
    ("sizes", "is_usual"),
    [([10], True), ([125], True), ([140], False), ([125, 100, 125], False), ([10, 10], True)],
)
def test_one_stray_predicted_frame_is_no_movement_but_two_or_a_huge_one_are(sizes, is_usual):
    stillness, picture = Stillness(), av.VideoFrame.from_ndarray(ROOM, "bgr24")
    for usual in [], [80, 100, 120]:
        for size in usual:
            stillness.note_predicted_size(size)
        stillness.end_span(picture)
    assert all(map(stillness.note_predicted_size, sizes)) == is_usual


@pytest.mark.slow
def test_fresh_noise_seldom_has_a_still_room_decoded():
    room = cv2.resize(ROOM, (320, 240))
    camera, moments = CAMERAS["H.264"], record([Shot(room)] * 1500, Codec.H264)
    codec = CountingCodec(camera)
    decoder = PredictiveDecoder(codec, Fraction(1, 25))
    for index, moment in enumerate(moments):
        packet = av.Packet(moment.packet)
        packet.pts, packet.is_keyframe = index, is_key_frame(moment.packet, Codec.H264)
        codec.packets *= index > 250
        list(decoder.take(Arrived(packet, index / 25), Attention.DOZE))
    assert codec.packets < 0.07 * 1250


def test_a_resting_mjpeg_camera_has_only_the_wanted_pictures_decoded():
    camera = CAMERAS["MJPEG"]
    seen = watch(camera, filmed(camera, walking(2)), lambda at_s: Attention.REST)
    assert seen.decoded[-1] == len(seen.pictures) == FPS


@pytest.mark.parametrize("dark", [20, 21])
def test_a_resting_mjpeg_camera_gives_a_sudden_change_at_once(dark):
    camera = CAMERAS["MJPEG"]
    packets = filmed(camera, [ROOM // 8] * dark + [ROOM] * 3)
    assert watch(camera, packets, lambda at_s: Attention.REST).since(dark / FPS)[0][0] == dark / FPS


@pytest.mark.parametrize("keys", ["keyint=40", "keyint=20:intra-refresh=1"])
def test_nothing_is_held_where_key_frames_are_rare_or_spread_out(keys):
    camera = "libx264", {"tune": "zerolatency", "x264-params": f"{X26X}:{keys}"}
    seen = watch(camera, filmed(camera, [ROOM] * 140))
    assert all(at_s == pytest.approx(picture.stream_s) for at_s, picture in seen.pictures)
    assert len(seen.pictures) == 70


def test_raw_pictures_whose_sizes_tell_nothing_keep_coming():
    camera = "rawvideo", {}
    packets, codec = filmed(camera, [ROOM] * 60), av.CodecContext.create("rawvideo", "r")
    codec.width, codec.height, codec.pix_fmt = 192, 144, "yuv420p"
    decoder = IntraDecoder(codec, Fraction(1, FPS))
    arrivals = (Arrived(packet, index / FPS) for index, packet in enumerate(packets))
    assert sum(len(list(decoder.take(arrived, Attention.DOZE))) for arrived in arrivals) == 30


@pytest.mark.parametrize("codec", ["mjpeg", "libx264"])
@pytest.mark.parametrize(("noise", "is_dead"), [(0, True), (2, False)])
def test_under_a_ticking_clock_a_room_is_still_and_a_frozen_picture_is_found(codec, noise, is_dead):
    steady = {"tune": "zerolatency", "x264-params": "keyint=20:scenecut=0:qp=26"}
    camera = CAMERAS["MJPEG"] if codec == "mjpeg" else (codec, steady)
    room = cv2.resize(samples.picture("Ada"), (320, 240), interpolation=cv2.INTER_AREA)
    ticks = [
        cv2.putText(room.copy(), f"12:00:{s:02}", (4, 14), 0, 0.3, (255,) * 3) for s in range(32)
    ]
    seen = watch(camera, filmed(camera, [tick for tick in ticks for _ in range(FPS)], noise))
    assert seen.share_decoded(10, 30) < 0.4
    repeats = Repeats()
    dead = [
        repeats.is_dead(VideoPixels(p.frame), at_s, p.key, p.after_predicted)
        for at_s, p in seen.pictures
    ]
    assert dead[-1] == any(dead) == is_dead


@pytest.mark.slow
@pytest.mark.parametrize("name", ["MJPEG", "H.264", "H.265"])
@pytest.mark.parametrize(("empty_s", "enters_s"), [(5.0, 5.9), (21.3, 21.8), (48.5, 49.3)])
def test_a_real_entrance_is_seen_by_the_next_look(name, empty_s, enters_s, data):
    with av.open(str(data / "homes/one-by-one.mp4")) as video:
        frames = (f for f in video.decode() if empty_s <= f.time < enters_s + 3)
        pictures = [f.to_ndarray(width=384, height=216, format="bgr24") for f in frames]
    for waited in (100, 107, 114):
        seen = watch(CAMERAS[name], filmed(CAMERAS[name], pictures[:1] * waited + pictures))
        came_s = waited / FPS + enters_s - empty_s
        at_s, first = seen.since(came_s)[0]
        assert at_s - came_s <= (1 if name == "MJPEG" else 2)
        assert name == "MJPEG" or first.stream_s - came_s <= 0.5
