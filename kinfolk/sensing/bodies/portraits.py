"""Where pictures hang. Somebody who brushes past one can make its face seem to move."""

from collections.abc import Sequence
from dataclasses import dataclass

from kinfolk.sensing.bodies.edges import Levels, correlation
from kinfolk.sensing.bodies.heads import FaceInView
from kinfolk.sensing.bodies.occupants import Occupants
from kinfolk.sensing.vision.geometry import grown, iou, overlap, side
from kinfolk.values import Box

MAX_PORTRAITS = 32
_MIN_PLACE_PX = 9
_SAME_PLACE = 0.5
_HANGS_S = 2.0
"""For which a face must have been lifeless, and part of the room."""
_HALF_HIDDEN = 0.4
"""The correlation with itself that a picture keeps behind a shoulder."""
_STIRS = 2
"""Steps in which it must then move with nobody near, as a sleeper who wakes does."""


@dataclass(eq=False)
class _Portrait:
    box: Box
    since_s: float
    edges: Levels
    stirs: int = 0


class Portraits:
    def __init__(self) -> None:
        self.ids: set[int] = set()
        """The faces in view that are pictures, whatever signs of life they have given."""
        self._known: list[_Portrait] = []

    def see(self, here: Occupants, faces: Sequence[FaceInView]) -> list[FaceInView]:
        """Return the faces, with no life in the pictures."""
        self.ids = {face.id for face in faces if self._is_picture(here, face)}
        return [face._replace(alive=False) if face.id in self.ids else face for face in faces]

    def dismiss(self, face: Box) -> None:
        """The face has been seen to speak, so it is somebody who was sitting still."""
        self._known = [p for p in self._known if iou(p.box, face) <= _SAME_PLACE]

    def _is_picture(self, here: Occupants, face: FaceInView) -> bool:
        known = next((p for p in self._known if iou(p.box, face.box) > _SAME_PLACE), None)
        if known is None:
            if not face.alive and is_part_of_room(here, face.box):
                new = _Portrait(face.box, here.at_s, here.room.now.edges)
                self._known = [*self._known[1 - MAX_PORTRAITS :], new]
            return False
        if correlation(known.edges, here.room.now.edges, _place(known.box)) < _HALF_HIDDEN:
            return False
        is_alone = not any(overlap(grown(face.box, 1), box) for box in here.boxes)
        known.stirs += is_alone and here.room.has_just_moved(face.box)
        if face.alive and (here.at_s - known.since_s < _HANGS_S or known.stirs >= _STIRS):
            self._known.remove(known)
            return False
        return True


def is_part_of_room(here: Occupants, face: Box) -> bool:
    return here.room.shows(_place(face))


def _place(face: Box) -> Box:
    return grown(face, max(0, (_MIN_PLACE_PX / side(face) - 1) / 2))
