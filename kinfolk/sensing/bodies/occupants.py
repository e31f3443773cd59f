"""The bodies that are followed in one room, which every step of tracking works on."""

import math
from dataclasses import dataclass, field, replace

from kinfolk.sensing.bodies.background import Background
from kinfolk.sensing.bodies.parameters import BodyParameters
from kinfolk.sensing.bodies.tracklet import BodyTracklet
from kinfolk.values import Box

MAX_BODIES = 24
_JUST_LAID_S = 2.0


@dataclass(eq=False)
class Occupants:
    """Boxes are in the thumbnail's pixels."""

    room: Background
    parameters: BodyParameters
    scale: float
    """From the thumbnail to the picture."""
    at_s: float
    bodies: list[BodyTracklet] = field(default_factory=list)
    lost_in_dark: list[BodyTracklet] = field(default_factory=list)
    """Those who were not in their place when the light came back, a moment ago."""
    cut_s: float = -math.inf
    """When the camera last cut to another view."""

    @property
    def boxes(self) -> list[Box]:
        return [body.box for body in self.bodies]

    @property
    def taken(self) -> list[Box]:
        """Where the room may be hidden. A box under a face may be of the shoulders alone."""
        height = self.room.frame.height
        return [replace(b.box, height=height - b.box.y) if b.face else b.box for b in self.bodies]

    def begin(self, box: Box) -> BodyTracklet | None:
        if len(self.bodies) >= MAX_BODIES or not box.area:
            return None
        self.bodies.append(body := BodyTracklet(box, self.at_s))
        if self.at_s - self.room.laid_s < _JUST_LAID_S or self.room.shows(box):
            self.room.doubt(box)
            body.is_proven, body.is_doubtful = False, True
        return body

    def end(self, body: BodyTracklet) -> None:
        self.bodies.remove(body)
