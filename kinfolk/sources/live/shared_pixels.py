"""A picture in the memory to which a child wrote it, as it was decoded."""

from functools import cached_property

import av
import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.vision.pixels import LUMA_FIRST, Grey, VideoPixels
from kinfolk.sources.live.children.link import Header
from kinfolk.values import Picture


class SharedPixels:
    """Most frames are only looked at in grey, which takes no copy."""

    def __init__(self, planes: NDArray[np.uint8], header: Header) -> None:
        """`planes` are one after the other, each with the padding of its lines."""
        self._planes, self._header = planes, header

    def grey(self) -> Grey:
        header = self._header
        if header["format"] not in LUMA_FIRST or header["aspect"] != 1:
            return self._video.grey()
        (width, height), line_size = header["size"], header["line_sizes"][0]
        return self._planes[: height * line_size].reshape(height, line_size)[:, :width]

    def bgr(self) -> Picture:
        return self._video.bgr()

    @cached_property
    def _video(self) -> VideoPixels:
        header, first = self._header, 0
        width, height = header["size"]
        frame = av.VideoFrame(width, height, header["format"])
        frame.colorspace, frame.color_range = header["colours"]
        for plane, line_size in zip(frame.planes, header["line_sizes"], strict=True):
            rows, shared = plane.height, min(line_size, plane.line_size)
            theirs = np.ndarray((rows, line_size), np.uint8, self._planes, first)
            ours = np.ndarray((rows, plane.line_size), np.uint8, memoryview(plane))
            ours[:, :shared] = theirs[:, :shared]
            first += rows * line_size
        return VideoPixels(frame, header["aspect"])
