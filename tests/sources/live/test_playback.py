import subprocess

import cv2
import pytest

from kinfolk import clock
from kinfolk.sensing.events import Frame, SensorState, Sound
from kinfolk.sources.live import playback, repeats
from kinfolk.words import Modality
from tests.support.mjpeg import noisy_picture
from tests.support.sensors import Watched, joined

FACE, VOICE = Modality


def record(path, *sources):
    inputs = [word for source in sources for word in ("-f", "lavfi", "-i", source)]
    codecs = ["-c:v", "mjpeg", "-c:a", "pcm_s16le"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *codecs, path], check=True)
    return path


def test_a_file_plays_in_real_time_with_picture_and_sound_in_step_and_then_ends(tmp_path):
    flash = "color=black:s=64x48:d=1.5,negate=enable='gte(t,1)'"
    video = record(tmp_path / "clap.mkv", flash, "aevalsrc='gte(t,1)*sin(3000*t)':d=1.5")
    began_s = clock.now_s()
    with Watched(video, video) as room:
        ended = room.until_state(VOICE, SensorState.ENDED)
        room.until_state(FACE, SensorState.ENDED)
    seen = next(frame for frame in room.of(Frame) if frame.pixels.grey().mean() > 128)
    heard = next(sound for sound in room.of(Sound) if sound.audio.max() > 0.5)
    assert seen.at_s == pytest.approx(heard.at_s + (heard.audio > 0.5).argmax() / 16_000, abs=0.005)
    assert len(joined(room.of(Sound))) == pytest.approx(24_000, abs=400)
    assert ended.at_s - began_s > 1.4


def test_a_still_scene_in_a_file_is_not_a_dead_camera(tmp_path, monkeypatch):
    monkeypatch.setattr(repeats, "DEAD_AFTER_S", 0)
    video = record(tmp_path / "still.mkv", "color=gray:s=64x48:d=1.3")
    with Watched(video, video) as room:
        room.until_state(FACE, SensorState.ENDED)
    assert SensorState.UNAVAILABLE not in [change.state for change in room.changes(FACE)]
    assert room.changes(VOICE)[-1].detail == "The file has no sound."


def test_a_missing_file_is_named_and_played_when_it_appears(tmp_path, monkeypatch):
    monkeypatch.setattr(playback, "RETRY_S", 0.05)
    with Watched(tmp_path / "late.png") as room:
        assert "late.png" in room.until_state(FACE, SensorState.UNAVAILABLE).detail
        cv2.imwrite(str(tmp_path / "late.png"), noisy_picture())
        assert room.more_frames(2)[0].pixels.bgr().shape == (240, 320, 3)
