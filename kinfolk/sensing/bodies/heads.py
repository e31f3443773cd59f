"""Which body a face belongs to, by where a head can be."""

import math
from typing import NamedTuple

from kinfolk.sensing.vision.geometry import centre, side
from kinfolk.values import Box

_BODY_SIDES = 3.0, 5.0
"""Shoulders and trunk, in sides of the face. The legs are often out of view."""


class FaceInView(NamedTuple):
    id: int
    box: Box
    angle: float
    alive: bool
    on_screen: bool
    """It lies within the outline of a screen, on it or in front of it."""
    is_in_front: bool
    """That screen is off, or has cut to another picture behind this face."""


def body_under(face: Box, angle: float) -> Box:
    """Guess at the body of a face that has this roll."""
    (x, y), size, roll = centre(face), side(face), math.radians(angle)
    across, along = (size * sides for sides in _BODY_SIDES)
    sin, cos, reach = math.sin(roll), math.cos(roll), along / 2 - 0.8 * size
    width, height = abs(across * cos) + abs(along * sin), abs(across * sin) + abs(along * cos)
    return Box(x - reach * sin - width / 2, y + reach * cos - height / 2, width, height)


def off_head(face: Box, body: Box) -> float:
    """Return how far a face is from the top middle of a body, in sides of the face.

    It is infinite if the face cannot be that body's.
    """
    (x, y), size = centre(face), side(face)
    across, down = abs(x - centre(body)[0]), y - body.y
    reach = body.height if body.width > 1.2 * body.height else max(0.4 * body.height, 1.5 * size)
    fits = 0.9 * size < min(body.width, body.height) and max(body.width, body.height) < 14 * size
    if not (fits and across < body.width / 2 + size / 4 and -size / 4 < down < reach):
        return math.inf
    return math.hypot(across, down - 0.7 * size) / size
