import os
import signal
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest

from kinfolk import clock
from kinfolk.sensing.events import Frame, SensorState
from kinfolk.sensing.vision.pixels import VideoPixels
from kinfolk.sources.live import connection, repeats
from kinfolk.sources.live.children.pace import Attention
from kinfolk.sources.live.shared_pixels import SharedPixels
from kinfolk.words import Modality
from tests.support.mjpeg import Mjpeg, noisy_picture
from tests.support.rtsp import BALL, Rtsp
from tests.support.sensors import Watched, capturing_children, pitch_hz
from tests.support.servers import free_port, wait_for

FACE, VOICE = Modality
WORKING, UNAVAILABLE = SensorState.WORKING, SensorState.UNAVAILABLE


def test_an_rtsp_cameras_picture_and_sound_come_through_one_connection():
    with Rtsp() as camera, Watched(camera.url, camera.url) as room:
        room.more_frames(25)
        assert pitch_hz(room.more_sound(1)) == pytest.approx(440, abs=3)
        frames = room.of(Frame)[-20:]
        assert len(capturing_children()) == 1
    assert frames[-1].pixels.bgr().shape == (240, 320, 3)
    assert np.median(np.diff([frame.at_s for frame in frames])) == pytest.approx(0.04, abs=0.001)
    assert not capturing_children()


def test_a_camera_with_no_sound_still_gives_pictures():
    with Rtsp(BALL) as camera, Watched(camera.url, camera.url) as room:
        assert "has no sound" in room.until_state(VOICE, UNAVAILABLE).detail
        assert room.more_frames(3)


def test_a_stream_that_is_missing_killed_or_frozen_returns_with_one_line_each_way(logged, caplog):
    camera = Rtsp(password="s3cr3t/@#")
    with Watched(camera.url) as room:
        assert "Connection refused" in room.until_state(FACE, UNAVAILABLE).detail
        with camera:
            for fault, cure in ((camera.kill, camera.start), (camera.freeze, camera.thaw)):
                room.until_state(FACE, WORKING)
                fault()
                room.until_state(FACE, UNAVAILABLE)
                cure()
            room.until_state(FACE, WORKING)
            (child,) = capturing_children()
            shown = [Path(f"/proc/{child}/{part}").read_text() for part in ("cmdline", "environ")]
            room.sensors.close()
    assert logged() == ["WARNING", "INFO"] * 3
    assert "s3cr3t" not in caplog.text + str(room.changes(FACE)) + str(shown)


def test_a_wrong_password_is_named_as_the_cause_but_not_shown(logged, caplog):
    with Rtsp(password="right") as camera, Watched(camera.url.replace("right", "wr0ng")) as room:
        assert "login was refused" in room.until_state(FACE, UNAVAILABLE).detail
    assert "wr0ng" not in caplog.text


def test_a_wrong_path_is_named_as_the_cause():
    with Mjpeg() as camera, Watched(camera.url + "s") as room:
        assert "no such stream" in room.until_state(FACE, UNAVAILABLE).detail


@pytest.mark.parametrize(
    ("size", "arrives"), [((250, 333), (250, 333)), ((1440, 2560), (1080, 1920))]
)
def test_pictures_keep_their_colours_and_huge_ones_are_scaled_down(size, arrives):
    picture = np.full((*size, 3), (200, 120, 30), np.uint8)
    picture[:, size[1] // 2 :] = (20, 60, 220)
    with Mjpeg(lambda: picture) as camera, Watched(camera.url) as room:
        seen = room.more_frames(1)[0].pixels.bgr()
    assert seen.shape[:2] == arrives
    assert np.abs(seen[-5, [5, -5]].astype(int) - picture[-5, [5, -5]]).max() < 6


def test_a_proxy_in_the_environment_is_not_given_the_camera(monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    with Mjpeg() as camera, Watched(camera.url) as room:
        room.until(lambda: len(room.changes(FACE)) > 1)
    assert room.changes(FACE)[1].state is WORKING


def test_mjpeg_is_stamped_as_it_arrives_and_not_at_a_guessed_rate():
    with Mjpeg(interval_s=0.2) as camera, Watched(camera.url) as room:
        frames = room.more_frames(8)
    assert np.median(np.diff([frame.at_s for frame in frames[3:]])) > 0.15
    assert frames[-1].at_s < clock.now_s()


def test_a_camera_that_repeats_its_last_frame_is_unavailable_until_it_changes(logged, monkeypatch):
    monkeypatch.setattr(repeats, "DEAD_AFTER_S", 1.0)
    monkeypatch.setattr(connection, "REOPEN_S", 1.0)
    last = noisy_picture()
    with Mjpeg(lambda: last) as camera, Watched(camera.url) as room:
        assert "same picture" in room.until_state(FACE, UNAVAILABLE).detail
        frames, first_child = len(room.of(Frame)), capturing_children()
        room.until(lambda: capturing_children() not in ({}, first_child))
        assert len(room.of(Frame)) == frames
        camera.picture = noisy_picture
        room.until_state(FACE, WORKING)
        room.sensors.close()
    assert logged() == ["INFO", "WARNING", "INFO"]


@pytest.mark.parametrize("fault", [signal.SIGSEGV, signal.SIGSTOP])
def test_a_decoder_that_crashes_or_hangs_is_replaced_and_nothing_leaks(fault, monkeypatch):
    monkeypatch.setattr(connection, "STALL_S", 1.5)
    with Mjpeg() as camera:
        before = len(list(Path("/proc/self/fd").iterdir()))
        with Watched(camera.url) as room:
            room.until_state(FACE, WORKING)
            os.kill(*capturing_children(), fault)
            room.until_state(FACE, UNAVAILABLE)
            room.until_state(FACE, WORKING)
        del room  # Its pictures keep open the memory that they lie in.
        wait_for(lambda: len(list(Path("/proc/self/fd").iterdir())) <= before, "files to close")
    assert not capturing_children()


def test_a_hanging_child_dies_with_its_parent():
    with Mjpeg() as camera:
        script = (
            "from tests.support.sensors import Watched\n"
            f"Watched({camera.url!r}).more_frames(1); print(flush=True); input()"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        root = Path(__file__).parents[3]
        with subprocess.Popen([sys.executable, "-c", script], cwd=root, **pipes) as parent:
            parent.stdout.readline()
            (child,) = capturing_children(parent.pid)
            os.kill(child, signal.SIGSTOP)
            parent.kill()

    def has_died():
        try:
            return "State:\tZ" in Path(f"/proc/{child}/status").read_text()
        except (FileNotFoundError, ProcessLookupError):
            return True

    wait_for(has_died, "the child to die", 30)


@pytest.mark.parametrize("child", ["stream", "microphone"])
def test_a_child_imports_nothing_heavy(child):
    script = f"import sys, kinfolk.sources.live.children.{child}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "cv2", "pydantic"} & set(modules)


def test_a_resting_camera_hands_over_fewer_frames_until_it_is_woken():
    with Rtsp(BALL) as camera, Watched(camera.url) as room:
        for attention, interval_s in ((Attention.REST, 0.12), (Attention.WATCH, 0.04)):
            room.sensors.attend(attention)
            room.until(
                lambda s=interval_s: (
                    np.allclose(
                        np.diff([0, *(frame.at_s for frame in room.of(Frame))][-5:]), s, atol=0.005
                    )
                    and len(room.of(Frame)) > 5
                )
            )
            assert room.events[-1].at_s - room.events[-2].at_s == pytest.approx(
                interval_s, abs=0.005
            )


def test_frames_that_come_in_bunches_are_all_there_and_each_its_own():
    with Rtsp(BALL) as camera, Watched(camera.url) as room:
        room.sensors.attend(Attention.FOLLOW)
        frames = room.more_frames(40)[-20:]
    assert np.median(np.diff([frame.at_s for frame in frames])) == pytest.approx(0.04, abs=0.005)
    assert len({frame.pixels.grey().tobytes() for frame in frames}) > len(frames) / 2


def test_a_picture_that_is_still_looked_at_is_not_written_over():
    with Mjpeg() as camera, Watched(camera.url) as room:
        grey = room.more_frames(1)[0].pixels.grey()[5:]
        as_it_was = grey.copy()
        for _ in range(6):
            room.events.clear()
            room.more_frames(1)
    assert np.array_equal(grey, as_it_was)


@pytest.mark.parametrize("layout", ["yuv420p", "yuvj422p", "yuyv422", "gray"])
@pytest.mark.parametrize("aspect", [1.0, 1.5])
def test_a_shared_picture_looks_as_the_decoded_one_does(layout, aspect):
    frame = av.VideoFrame.from_ndarray(noisy_picture()[:50, :70], "bgr24").reformat(format=layout)
    header = {
        "size": (70, 50),
        "format": layout,
        "colours": (frame.colorspace, frame.color_range),
        "line_sizes": [plane.line_size for plane in frame.planes],
        "aspect": aspect,
    }
    shared = SharedPixels(np.frombuffer(b"".join(map(bytes, frame.planes)), np.uint8), header)
    assert np.array_equal(shared.grey(), VideoPixels(frame, aspect).grey())
    assert np.array_equal(shared.bgr(), VideoPixels(frame, aspect).bgr())
