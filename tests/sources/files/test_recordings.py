import io
import socket
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition

from kinfolk.errors import BadInputError
from kinfolk.files import MediaFile
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sources.files.media import open_media, read_sound
from tests.support.scenes import empty_room

PICTURE = empty_room(1, 160, 96).frames[0]


def tone(rate, seconds=1.0):
    return 0.4 * np.sin(2 * np.pi * 440 * np.arange(int(rate * seconds)) / rate, dtype=np.float32)


def write_sound(path, codec, rate, channels, cover=False):
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(channels)]
    with av.open(str(path), "w", "mp4" if path.suffix == ".m4a" else None) as file:
        stream = file.add_stream(codec, rate, layout=layout)
        if cover:
            art = file.add_stream("png", width=160, height=96, pix_fmt="rgb24")
            art.disposition = Disposition.attached_pic
            file.mux(art.encode(av.VideoFrame.from_ndarray(PICTURE, "bgr24")) + art.encode())
        frame = av.AudioFrame.from_ndarray(np.array(channels, np.float32), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux(stream.encode(frame) + stream.encode())
    return path


def write_video(path, times_s, picture=PICTURE, prepare=lambda stream: None):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 25, {"preset": "ultrafast"})
        stream.height, stream.width = picture.shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        prepare(stream)
        for at_s in times_s:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "bgr24")
            frame.pts, frame.time_base = round(at_s * 1000), Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def play(path):
    with open_media(MediaFile(path.name, path)) as recording:
        return recording, list(recording.events())


def assert_is_the_tone(audio):
    assert len(audio) == pytest.approx(16_000, abs=1500)
    middle = audio[4000:12_000]
    assert np.abs(np.fft.rfft(middle)).argmax() * 2 == 440
    assert middle.std() == pytest.approx(0.4 / np.sqrt(2), rel=0.1)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wav", "pcm_s24le", 44_100),
        ("a.wav", "pcm_f32le", 48_000),
        ("a.wav", "pcm_u8", 8000),
        ("a.wav", "pcm_mulaw", 8000),
        ("a.aiff", "pcm_s16be", 22_050),
        ("a.flac", "flac", 96_000),
        ("a.m4a", "aac", 44_100),
        ("a.mp3", "libmp3lame", 44_100),
        ("a.opus", "libopus", 48_000),
    ],
)
def test_any_sound_becomes_16_khz_mono_whatever_it_is_called(tmp_path, name, codec, rate):
    path = write_sound(tmp_path / name, codec, rate, [tone(rate)] * 2).rename(tmp_path / "A.JPG")
    assert_is_the_tone(read_sound(path))
    assert play(path)[0].damage is None


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1), (0, 0, 1, 0, 0, 0)])
def test_dead_or_inverted_channel_costs_nothing(tmp_path, gains):
    channels = [gain * tone(48_000) for gain in gains]
    assert_is_the_tone(read_sound(write_sound(tmp_path / "a.wav", "pcm_s16le", 48_000, channels)))


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    broken = tone(16_000)
    broken[100:103] = np.nan, np.inf, 1e30
    audio = read_sound(write_sound(tmp_path / "a.wav", "pcm_f32le", 16_000, [broken]))
    assert np.abs(audio).max() <= 1
    assert_is_the_tone(audio)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac")])
def test_cover_art_is_not_a_picture_of_the_speaker(tmp_path, name, codec):
    path = write_sound(tmp_path / name, codec, 44_100, [tone(44_100)], cover=True)
    with av.open(str(path)) as file:
        assert file.streams.video
    recording, events = play(path)
    assert not recording.has_picture
    assert {type(event) for event in events} == {Sound}


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_tag_is_obeyed(tmp_path, turns, mirrored):
    def tag(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    stored = np.rot90(PICTURE[:, ::-1] if mirrored else PICTURE, -turns)
    pixels = play(write_video(tmp_path / "a.mp4", [0, 0.04], stored, tag))[1][0].pixels
    assert np.abs(pixels.bgr().astype(int) - PICTURE).mean() < 4
    assert np.corrcoef(pixels.grey().ravel(), (PICTURE @ (1, 6, 3)).ravel())[0, 1] > 0.98


def test_narrow_pixels_are_stretched(tmp_path):
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    pixels = play(write_video(tmp_path / "a.mp4", [0, 0.04], prepare=tag))[1][0].pixels
    assert pixels.bgr().shape[:2] == pixels.grey().shape == (96, 240)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.ts"])
def test_uneven_frames_that_start_late_are_timed_from_zero(tmp_path, name):
    times_s = np.array([0, 0.04, 0.08, 0.5, 0.52, 2.0, 2.04])
    recording, events = play(write_video(tmp_path / name, times_s + 100))
    assert [event.at_s for event in events] == pytest.approx(times_s, abs=0.002)
    assert recording.damage is None
    assert recording.duration_s < 3


def test_files_joined_end_to_end_keep_time_going(tmp_path):
    path = write_video(tmp_path / "a.ts", np.arange(50) / 25)
    path.write_bytes(path.read_bytes() * 2)
    assert [event.at_s for event in play(path)[1]] == pytest.approx(np.arange(100) / 25, abs=0.01)


@pytest.mark.parametrize("sound_s", [0.5, 90])
def test_picture_and_sound_come_in_order_though_one_ends_early(tmp_path, sound_s):
    scene = empty_room(90, 32, 32)
    scene = type(scene)(scene.frames, tone(16_000, sound_s))
    events = play(scene.write(tmp_path / "a.mkv"))[1]
    assert [event.at_s for event in events] == sorted(event.at_s for event in events)
    assert sum(isinstance(event, Frame) for event in events) == len(scene.frames)
    assert sum(len(event.audio) for event in events if isinstance(event, Sound)) == len(scene.audio)


@pytest.mark.parametrize("name", ["a.mkv", "a.wav", "a.flac", "a.mp3"])
def test_truncated_file_gives_what_it_has_and_says_so(tmp_path, name):
    path = tmp_path / name
    if codec := {".wav": "pcm_s16le", ".flac": "flac", ".mp3": "libmp3lame"}.get(path.suffix):
        write_sound(path, codec, 16_000, [tone(16_000, 8)])
    else:
        empty_room(8, 64, 64).noisy().write(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    recording, events = play(path)
    assert 3 < events[-1].at_s < 5
    assert name in recording.damage
    assert "cut short" in recording.damage


def test_wav_from_a_pipe_is_whole(tmp_path):
    path = write_sound(tmp_path / "a.wav", "pcm_s16le", 16_000, [tone(16_000)])
    wav = bytearray(path.read_bytes())
    for at in (4, wav.index(b"data") + 4):
        wav[at : at + 4] = b"\xff" * 4
    path.write_bytes(wav)
    assert play(path)[0].damage is None


def test_video_that_lost_its_index_is_called_cut_short(tmp_path):
    path = empty_room(2, 64, 64).noisy().write(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadInputError, match=r"a\.mp4 .*cut short"):
        play(path)


def test_recording_past_the_limit_is_refused_before_decoding(tmp_path):
    path = write_video(tmp_path / "a.mkv", np.arange(0, 25 * 3600, 600))
    with pytest.raises(BadInputError, match="24 hours"), open_media(MediaFile("a", path)):
        pass


def test_upload_is_read_like_a_file(tmp_path):
    path = write_sound(tmp_path / "a.m4a", "aac", 16_000, [tone(16_000)])
    with open_media(MediaFile("a", io.BytesIO(path.read_bytes()))) as recording:
        assert_is_the_tone(np.concatenate([event.audio for event in recording.events()]))


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{}/a.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "playlist", "address"],
)
def test_media_never_opens_another_file_or_address(tmp_path, monkeypatch, script):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "other.ts", [0, 0.04])
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / "a.m3u8").write_text(script.format(server.getsockname()[1]))
        with pytest.raises(BadInputError, match="is not a photo, a recording or a video"):
            play(tmp_path / "a.m3u8")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_title_that_is_not_utf_8_does_not_cost_the_recording(tmp_path):
    path = tmp_path / "a.flac"
    with av.open(str(path), "w") as file:
        file.metadata["title"] = "K?che"
        stream = file.add_stream("flac", 16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(16_000)[None], "fltp", "mono")
        frame.sample_rate, frame.pts = 16_000, 0
        file.mux(stream.encode(frame) + stream.encode())
    path.write_bytes(path.read_bytes().replace(b"K?che", "Küche".encode("latin-1")))
    assert_is_the_tone(read_sound(path))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("late_h", [2, 36])
def test_one_late_timestamp_does_not_make_a_clip_long(tmp_path, name, late_h):
    times_s = np.arange(50) / 25
    recording, events = play(write_video(tmp_path / name, [*times_s, late_h * 3600]))
    assert [event.at_s for event in events] == pytest.approx([*times_s, 2], abs=0.01)
    assert recording.damage is None


def test_24_bits_in_32_bit_words_are_refused_as_that(tmp_path):
    pcm = ((tone(16_000) * 2**23).astype("<i4") << 8).tobytes()
    layout = struct.pack("<HHIIHHHHI", 0xFFFE, 1, 16_000, 64_000, 4, 32, 22, 24, 4)
    whole_numbers = bytes.fromhex("0100000000001000800000aa00389b71")
    chunks = [(b"fmt ", layout + whole_numbers), (b"data", pcm)]
    body = b"WAVE" + b"".join(tag + struct.pack("<I", len(part)) + part for tag, part in chunks)
    (path := tmp_path / "a.wav").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    with pytest.raises(BadInputError, match=r"a\.wav holds 24-bit sound in 32-bit words"):
        play(path)
