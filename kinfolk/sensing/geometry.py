"""Boxes, and the parts of a picture that they mark."""

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.values import Box


def centre(box: Box) -> tuple[float, float]:
    return box.x + box.width / 2, box.y + box.height / 2


def side(box: Box) -> float:
    """A face's size, which changes less than its width does when the head turns."""
    return float(np.sqrt(max(box.area, 1)))


def square_around(box: Box, times: float) -> Box:
    (x, y), length = centre(box), max(round(side(box) * times), 2)
    return Box(round(x - length / 2), round(y - length / 2), length, length)


def shared_area(a: Box, b: Box) -> float:
    width = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    height = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    return max(width, 0) * max(height, 0)


def overlap(a: Box, b: Box) -> float:
    """Return the share of the smaller box that lies inside the other."""
    return shared_area(a, b) / max(min(a.area, b.area), 1)


def whole(pixels: NDArray[np.uint8]) -> Box:
    return Box(0, 0, pixels.shape[1], pixels.shape[0])


def shrink(pixels: NDArray[np.uint8], width: int, height: int) -> NDArray[np.uint8]:
    """Average up to 16 pixels for each, at a cost that does not grow with the picture's size."""
    if pixels.shape[1] > 2 * width:
        pixels = np.asarray(cv2.resize(pixels, (2 * width, 2 * height)), np.uint8)
    return np.asarray(cv2.resize(pixels, (width, height)), np.uint8)


def cut(pixels: NDArray[np.uint8], region: Box, scale: float = 1.0) -> NDArray[np.uint8]:
    """Return a scaled copy of a region of whole pixels, black where it is past the edge."""
    x, y, width, height = int(region.x), int(region.y), int(region.width), int(region.height)
    inside = pixels[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    if inside.shape[:2] == (height, width):
        return shrink(inside, *size)
    result = np.zeros((size[1], size[0], *pixels.shape[2:]), np.uint8)
    left, top = round(max(-x, 0) * scale), round(max(-y, 0) * scale)
    part = result[top:, left:][: round(inside.shape[0] * scale), : round(inside.shape[1] * scale)]
    if part.size:
        part[:] = shrink(inside, part.shape[1], part.shape[0])
    return result
