"""What a room's camera sees just now, with the names that its faces have."""

from collections.abc import Mapping
from dataclasses import dataclass

from kinfolk.clock import now_s
from kinfolk.daemon.room import LiveRoom
from kinfolk.sensing.vision.jpeg import base64_jpeg


@dataclass(frozen=True)
class Framed:
    person: str | None
    box: tuple[float, float, float, float]
    """x, y, width and height as fractions of the picture."""


@dataclass(frozen=True)
class Preview:
    jpeg: str
    faces: list[Framed]


def preview(room: LiveRoom, names: Mapping[str, str]) -> Preview | None:
    """Runs on the asker's thread, so a preview that nobody watches costs nothing."""
    room.rouse(now_s())
    frame, tracks = room.pipeline.perception.latest, room.tracks
    if frame is None:
        return None
    picture = frame.pixels.bgr()
    height, width = picture.shape[:2]
    framed = []
    for track in tracks:
        box = track.face.box
        fractions = box.x / width, box.y / height, box.width / width, box.height / height
        framed.append(Framed(names.get(track.verdict.person_id or ""), fractions))
    return Preview(base64_jpeg(picture), framed)
