"""Trying sensors before a room is given them."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from kinfolk.errors import BadInputError, RefusedError
from tests.support import samples
from tests.support.long_videos import long_video
from tests.support.reviewing import running
from tests.support.rtsp import BALL, Rtsp
from tests.support.scenes import read_scene
from tests.support.servers import free_port, wait_for


@pytest.fixture
def home(networks, tmp_path):
    with running(networks, tmp_path / "household.db") as home:
        yield home


@pytest.fixture
def deaf_camera():
    """It takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"rtsp://127.0.0.1:{listener.getsockname()[1]}/camera"


def tried(home, camera):
    return home.call("trials.sensors", {"camera": camera, "camera_sound": True})


def test_no_file_is_tried_and_nothing_in_a_pause(home):
    for source in str(samples.photo("Ada")), f"file://{samples.photo('Ada')}":
        for sensor in "camera", "microphone":
            with pytest.raises(BadInputError, match="whole address"):
                home.call("trials.sensors", {sensor: source})
    home.call("presence.pause")
    with pytest.raises(RefusedError, match="paused"):
        tried(home, f"rtsp://127.0.0.1:{free_port()}/camera")


@pytest.mark.slow
@pytest.mark.parametrize(("size", "is_small"), [((480, 360), False), ((80, 60), True)])
def test_a_camera_gives_its_picture_its_sound_and_a_faces_width(home, tmp_path, size, is_small):
    scene = read_scene(samples.video("Ada", 0, 8)).sized(*size)
    with Rtsp.playing(scene.write(tmp_path / "ada.mkv")) as camera:
        found = tried(home, camera.url)
    seen = found["camera"]
    assert (tuple(seen["size_px"]), seen["face_is_small"]) == (size, is_small)
    assert 0.1 < seen["face_px"] / size[0] < 0.5
    assert (found["microphone"]["works"], found["microphone"]["trouble"]) == (True, None)


@pytest.mark.slow
def test_each_failure_has_its_cause_and_no_password(home, deaf_camera):
    with Rtsp(BALL, "s3cret") as camera:
        causes = {
            camera.url.replace("s3cret", "s3cret2"): "login was refused",
            f"{camera.url}2": "no such stream",
            f"rtsp://admin:s3cret@127.0.0.1:{free_port()}/camera": "Connection refused",
            # The resolver turns down an empty label by itself, and asks no server.
            "rtsp://admin:s3cret@no..camera.invalid/camera": "no host of that name",
            deaf_camera: "does not answer",
        }
        for url, cause in causes.items():
            found = tried(home, url)
            assert cause in found["camera"]["trouble"]
            assert "s3cret" not in str(found)
        found = tried(home, camera.url)
    assert (found["camera"]["works"], found["camera"]["face_px"]) == (True, None)
    assert "no sound" in found["microphone"]["trouble"]


@pytest.mark.slow
def test_one_is_tried_at_a_time_and_a_pause_ends_it(home, deaf_camera):
    with ThreadPoolExecutor() as pool:
        first = pool.submit(tried, home, deaf_camera)
        wait_for(lambda: home.opened.control.has_sitting)
        with pytest.raises(RefusedError, match="Another sensor"):
            tried(home, deaf_camera)
        home.call("presence.pause")
        assert not home.opened.control.has_sitting
        with pytest.raises(RefusedError, match="paused"):
            first.result()


@pytest.mark.slow
def test_a_room_lends_the_camera_that_is_tried_but_not_during_a_sitting(networks, tmp_path):
    with (
        Rtsp.playing(long_video("Ada", tmp_path / "ada.mkv"), "s3cret") as camera,
        running(networks, tmp_path / "household.db", camera.url) as home,
        ThreadPoolExecutor() as pool,
    ):
        control = home.opened.control
        trial = pool.submit(home.call, "trials.sensors", {"room": "Kitchen", "microphone": "none"})
        wait_for(lambda: not control.is_open("Kitchen"), "the loan")
        assert trial.result()["camera"]["works"]
        wait_for(lambda: control.is_open("Kitchen"), "its return")
        with (
            control.enrolling(home.household.settings.room()),
            pytest.raises(RefusedError, match="being enrolled"),
        ):
            tried(home, camera.url)
