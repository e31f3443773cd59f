"""A file stands in for the device's node, and an MJPEG server for its pictures.

scripts/check-service does the same with the kernel's V4L2 camera and a program of another user.
"""

import os
from contextlib import closing

import pytest

from kinfolk import clock
from kinfolk.sensing.events import SensorState
from kinfolk.sources.live import capture
from kinfolk.sources.live.sharing import Rivals
from kinfolk.words import Modality
from tests.support.mjpeg import Mjpeg
from tests.support.sensors import Watched, capturing_children
from tests.support.wyoming_microphone import WyomingMicrophone


@pytest.fixture
def node(tmp_path):
    (tmp_path / "video0").touch()
    return tmp_path / "video0"


def test_a_program_that_only_lists_cameras_is_no_rival(node):
    with closing(Rivals(node)) as rivals:
        os.close(os.open(node, os.O_RDONLY))
        assert not rivals.want_it()


def test_a_program_that_holds_the_camera_or_has_tried_it_is_a_rival(node):
    with closing(Rivals(node)) as rivals:
        with node.open("r+b"):
            assert rivals.want_it()
        assert rivals.want_it()
        assert not rivals.want_it()


def test_the_camera_is_lent_and_taken_back_while_listening_goes_on(node, monkeypatch):
    monkeypatch.setattr(capture, "LENT_S", 2.0)
    with Mjpeg() as camera, WyomingMicrophone() as microphone:
        request = {"source": camera.url, "device": False, "pictures": True, "sound": False}
        monkeypatch.setattr(capture.v4l2, "find_camera", lambda source: node)
        monkeypatch.setattr(capture, "_camera_request", lambda device: request)
        with Watched("default", microphone.url) as room:
            room.more_frames(3)
            room.until_state(Modality.VOICE, SensorState.WORKING)
            with node.open("r+b"):
                room.until_state(Modality.FACE, SensorState.LENT)
                assert not any("stream" in command for command in capturing_children().values())
                room.more_sound(0.5)
            closed_s = clock.now_s()
            assert room.until_state(Modality.FACE, SensorState.WORKING).at_s > closed_s + 1.9
            assert room.changes(Modality.VOICE)[-1].at_s < closed_s
