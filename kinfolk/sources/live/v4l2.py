"""Finds the machine's cameras, among the other nodes that V4L2 makes for them."""

import fcntl
import os
import struct
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kinfolk.installation import how_to_allow_camera
from kinfolk.settings import DEFAULT_SENSOR
from kinfolk.sources.live.children.link import CaptureError

_QUERYCAP, _CAPABILITY = 0x80685600, struct.Struct("16s32s32s4xII12x")
_ENUM_FMT, _FORMAT = 0xC0405602, struct.Struct("II36x4s16x")
_VIDEO_CAPTURE, _HAS_DEVICE_CAPS = 0x1, 0x80000000
_MEMORY_TO_MEMORY, _NEEDS_LIBCAMERA = 0x4000 | 0x8000, 0x20000000
_MAX_FORMATS = 256
_COLOURLESS = {b"GREY", b"Y8I ", b"Y10 ", b"Y12 ", b"Y12I", b"Y16 ", b"Z16 "}
_NOT_CAMERAS = {"bcm2835-isp", "pispbe"}
"""The Raspberry Pi's image processors claim to capture."""
_RAW_DRIVERS = {"ipu3-cio2", "isys"}
"""Intel's, which need libcamera and on some kernels do not say so."""
_RAW_SENSOR = (
    "This machine's camera works only through libcamera, which Kinfolk cannot use. Plug in a USB "
    "webcam, or serve this one with go2rtc or MediaMTX and name its RTSP address as the camera."
)
_NO_ACCESS = f"This account may not use it. {how_to_allow_camera()}"
_SEE_DOCTOR = "A room's settings on the page list the cameras, and so does kinfolk doctor."


@dataclass(frozen=True)
class Camera:
    path: Path
    name: str
    infrared: bool
    """It offers no colour: the second sensor of a laptop that unlocks by face, or a depth map."""


def list_cameras(dev: Path = Path("/dev")) -> list[Camera]:
    """Return the cameras, the best default first. Raises if the only ones cannot be used."""
    cameras, obstacle = [], None
    for path in sorted(dev.glob("video[0-9]*"), key=lambda path: (len(path.name), path.name)):
        try:
            cameras.append(_camera_at(path))
        except CaptureError as error:
            obstacle = error
        except OSError:
            continue
    found = sorted(filter(None, cameras), key=lambda camera: camera.infrared)
    if obstacle and not found:
        raise obstacle
    return found


def find_camera(source: str) -> Path:
    """Return the device that `default`, a number or a path means now."""
    if source == DEFAULT_SENSOR:
        if cameras := list_cameras():
            return cameras[0].path
        raise CaptureError("No camera was found. Plug one in, or name a URL as the camera.")
    path = Path(f"/dev/video{source}" if source.isdecimal() else source)
    try:
        if _camera_at(path):
            return path
    except FileNotFoundError:
        raise CaptureError(f"It is not plugged in. {_SEE_DOCTOR}") from None
    except OSError:
        pass
    raise CaptureError(f"It is not a camera. {_SEE_DOCTOR}")


def lasting_path(camera: Camera) -> Path:
    """Return a name for the camera that survives plugging others in, if udev made one."""
    links = sorted(Path("/dev/v4l/by-id").glob("*"))
    return next((link for link in links if link.resolve() == camera.path), camera.path)


def _camera_at(path: Path) -> Camera | None:
    """Raise CaptureError for a camera that cannot be used."""
    try:
        # Read-only, which tells a daemon that has the camera that nobody wants to take it.
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except PermissionError:
        raise CaptureError(_NO_ACCESS) from None
    try:
        capability = fcntl.ioctl(fd, _QUERYCAP, bytes(_CAPABILITY.size))
        formats = set()
        with suppress(OSError):  # The list ends with an error.
            for index in range(_MAX_FORMATS):
                entry = fcntl.ioctl(fd, _ENUM_FMT, _FORMAT.pack(index, _VIDEO_CAPTURE, b""))
                formats.add(_FORMAT.unpack(entry)[2])
    finally:
        os.close(fd)
    if _is_raw_sensor(capability):
        raise CaptureError(_RAW_SENSOR)
    return as_camera(path, capability, formats)


def as_camera(path: Path, capability: bytes, formats: set[bytes]) -> Camera | None:
    """Judge a node by its `v4l2_capability` and the pixel formats that it offers."""
    driver, card, can = _unpack(capability)
    if (
        not can & _VIDEO_CAPTURE
        or can & (_MEMORY_TO_MEMORY | _NEEDS_LIBCAMERA)
        or driver in _NOT_CAMERAS
    ):
        return None
    return Camera(path, card, infrared=formats <= _COLOURLESS)


def _is_raw_sensor(capability: bytes) -> bool:
    driver, _, can = _unpack(capability)
    return driver in _RAW_DRIVERS or bool(can & _NEEDS_LIBCAMERA and driver not in _NOT_CAMERAS)


def _unpack(capability: bytes) -> tuple[str, str, int]:
    """Return the driver, the device's name and what this node can do."""
    driver, card, _, whole_device, this_node = _CAPABILITY.unpack(capability)
    can = this_node if whole_device & _HAS_DEVICE_CAPS else whole_device
    return _text(driver), _text(card), can


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="replace")
