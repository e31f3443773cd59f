"""Says what is wrong with a camera's picture when no face can be found in it."""

from collections import deque

import numpy as np

from kinfolk.sensing.events import Frame

_FRAMES = 12
_DARK_LEVEL = 35
_FLAT_SPREAD = 6
_FLASH_STEP = 20
_FLASHES = 3
_COLOUR_SPREAD = 3
_INFRARED = "If this is an infrared camera, choose the colour one."


class Light:
    def __init__(self) -> None:
        self._levels: deque[float] = deque(maxlen=_FRAMES)
        self._latest: Frame | None = None

    def see(self, frame: Frame) -> None:
        self._levels.append(float(frame.pixels.grey()[::8, ::8].mean()))
        self._latest = frame

    def fault(self) -> str | None:
        if self._latest is None:
            return None
        if (np.abs(np.diff(self._levels)) > _FLASH_STEP).sum() >= _FLASHES:
            return f"The picture is flashing. {_INFRARED}"
        if max(self._levels) < _DARK_LEVEL:
            return "Too dark. Turn on a light, or uncover the camera."
        picture = self._latest.pixels.bgr()[::8, ::8]
        if picture.std(axis=(0, 1)).max() < _FLAT_SPREAD:
            return "The picture is a blank grey. Open the camera's shutter, or try another camera."
        if np.ptp(picture, axis=2).mean() < _COLOUR_SPREAD:
            return f"No face in this grey picture. {_INFRARED}"
        return None
