"""What a room's camera sees just now, with the names that its faces have."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass

import cv2

from kinfolk.daemon.room import LiveRoom
from kinfolk.sensing.vision.geometry import shrink

_LONGEST_SIDE_PX = 960
_JPEG_QUALITY = 75


@dataclass(frozen=True)
class Framed:
    person: str | None
    box: tuple[float, float, float, float]
    """x, y, width and height as fractions of the picture."""


@dataclass(frozen=True)
class Preview:
    jpeg: str
    """In Base64, so that a picture and its faces travel together."""
    faces: list[Framed]


def preview(room: LiveRoom, names: Mapping[str, str]) -> Preview | None:
    """Runs on the asker's thread, so a preview that nobody watches costs nothing."""
    frame, tracks = room.pipeline.perception.latest, room.tracks
    if frame is None:
        return None
    picture = frame.pixels.bgr()
    height, width = picture.shape[:2]
    if (scale := _LONGEST_SIDE_PX / max(width, height)) < 1:
        picture = shrink(picture, max(round(width * scale), 1), max(round(height * scale), 1))
    _, jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))
    framed = []
    for track in tracks:
        box = track.face.box
        fractions = box.x / width, box.y / height, box.width / width, box.height / height
        framed.append(Framed(names.get(track.verdict.person_id or ""), fractions))
    return Preview(base64.b64encode(jpeg.tobytes()).decode(), framed)
