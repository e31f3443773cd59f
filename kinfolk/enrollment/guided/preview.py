"""A picture small enough to draw in a terminal."""

import cv2
import numpy as np

from kinfolk.sensing.events import Frame
from kinfolk.sensing.vision.geometry import shrink

_WIDTH_PX, _HEIGHT_PX = 32, 24


def preview(frame: Frame) -> list[str]:
    """Return rows of RGB pixels in hexadecimal, mirrored as people expect to see themselves."""
    picture = frame.pixels.bgr()
    height, width = picture.shape[:2]
    scale = min(_WIDTH_PX / width, _HEIGHT_PX / height)
    small = shrink(picture, max(round(width * scale), 1), max(round(height * scale / 2), 1) * 2)
    mirrored = np.asarray(cv2.cvtColor(small, cv2.COLOR_BGR2RGB))[:, ::-1]
    return [row.tobytes().hex() for row in mirrored]
