"""Running the face detector on no more pixels than it needs, and at the sizes it knows."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import FaceDetector
from kinfolk.sensing.geometry import cut, overlap, side, square_around, whole
from kinfolk.values import Box, Detection, Picture

_TILE_PX = 1024
_TILE_OVERLAP_PX = 128
_FINEST_PIXELS = 4_000_000
"""A photo is searched at no more than this, where a face of 1/150 of its width is still found."""
_COARSEST_PX = 160


def find_in(
    pixels: NDArray[np.uint8], detector: FaceDetector, region: Box, scale: float
) -> list[Detection]:
    """Search a region of a colour or grey picture. The answers are in the picture's pixels."""
    part = cut(pixels, region, scale)
    colour = part if part.ndim == 3 else np.repeat(part[..., None], 3, axis=2)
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
        )
        for face in detector.detect(colour)
    ]


def find_again(
    pixels: NDArray[np.uint8], detector: FaceDetector, box: Box, size_px: int
) -> Detection | None:
    """Return the face at about this place, searching its surroundings scaled to `size_px`."""
    region = square_around(box, 2)
    faces = find_in(pixels, detector, region, size_px / region.width)
    alike = [f for f in faces if 0.5 < side(f.box) / side(box) < 2 and overlap(f.box, box) > 0.3]
    return max(alike, key=lambda face: overlap(face.box, box), default=None)


def find_close_up(pixels: NDArray[np.uint8], detector: FaceDetector) -> list[Detection]:
    """Find faces that fill the picture, which the detector misses without a margin round them."""
    height, width = pixels.shape[:2]
    margin = min(width, height) // 4
    region = Box(-margin, -margin, width + 2 * margin, height + 2 * margin)
    return find_in(pixels, detector, region, _COARSEST_PX / max(region.width, region.height))


def find_all(picture: Picture, detector: FaceDetector) -> list[Detection]:
    """Search a still picture thoroughly, from small faces in a crowd to a tight portrait."""
    faces = find_close_up(picture, detector)
    scale = min(1.0, (_FINEST_PIXELS / whole(picture).area) ** 0.5)
    while scale * max(picture.shape) > _COARSEST_PX:
        level = cut(picture, whole(picture), scale)
        for tile in _tiles(whole(level)):
            faces += [_scaled(face, 1 / scale) for face in find_in(level, detector, tile, 1)]
        scale /= 3
    return distinct(faces)


def distinct(faces: Iterable[Detection]) -> list[Detection]:
    """Keep the best of the detections that show one face."""
    kept: list[Detection] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if all(overlap(face.box, other.box) < 0.6 for other in kept):
            kept.append(face)
    return kept


def _tiles(area: Box) -> Iterator[Box]:
    step = _TILE_PX - _TILE_OVERLAP_PX
    for y in range(0, max(int(area.height) - _TILE_OVERLAP_PX, 1), step):
        for x in range(0, max(int(area.width) - _TILE_OVERLAP_PX, 1), step):
            yield Box(x, y, min(_TILE_PX, area.width - x), min(_TILE_PX, area.height - y))


def _scaled(face: Detection, times: float) -> Detection:
    box = face.box
    box = Box(box.x * times, box.y * times, box.width * times, box.height * times)
    return Detection(box, face.landmarks * np.float32(times), face.score)
