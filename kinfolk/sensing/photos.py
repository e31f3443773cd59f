"""Photos as people save them, to upright 8-bit colour."""

import warnings
from dataclasses import dataclass
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from kinfolk.errors import BadInputError
from kinfolk.values import Picture

MAX_PHOTO_PIXELS = 110_000_000
"""Admits the 108 megapixels of a phone."""

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
_PHOTO_BRANDS = (b"ftypavif", b"ftypheic", b"ftypheix", b"ftypmif1")
_BACKDROP = (128, 128, 128)

pillow_heif.register_heif_opener()
Image.init()
warnings.filterwarnings("ignore", module="PIL")  # Damaged metadata is no concern of the user's.
Image.MAX_IMAGE_PIXELS = None  # Pillow would warn below our own limit, which is checked here.


@dataclass(frozen=True, eq=False)
class Photo:
    picture: Picture


def read_photo(contents: BinaryIO, name: str) -> Photo | None:
    """Return None if the contents are not a photo at all."""
    contents.seek(0)
    branded = contents.read(12)[4:] in _PHOTO_BRANDS
    damaged = BadInputError(f"{name} is a photo that is damaged or cut short. Copy it again.")
    try:
        image = Image.open(contents, formats=[kind for kind in _FORMATS if kind in Image.OPEN])
        if image.width * image.height > MAX_PHOTO_PIXELS:
            raise BadInputError(
                f"{name} is {image.width} × {image.height} pixels, past the limit of "
                f"{MAX_PHOTO_PIXELS // 10**6} megapixels. Save a smaller copy."
            )
        ImageOps.exif_transpose(image, in_place=True)
        pixels = np.array(_as_rgb(image))
    except UnidentifiedImageError as error:
        if branded:
            raise damaged from error
        return None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise damaged from error
    return Photo(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR, dst=pixels), np.uint8))


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255.
        deep = np.nan_to_num(np.asarray(image, np.float32))
        white = next((full for full in (1, 255, 65535) if deep.max() <= full), deep.max())
        image = Image.fromarray((deep.clip(0) * (255 / white)).round().astype(np.uint8))
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, _BACKDROP)
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
