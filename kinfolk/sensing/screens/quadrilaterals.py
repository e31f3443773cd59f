"""Convex quadrilaterals, as fractions of a picture, and the cells of a grid that they cover."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.screens.memory import Corners
from kinfolk.settings import Region
from kinfolk.values import Box

Mask: TypeAlias = NDArray[np.bool_]
Points: TypeAlias = NDArray[np.float32]


def of_region(region: Region) -> Corners:
    x, y, width, height = region
    return (x, y), (x + width, y), (x + width, y + height), (x, y + height)


def of_box(box: Box, shape: tuple[int, ...]) -> Corners:
    rows, columns = shape
    return of_region((box.x / columns, box.y / rows, box.width / columns, box.height / rows))


def points(corners: Corners, shape: tuple[int, ...] = (1, 1)) -> Points:
    """Return the corners on a grid whose first cell reaches from 0 to 1."""
    return np.array(corners, np.float32) * np.array(shape[::-1], np.float32)


def area(corners: Corners) -> float:
    return cv2.contourArea(points(corners))


def sides(corners: Corners, shape: tuple[int, ...]) -> Points:
    """Return the top, right, bottom and left side, each as a vector."""
    outline = points(corners, shape)
    return outline[[1, 2, 3, 0]] - outline


def aspect(corners: Corners, shape: tuple[int, ...]) -> float:
    """Return the width over the height."""
    top, right, bottom, left = np.linalg.norm(sides(corners, shape), axis=1).tolist()
    return float((top + bottom) / max(left + right, 1e-6))


def likeness(corners: Corners, other: Corners) -> float:
    """Return the share of the larger that lies on the smaller."""
    return min(share_on(corners, other), share_on(other, corners))


def share_on(corners: Corners, other: Corners) -> float:
    """Return the share of the first that lies on the other."""
    # OpenCV's tolerances are meant for pixels, and it errs where two edges coincide.
    first, second = points(corners, (1000, 1000)), points(other, (1000, 1000))
    second += (second - second.mean(axis=0)) * 1e-3
    shared, _ = cv2.intersectConvexConvex(first, second)
    return min(max(shared, 0) / max(cv2.contourArea(first), 1e-6), 1)


def filled(corners: Corners, shape: tuple[int, ...], margin_cells: int = 0) -> Mask:
    """Return the cells that it covers, with a margin added, or taken off if that is negative."""
    cells = np.zeros(shape, np.uint8)
    outline = points(corners, shape)
    outline -= 0.49 * np.sign(outline - outline.mean(axis=0)) + 0.5
    cv2.fillConvexPoly(cells, (outline * 16).round().astype(np.int32), (1,), shift=4)
    if margin_cells:
        square = np.ones((2 * abs(margin_cells) + 1,) * 2, np.uint8)
        cells = np.asarray((cv2.dilate if margin_cells > 0 else cv2.erode)(cells, square), np.uint8)
    return cells.view(bool)


def touched(corners: Corners, shape: tuple[int, ...]) -> Mask:
    """Return every cell of which it covers a part."""
    rows, columns = shape
    return np.asarray(
        filled(corners, (4 * rows, 4 * columns)).reshape(rows, 4, columns, 4).any(axis=(1, 3))
    )


def hull_of(cells: Mask) -> Points:
    """Return the convex hull of the first corners of some cells, of which there must be one."""
    contours, _ = cv2.findContours(cells.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(np.concatenate(contours)).astype(np.float32)


def enclosing(cells: Mask) -> Corners | None:
    if not cells.any():
        return None
    return around((hull_of(cells) + points(of_region((0, 0, 1, 1)))).reshape(-1, 2), cells.shape)


def around(places: Points, shape: tuple[int, ...]) -> Corners | None:
    """Fit the smallest quadrilateral round some points of a grid, by contracting their hull."""
    if len(hull := cv2.convexHull(places)) < 4:
        return None
    fitted = cv2.approxPolyN(hull, 4).reshape(-1, 2)
    if len(fitted) != 4 or not np.isfinite(fitted).all():
        return None
    x, y = (fitted - fitted.mean(axis=0)).T
    fitted = fitted[np.argsort(np.arctan2(y, x))]
    fitted = np.roll(fitted, -fitted.sum(axis=1).argmin(), axis=0) / shape[::-1]
    return tuple((round(x, 4), round(y, 4)) for x, y in fitted.tolist())
