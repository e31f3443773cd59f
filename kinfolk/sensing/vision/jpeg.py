"""A picture as the page is sent it."""

import base64

import cv2

from kinfolk.sensing.vision.geometry import shrink
from kinfolk.values import Picture

_QUALITY = 75


def base64_jpeg(picture: Picture, longest_side_px: int = 960) -> str:
    """As text, so that a picture and what is said about it travel together."""
    height, width = picture.shape[:2]
    if (scale := longest_side_px / max(width, height)) < 1:
        picture = shrink(picture, max(round(width * scale), 1), max(round(height * scale), 1))
    _, jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))
    return base64.b64encode(jpeg.tobytes()).decode()
