"""Running the face detector on no more pixels than it needs, and at the sizes it knows."""

import math
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import FaceDetector
from kinfolk.sensing.vision.geometry import (
    centre,
    cut,
    overlap,
    scaled,
    side,
    square_around,
    undo_roll,
    whole,
    with_corners,
)
from kinfolk.values import Box, Detection, Picture

OTHER_TURNS = (60, 120, 180, 240, 300)
"""With the upright view these cover every angle, since the detector bears a roll of 30°."""
_TURNED_SCORE = 0.75
"""Each further view is another chance for an object to pass for a face."""
_TILE_PX = 1024
_TILE_OVERLAP_PX = 128
_FINEST_PIXELS = 4_000_000
"""A photo is searched at no more than this, where a face of 1/150 of its width is still found."""
_TURNED_PIXELS = 450_000
"""The same for the other turns, unless they prove worth a finer search."""
_COARSEST_PX = 160


def find_in(
    pixels: NDArray[np.uint8], detector: FaceDetector, region: Box, scale: float, angle: float = 0.0
) -> list[Detection]:
    """Search a region of a colour or grey picture for faces with about that roll.

    The answers are in the picture's pixels.
    """
    return _find_in_part(cut(pixels, region, scale), detector, region, angle)


def find_turned(
    pixels: NDArray[np.uint8], detector: FaceDetector, region: Box, scale: float, usual: float = 0.0
) -> list[Detection]:
    """Search a region at every angle but the usual one."""
    part = cut(pixels, region, scale)
    found = (_find_in_part(part, detector, region, (usual + turn) % 360) for turn in OTHER_TURNS)
    return distinct(face for faces in found for face in faces if face.score >= _TURNED_SCORE)


def find_again(
    pixels: NDArray[np.uint8], detector: FaceDetector, box: Box, size_px: int, angle: float = 0.0
) -> Detection | None:
    """Return the face at about this place, searching its surroundings scaled to `size_px`."""
    if angle:
        return find_at_angles(pixels, detector, box, size_px, [angle])[0]
    region = square_around(box, 2)
    return _nearest(find_in(pixels, detector, region, size_px / region.width), box)


def find_at_angles(
    pixels: NDArray[np.uint8],
    detector: FaceDetector,
    box: Box,
    size_px: int,
    angles: Sequence[float],
) -> list[Detection | None]:
    """Find a face again under each of several rolls."""
    region = square_around(box, 2)
    wide = with_corners(region)
    part = cut(pixels, wide, size_px / region.width)
    views = (_find_in_part(part, detector, wide, angle, (size_px, size_px)) for angle in angles)
    return [_nearest(faces, box) for faces in views]


def close_up_scope(pixels: NDArray[np.uint8]) -> tuple[Box, float]:
    """The region and scale for faces that fill the picture, which need a margin round them."""
    height, width = pixels.shape[:2]
    margin = min(width, height) // 4
    region = Box(-margin, -margin, width + 2 * margin, height + 2 * margin)
    return region, _COARSEST_PX / max(region.width, region.height)


def find_all(picture: Picture, detector: FaceDetector, angle: float = 0.0) -> list[Detection]:
    """Search a still picture thoroughly, from small faces in a crowd to a tight portrait."""
    faces = find_in(picture, detector, *close_up_scope(picture), angle)
    for scale in _pyramid(picture, _FINEST_PIXELS):
        level = cut(picture, whole(picture), scale)
        for tile in _tiles(whole(level)):
            faces += [_scaled(face, 1 / scale) for face in find_in(level, detector, tile, 1, angle)]
    return distinct(faces)


def find_all_turned(picture: Picture, detector: FaceDetector) -> list[Detection]:
    """Search a still picture for all but the smallest faces that are not upright."""
    faces = find_turned(picture, detector, *close_up_scope(picture))
    for scale in _pyramid(picture, _TURNED_PIXELS):
        faces += find_turned(picture, detector, whole(picture), scale)
    return distinct(faces)


def has_finer_detail(picture: Picture) -> bool:
    """Whether `find_all` sees smaller faces in it than `find_all_turned` does."""
    return whole(picture).area > _TURNED_PIXELS


def distinct(faces: Iterable[Detection], known: Sequence[Detection] = ()) -> list[Detection]:
    """Keep the best of the detections that show one face, unless it is a `known` one."""
    kept = list(known)
    for face in sorted(faces, key=lambda face: -face.score):
        if all(overlap(face.box, other.box) < 0.6 for other in kept):
            kept.append(face)
    return kept[len(known) :]


def _find_in_part(
    part: NDArray[np.uint8],
    detector: FaceDetector,
    region: Box,
    angle: float,
    size: tuple[int, int] | None = None,
) -> list[Detection]:
    """`part` is the region, scaled. A turned view of it is cut to `size`."""
    view, matrix = undo_roll(part, angle, size) if angle or size else (part, None)
    faces = detector.detect(view)
    if matrix is not None:
        back = np.asarray(cv2.invertAffineTransform(matrix), np.float64)
        faces = [_turned_back(face, back, angle) for face in faces]
    across, down = region.width / part.shape[1], region.height / part.shape[0]
    return [
        Detection(
            Box(
                region.x + face.box.x * across,
                region.y + face.box.y * down,
                face.box.width * across,
                face.box.height * down,
            ),
            (face.landmarks * (across, down) + (region.x, region.y)).astype(np.float32),
            face.score,
            angle,
        )
        for face in faces
    ]


def _turned_back(face: Detection, back: NDArray[np.float64], angle: float) -> Detection:
    """The box stays level and keeps its area, and is wide where the face lies on its side."""
    x, y = (back @ (*centre(face.box), 1)).tolist()
    stretch = (face.box.height / face.box.width) ** math.sin(math.radians(angle)) ** 2
    width, height = face.box.width * stretch, face.box.height / stretch
    landmarks = (face.landmarks @ back[:, :2].T + back[:, 2]).astype(np.float32)
    return Detection(Box(x - width / 2, y - height / 2, width, height), landmarks, face.score)


def _nearest(faces: Iterable[Detection], box: Box) -> Detection | None:
    alike = [f for f in faces if 0.5 < side(f.box) / side(box) < 2 and overlap(f.box, box) > 0.3]
    return max(alike, key=lambda face: overlap(face.box, box), default=None)


def _pyramid(picture: Picture, finest_pixels: int) -> Iterator[float]:
    scale = min(1.0, (finest_pixels / whole(picture).area) ** 0.5)
    while scale * max(picture.shape) > _COARSEST_PX:
        yield scale
        scale /= 3


def _tiles(area: Box) -> Iterator[Box]:
    step = _TILE_PX - _TILE_OVERLAP_PX
    for y in range(0, max(int(area.height) - _TILE_OVERLAP_PX, 1), step):
        for x in range(0, max(int(area.width) - _TILE_OVERLAP_PX, 1), step):
            yield Box(x, y, min(_TILE_PX, area.width - x), min(_TILE_PX, area.height - y))


def _scaled(face: Detection, times: float) -> Detection:
    box = scaled(face.box, times)
    return Detection(box, face.landmarks * np.float32(times), face.score, face.angle)
