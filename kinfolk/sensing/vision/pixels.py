"""Pictures behind the `Pixels` interface: a plain array, or a decoded video frame."""

from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from kinfolk.sensing.events import Pixels
from kinfolk.values import Picture

Grey: TypeAlias = NDArray[np.uint8]

LUMA_FIRST = frozenset(
    {"gray", "nv12", "nv21"} | {f"yuv{j}{kind}p" for j in ("", "j") for kind in (420, 422, 444)}
)
_QUARTER_TURNS = {
    90: cv2.ROTATE_90_CLOCKWISE,
    180: cv2.ROTATE_180,
    270: cv2.ROTATE_90_COUNTERCLOCKWISE,
}


@dataclass(frozen=True, eq=False)
class ArrayPixels:
    picture: Picture

    def grey(self) -> Grey:
        return np.asarray(cv2.cvtColor(self.picture, cv2.COLOR_BGR2GRAY), np.uint8)

    def bgr(self) -> Picture:
        return self.picture


@dataclass(frozen=True, eq=False)
class RotatedPixels:
    pixels: Pixels
    degrees: int
    """Clockwise: one, two or three quarter turns."""

    def grey(self) -> Grey:
        return self._turned(self.pixels.grey())

    def bgr(self) -> Picture:
        return self._turned(self.pixels.bgr())

    def _turned(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return np.asarray(cv2.rotate(pixels, _QUARTER_TURNS[self.degrees % 360]), np.uint8)


class ConvertedOnce:
    """For a frame that several look at."""

    def __init__(self, pixels: Pixels) -> None:
        self.grey, self.bgr = cache(pixels.grey), cache(pixels.bgr)


@dataclass(frozen=True, eq=False)
class VideoPixels:
    """A frame from av, turned upright by its own rotation tag."""

    frame: av.VideoFrame
    pixel_aspect: float = 1.0
    """A pixel's width over its height, which DVDs and camcorders do not keep at 1."""

    def grey(self) -> Grey:
        frame = self.frame
        if frame.format.name not in LUMA_FIRST or frame.planes[0].line_size < 0:
            return self._converted("gray")
        plane = frame.planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
        return self._upright(rows[: frame.height, : frame.width])

    def bgr(self) -> Picture:
        return self._converted("bgr24")

    def _converted(self, layout: str) -> NDArray[np.uint8]:
        # A frame's own reformatter cannot be shared with the thread that shows a preview.
        converted = VideoReformatter().reformat(self.frame, format=layout, threads=1)
        return self._upright(np.asarray(converted.to_ndarray(), np.uint8))

    def _upright(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if self.pixel_aspect != 1:
            size = max(1, round(pixels.shape[1] * self.pixel_aspect)), pixels.shape[0]
            pixels = np.asarray(cv2.resize(pixels, size), np.uint8)
        if tag := self.frame.side_data.get("DISPLAYMATRIX"):
            a, b, _, c, d = np.frombuffer(bytes(tag), np.int32)[:5].tolist()
            if abs(b) > abs(a):
                pixels, a, d = np.asarray(cv2.transpose(pixels), np.uint8), c, b
            if a < 0 or d < 0:
                pixels = np.asarray(
                    cv2.flip(pixels, 0 if a >= 0 else 1 if d >= 0 else -1), np.uint8
                )
        return pixels
