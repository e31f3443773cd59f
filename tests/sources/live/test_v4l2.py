import fcntl
import struct
from pathlib import Path

import pytest

from kinfolk.errors import KinfolkError
from kinfolk.sensing.events import SensorState
from kinfolk.sources.live.v4l2 import Camera, as_camera, list_cameras
from kinfolk.words import Modality
from tests.support.sensors import Watched, capturing_children

NODE = Path("/dev/video0")


def capability(device_caps, driver=b"uvcvideo"):
    """A `v4l2_capability` of a device that has both a picture node and a metadata node."""
    return struct.pack("16s32s32sIII12x", driver, b"Webcam", b"usb-1", 1, 0x84A00001, device_caps)


@pytest.mark.parametrize(
    ("described", "formats", "camera"),
    [
        (capability(0x04200001), {b"MJPG", b"YUYV"}, Camera(NODE, "Webcam", infrared=False)),
        (capability(0x04200001), {b"GREY"}, Camera(NODE, "Webcam", infrared=True)),
        (capability(0x04A00000), set(), None),
        (capability(0x04208001), {b"YUYV"}, None),
        (capability(0x24200001), {b"YUYV"}, None),
        (capability(0x04200001, b"bcm2835-isp"), {b"YUYV"}, None),
    ],
    ids=["colour", "infrared", "metadata", "codec", "raw sensor", "image processor"],
)
def test_a_camera_is_told_from_other_nodes(described, formats, camera):
    assert as_camera(NODE, described, formats) == camera


def test_a_node_that_answers_no_query_is_not_listed(tmp_path):
    (tmp_path / "video0").touch()
    assert list_cameras(tmp_path) == []


@pytest.mark.parametrize(
    ("source", "why"),
    [("977", "not plugged in"), ("/dev/v4l/by-id/gone", "not plugged in"), ("/dev/null", "not a")],
)
def test_a_missing_camera_says_so_and_costs_no_process(source, why):
    with Watched(camera=source) as room:
        assert why in room.until_state(Modality.FACE, SensorState.UNAVAILABLE).detail
        assert not capturing_children()


@pytest.mark.parametrize(
    "described", [capability(0x24A00001, b"isys"), capability(0x04201000, b"ipu3-cio2")]
)
def test_a_laptops_raw_sensor_is_said_to_need_libcamera(described, tmp_path, monkeypatch):
    def driver(fd, request, argument):
        if len(argument) != len(described):
            raise OSError("The list of formats has ended.")
        return described

    monkeypatch.setattr(fcntl, "ioctl", driver)
    (tmp_path / "video0").touch()
    with pytest.raises(KinfolkError, match=r"libcamera.*RTSP"):
        list_cameras(tmp_path)
    with Watched(camera="/dev/null") as room:
        assert "libcamera" in room.until_state(Modality.FACE, SensorState.UNAVAILABLE).detail
