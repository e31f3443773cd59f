"""A picture with a mask, and the ways in which it is bent and pasted into a scene."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.settings import Region
from kinfolk.values import Picture

_SWAY = 0.12
"""How far a curtain's hem swings in a gust, as a share of its width."""
_TIP = 0.12
"""The share of a bowed head's height that is left out, because it would stretch to a point."""


@dataclass(frozen=True, eq=False)
class Sprite:
    picture: NDArray[Any]
    mask: NDArray[Any] | None = None
    """Not zero where the picture shows. None for all of it."""

    def filling(self, width: int, height: int) -> "Sprite":
        """Scale its middle to that size, without stretching it."""
        rows, columns = self.picture.shape[:2]
        scale = max(width / columns, height / rows)
        tall, wide = max(round(height / scale), 1), max(round(width / scale), 1)
        middle = np.s_[(rows - tall) // 2 :, (columns - wide) // 2 :]

        def scaled(pixels: NDArray[Any]) -> NDArray[Any]:
            part = pixels[middle][:tall, :wide]
            return cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA)

        return Sprite(scaled(self.picture), None if self.mask is None else scaled(self.mask) // 128)

    def in_perspective(self, corners_px: NDArray[Any]) -> "Sprite":
        """The corners go clockwise from the top left."""
        height, width = self.picture.shape[:2]
        own = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
        plane = cv2.getPerspectiveTransform(own, corners_px.astype(np.float32))
        size = width, height
        return Sprite(
            cv2.warpPerspective(self.picture, plane, size, borderMode=cv2.BORDER_REPLICATE),
            cv2.warpPerspective(self._shown(), plane, size, flags=cv2.INTER_NEAREST),
        )

    def swayed(self, regions: Sequence[Region], at_s: float) -> "Sprite":
        """Each region hangs from its top edge, and ripples in gusts that never quite repeat."""
        picture, gust = self.picture.copy(), 0.6 + 0.4 * math.sin(at_s / 3.7)
        for region in regions:
            left, top, width, height = np.multiply(region, picture.shape[1::-1] * 2).astype(int)
            if width and height:
                y, x = np.indices((height, width), np.float32)
                wave = np.sin(1.9 * at_s + 4 * x[0] / width) + np.sin(3.1 * at_s - 9 * x[0] / width)
                x += y * (wave * gust * _SWAY * width / height / 2) + left
                picture[top : top + height, left : left + width] = cv2.remap(
                    self.picture, x, y + int(top), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
                )
        return Sprite(picture, self.mask)

    def as_head(self, bow: float) -> "Sprite":
        """Keep an oval. A bow stretches the crown and squeezes the face, as looking down does."""
        height, width = self.picture.shape[:2]
        tip = min(bow, _TIP)
        depths = tip + (1 - tip) * np.linspace(0, 1, height) ** (1 + bow)
        rows = np.rint(depths * (height - 1)).astype(int)
        oval = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, height))
        return Sprite(self.picture[rows], oval & self._shown()[rows])

    def crown(self, depth_px: int) -> tuple[int, int] | None:
        """Return the top of what shows, in the middle of its first rows."""
        _, top, _, height = cv2.boundingRect(self._shown())
        if not height:
            return None
        return round(self._shown()[top : top + depth_px + 1].nonzero()[1].mean()), top

    def paste(self, canvas: Picture, x: int, y: int) -> None:
        """It may reach over any edge."""
        height, width = self.picture.shape[:2]
        area = canvas[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
        top, left = max(-y, 0), max(-x, 0)
        part = np.s_[top : top + area.shape[0], left : left + area.shape[1]]
        if self.mask is None:
            area[:] = self.picture[part]
        elif area.size:
            cv2.copyTo(self.picture[part], self.mask[part], area)

    def _shown(self) -> NDArray[Any]:
        return np.ones(self.picture.shape[:2], np.uint8) if self.mask is None else self.mask
