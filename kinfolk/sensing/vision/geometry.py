"""Boxes, and the parts of a picture that they mark."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.values import Box


def centre(box: Box) -> tuple[float, float]:
    return box.x + box.width / 2, box.y + box.height / 2


def side(box: Box) -> float:
    """A face's size, which changes less than its width does when the head turns."""
    return math.sqrt(max(box.area, 1))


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


def iou(a: Box, b: Box) -> float:
    """Return the intersection over the union."""
    shared = shared_area(a, b)
    return shared / max(a.area + b.area - shared, 1e-9)


def grown(box: Box, share: float) -> Box:
    """Return it with a margin of that share of its size all round."""
    margin = share * side(box)
    return Box(box.x - margin, box.y - margin, box.width + 2 * margin, box.height + 2 * margin)


def scaled(box: Box, times: float) -> Box:
    return Box(box.x * times, box.y * times, box.width * times, box.height * times)


def clipped(box: Box, frame: Box) -> Box:
    x, y = max(box.x, frame.x), max(box.y, frame.y)
    right = min(box.x + box.width, frame.x + frame.width)
    bottom = min(box.y + box.height, frame.y + frame.height)
    return Box(x, y, max(right - x, 0), max(bottom - y, 0))


def hull(*boxes: Box) -> Box:
    """Return the smallest box that holds them all."""
    x, y = min(box.x for box in boxes), min(box.y for box in boxes)
    right, bottom = max(b.x + b.width for b in boxes), max(b.y + b.height for b in boxes)
    return Box(x, y, right - x, bottom - y)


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


def turn_between(angle: float, other: float) -> float:
    """Return the degrees, from -180 to 180, that lead from the other angle to this one."""
    return (angle - other + 180) % 360 - 180


def undo_roll(
    pixels: NDArray[np.uint8], angle: float, size: tuple[int, int] | None = None
) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """Turn a picture anticlockwise about its middle. With no `size`, none of it is cut off.

    Also returns the affine matrix that takes a point of the picture to the result.
    """
    height, width = pixels.shape[:2]
    cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
    size = size or (round(width * cos + height * sin), round(width * sin + height * cos))
    matrix = np.asarray(
        cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, 1), np.float64
    )
    matrix[:, 2] += (size[0] - width) / 2, (size[1] - height) / 2
    return np.asarray(cv2.warpAffine(pixels, matrix, size), np.uint8), matrix


def with_corners(square: Box) -> Box:
    """Return the square that holds this one however it is turned."""
    margin = math.ceil(0.21 * square.width)
    return Box(square.x - margin, square.y - margin, *[square.width + 2 * margin] * 2)


def cut_upright(
    pixels: NDArray[np.uint8], square: Box, side_px: int, angle: float
) -> NDArray[np.uint8]:
    """Return a scaled copy of a square region, with a roll of that angle undone."""
    if not angle:
        return cut(pixels, square, side_px / square.width)
    wide = cut(pixels, with_corners(square), side_px / square.width)
    return undo_roll(wide, angle, (side_px, side_px))[0]
