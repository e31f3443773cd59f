"""The changing light of a constructed scene, and its camera's noise."""

from collections.abc import Sequence

import cv2
import numpy as np
from pydantic import Field, NonNegativeFloat

from kinfolk.settings import Section
from kinfolk.values import Picture

_UNIT = 64
"""The level that stands for a gain of 1 in a map of gains."""
_GRAIN_MEAN, _GRAIN_DEVIATION, _GRAIN_MARGIN_PX = 128, 32, 128
_LAMP_REACH = 0.45
"""The share of the picture's width over which a lamp's light falls to about a third."""


class Light(Section):
    """How the room is lit from `at_s` on. A key that is left out goes back to its default."""

    at_s: NonNegativeFloat = 0
    over_s: NonNegativeFloat = 0
    level: float = Field(default=1, ge=0, le=2)
    left: float = Field(default=0, ge=0, le=1)
    """What a lamp adds to the level at that edge."""
    right: float = Field(default=0, ge=0, le=1)
    noise: float = Field(default=0, ge=0, le=30)
    """Grey levels that are added to the scene's noise."""
    grey: bool = False


class Lighting:
    def __init__(self, changes: Sequence[Light], noise: float, size_px: tuple[int, int]) -> None:
        self._changes, self._noise = sorted(changes, key=lambda light: light.at_s), noise
        self._rng = np.random.default_rng(0)
        self._lamp = np.exp(-((np.linspace(0, 1, size_px[0]) / _LAMP_REACH) ** 2))
        if noise or any(light.noise for light in changes):
            shape = size_px[1] + _GRAIN_MARGIN_PX, size_px[0] + _GRAIN_MARGIN_PX, 1
            grain = self._rng.normal(_GRAIN_MEAN, _GRAIN_DEVIATION, shape)
            self._grain = grain.round().clip(0, 255).astype(np.uint8).repeat(3, axis=2)

    def filmed(self, canvas: Picture, at_s: float) -> Picture:
        """Light the canvas in place. Its noise is a random window on one sheet of grain."""
        state, is_grey = np.array([1.0, 0, 0, 0]), False
        for light in self._changes:
            if light.at_s <= at_s:
                share = min((at_s - light.at_s) / light.over_s, 1) if light.over_s else 1
                state += share * ((light.level, light.left, light.right, light.noise) - state)
                is_grey = light.grey
        level, left, right, noise = state.tolist()
        height, width = canvas.shape[:2]
        if is_grey:
            cv2.cvtColor(cv2.cvtColor(canvas, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR, canvas)
        if left or right:
            gains = _UNIT * (level + left * self._lamp + right * self._lamp[::-1])
            row = gains.round().astype(np.uint8).repeat(3).reshape(1, width, 3)
            cv2.multiply(canvas, row.repeat(height, axis=0), canvas, 1 / _UNIT)
        elif level != 1:
            cv2.convertScaleAbs(canvas, canvas, level)
        if weight := (self._noise + noise) / _GRAIN_DEVIATION:
            y, x = self._rng.integers(_GRAIN_MARGIN_PX, size=2)
            grain = self._grain[y : y + height, x : x + width]
            cv2.addWeighted(canvas, 1, grain, weight, -weight * _GRAIN_MEAN, canvas)
        return canvas
