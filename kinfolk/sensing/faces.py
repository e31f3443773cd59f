"""What is remembered of one face while it is followed."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from kinfolk.sensing.geometry import cut, square_around
from kinfolk.sensing.pixels import Grey
from kinfolk.values import Box, Detection, Landmarks, Look, Track

GLIMPSE_PX = 96
GLIMPSE_TIMES = 1.5
_KEPT_LOOKS = 5
_KEPT_GLIMPSES = 300


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A small grey copy of a face in one frame."""

    at_s: float
    region: Box
    grey: Grey
    landmarks: Landmarks | None
    """In the frame's pixels, if the detector ran on this frame."""


class Face:
    def __init__(self, track_id: int, look: Look) -> None:
        self.id = track_id
        self.first_s = self.last_s = self.found_s = look.at_s
        self.box = look.box
        self.region = square_around(look.box, GLIMPSE_TIMES)
        self.looks = deque([look], maxlen=_KEPT_LOOKS)
        self.glimpses: deque[Glimpse] = deque(maxlen=_KEPT_GLIMPSES)
        self.steady = False

    def track(self) -> Track:
        return Track(self.id, self.first_s, self.last_s, self.box, tuple(self.looks))

    def similarity(self, look: Look) -> float:
        return float(np.mean([known.embedding @ look.embedding for known in self.looks]))

    def glimpse(self, at_s: float, grey: Grey, found: Detection | None) -> None:
        if found:
            self.box, self.found_s = found.box, at_s
            self.region = square_around(found.box, GLIMPSE_TIMES)
        self.last_s = at_s
        small = cut(grey, self.region, GLIMPSE_PX / self.region.width)
        self.glimpses.append(Glimpse(at_s, self.region, small, found.landmarks if found else None))
