"""Which face a picture is about, and which looks at a face are new."""

import math
from collections.abc import Sequence

from kinfolk.sensing.events import Frame
from kinfolk.sensing.vision.geometry import centre, side
from kinfolk.values import Box, Look, Track

_MAIN_RATIO = 1.6
_OFF_CENTRE_COST = 2.0
"""A face halfway to the edge counts as half its size."""


def main_box(boxes: Sequence[Box], width: int, height: int) -> Box | None:
    """Return the only face, or one so much larger and more central that the rest are bystanders."""

    def prominence(box: Box) -> float:
        x, y = centre(box)
        off_centre = 2 * math.hypot(x - width / 2, y - height / 2) / max(width, height)
        return side(box) / (1 + _OFF_CENTRE_COST * off_centre)

    ranked = sorted(boxes, key=prominence, reverse=True)
    if ranked and all(prominence(ranked[0]) >= _MAIN_RATIO * prominence(b) for b in ranked[1:]):
        return ranked[0]
    return None


def main_track(tracks: Sequence[Track], frame: Frame) -> Track | None:
    height, width = frame.pixels.grey().shape
    main = main_box([track.box for track in tracks], width, height)
    return next((track for track in tracks if track.box is main), None)


class NewLooks:
    """Tracks repeat their latest looks. This passes each one on once."""

    def __init__(self) -> None:
        self._latest: dict[int, Look] = {}

    def of(self, tracks: Sequence[Track]) -> list[tuple[Track, Look]]:
        before, self._latest = self._latest, {track.id: track.looks[-1] for track in tracks}
        return [(t, t.looks[-1]) for t in tracks if t.looks[-1] is not before.get(t.id)]
