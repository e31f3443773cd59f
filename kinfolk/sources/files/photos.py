"""Photos as people save them, to upright 8-bit colour."""

import hashlib
import importlib
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO, cast

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from kinfolk.errors import BadInputError
from kinfolk.heap import release_memory
from kinfolk.library_mode import is_library
from kinfolk.values import Picture

if TYPE_CHECKING:
    from PIL.TiffImagePlugin import TiffImageFile

MAX_PHOTO_PIXELS = 110_000_000
"""Admits the 108 megapixels of a phone."""
_LOWER_LIMITS = {"WEBP": 40_000_000, "AVIF": 40_000_000}
"""In pixels. These decoders take up to 17 bytes for each."""
_MAX_DETAILED_PIXELS = 65_000_000
"""Pillow's copy and ours take 7 bytes a pixel, so a larger photo is taken over at half size."""
_LARGE_PIXELS = 13_000_000
"""Before a larger photo, the 170 MB that an earlier search may have left in the heap go back."""
_STRIP_ROWS = 256
_THUMBNAIL_PX = 640
_MAX_PAGES = 16

_PLUGINS = ("WebP", "Avif", "Tiff", "Bmp", "Gif", "Ppm")
"""Pillow's, for the formats that are read beside JPEG, PNG and HEIF."""
_PHOTO_BRANDS = (b"ftypavif", b"ftypheic", b"ftypheix", b"ftypmif1")
_RAW = re.compile(rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|....ftypcrx", re.DOTALL)
"""Canon's, Olympus's, Panasonic's and Fujifilm's. Other makers' raw files are plain TIFF."""
_JPEG_2000 = (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51")
"""Its decoder holds the interpreter for seconds, in which the daemon answers nobody."""
_TIFF = (b"II*\0", b"MM\0*")
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_PNG_START = b"\x89PNG"
_BACKDROP = (128, 128, 128)
_DECODING_ERRORS = OSError, ValueError, SyntaxError, EOFError, RuntimeError


@dataclass(frozen=True, eq=False)
class Photo:
    picture: Picture


def read_photo(contents: BinaryIO, name: str) -> Photo | None:
    """Return None if the contents are not a photo at all."""
    if not is_library():
        _go_by_own_limits()
    contents.seek(0)
    head = contents.read(12)
    if head.startswith(_JPEG_2000):
        raise BadInputError(f"{name} is in JPEG 2000, which is not read. Export it as a JPEG.")
    try:
        try:
            return Photo(_decode(contents, name))
        except OSError:
            if not (head.startswith(_JPEG_START) and (ended := _with_end_marker(contents))):
                raise
        return Photo(_decode(ended, name))
    except Image.DecompressionBombError as error:
        raise BadInputError(f"{name} has too many pixels. Save a smaller copy.") from error
    except _DECODING_ERRORS as error:
        if _RAW.match(head):
            raise _raw_file(name) from error
        unknown = isinstance(error, UnidentifiedImageError)
        if unknown and head.startswith(_TIFF):
            cause = "is a camera's raw file, or a damaged TIFF. Export it as a JPEG."
        elif unknown and head[4:] not in _PHOTO_BRANDS:
            return None
        else:
            cause = "is a photo that is damaged or cut short. Copy it again."
        raise BadInputError(f"{name} {cause}") from error


def picture_of(image: Image.Image, name: str) -> Picture:
    """Take an image that a program holds, and leave it as it is."""
    check_size(*image.size, name)
    if not image.width * image.height:
        raise BadInputError(f"{name} has no pixels.")
    try:
        return _upright(image, shrink=1)
    except (*_DECODING_ERRORS, AssertionError) as error:  # Pillow asserts that its file is open.
        raise BadInputError(f"{name} cannot be read. Is it damaged, or its file closed?") from error


def check_size(width: int, height: int, name: str, limit: int = MAX_PHOTO_PIXELS) -> None:
    if width * height > limit:
        raise BadInputError(
            f"{name} is {width} × {height} pixels, past the limit of "
            f"{limit // 10**6} megapixels for its format. Save a smaller copy."
        )


@cache
def _go_by_own_limits() -> None:
    warnings.filterwarnings("ignore", module="PIL")  # Damaged metadata is no concern of the user's.
    Image.MAX_IMAGE_PIXELS = None  # Pillow would warn below our own limit.


def _raw_file(name: str) -> BadInputError:
    return BadInputError(f"{name} is a camera's raw file. Export it as a JPEG.")


def _with_end_marker(contents: BinaryIO) -> BinaryIO | None:
    """Return a JPEG with the marker that some phones leave out, unless more than that is missing.

    A decoder makes up whatever is missing, so a whole picture is one that filler does not change.
    """
    contents.seek(0)
    jpeg = contents.read()

    def digest(filler: bytes) -> bytes:
        image = Image.open(io.BytesIO(jpeg + filler + _JPEG_END), formats=["JPEG"])
        image.draft(None, (max(image.width // 4, 1), max(image.height // 4, 1)))
        return hashlib.sha256(image.tobytes()).digest()

    return io.BytesIO(jpeg + _JPEG_END) if digest(b"") == digest(bytes(range(255))) else None


def _open(contents: BinaryIO) -> Image.Image:
    """Load the decoders of the rarer formats, which take 6 MB, only for a file that may be one."""
    contents.seek(0)
    head = contents.read(4)
    if head.startswith(_JPEG_START):
        return Image.open(contents, formats=["JPEG"])
    return Image.open(contents, formats=["PNG"] if head == _PNG_START else _load_decoders())


@cache
def _load_decoders() -> list[str]:
    """Return the formats that this Pillow can read."""
    import pillow_heif

    pillow_heif.register_heif_opener()
    for plugin in _PLUGINS:
        with suppress(ImportError):
            importlib.import_module(f"PIL.{plugin}ImagePlugin")
    return [kind for kind in (*map(str.upper, _PLUGINS), "HEIF") if kind in Image.OPEN]


def _decode(contents: BinaryIO, name: str) -> Picture:
    image = _open(contents)
    if image.format == "TIFF":
        _pass_thumbnail(cast("TiffImageFile", image), name)
    width, height = image.size
    check_size(width, height, name, _limit(image))
    if width * height > _LARGE_PIXELS:
        release_memory()
    if width * height <= _MAX_DETAILED_PIXELS:
        return _upright(image, shrink=1)
    if image.format == "HEIF":
        del image  # It holds the whole file.
        half = _half_heif(contents)
    else:
        drafted = image.draft(None, (width // 2, height // 2))
        half = _upright(image, shrink=1 if drafted else 2)
        del image
    # Back to its own size, in which the places of faces are reported.
    same_way = (half.shape[1] > half.shape[0]) == (width > height)
    return np.asarray(cv2.resize(half, (width, height) if same_way else (height, width)), np.uint8)


def _limit(image: Image.Image) -> int:
    if image.format != "HEIF":
        return _LOWER_LIMITS.get(image.format or "", MAX_PHOTO_PIXELS)
    # libheif's memory grows with the bytes that a pixel has in the decoded planes.
    samples = {420: 1.5, 422: 2}.get(image.info.get("chroma", 420), 3) + image.has_transparency_data
    pixel_bytes = samples * (1 if image.info.get("bit_depth", 8) <= 8 else 2)
    if image.mode == "RGB" and pixel_bytes <= 1.5:
        return MAX_PHOTO_PIXELS
    return 51_000_000 if pixel_bytes <= 4 else 25_000_000


def _half_heif(contents: BinaryIO) -> Picture:
    """Shrink from libheif's own buffer, which is upright, and which Pillow would first copy."""
    import pillow_heif

    contents.seek(0)
    heif = pillow_heif.open_heif(contents, remove_stride=False)
    rgb = np.frombuffer(heif.data, np.uint8)
    width, height = heif.size
    rgb = np.lib.stride_tricks.as_strided(rgb, (height, width, 3), (heif.stride, 3, 1))
    half = cv2.resize(rgb, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(half, cv2.COLOR_RGB2BGR, dst=half), np.uint8)


def _pass_thumbnail(image: "TiffImageFile", name: str) -> None:
    """Turn to the largest page if the first is marked as a reduced copy, as in most raw files."""
    if image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1:
        sides = []
        with suppress(*_DECODING_ERRORS):  # The page that holds the sensor's own data.
            for page in islice(ImageSequence.Iterator(image), _MAX_PAGES):
                sides.append(max(page.size))
        if max(sides) <= _THUMBNAIL_PX:
            raise _raw_file(name)
        image.seek(sides.index(max(sides)))


def _upright(image: Image.Image, shrink: int) -> Picture:
    """Convert strip by strip, since each step on the whole would hold another copy."""
    image.load()
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    rows, columns = -(-image.height // shrink), -(-image.width // shrink)
    sideways = orientation in (5, 6, 7, 8)
    picture = np.empty((columns, rows, 3) if sideways else (rows, columns, 3), np.uint8)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    as_stored = picture[::down, ::across].swapaxes(0, int(sideways))
    white = _white(image)
    for top, strip in _strips(image):
        rgb = _as_rgb(strip, white)
        rgb = rgb.reduce(shrink) if shrink > 1 else rgb
        bgr = np.frombuffer(rgb.tobytes("raw", "BGR"), np.uint8).reshape(-1, rgb.width, 3)
        as_stored[top // shrink :][: len(bgr)] = bgr
    return picture


def _strips(image: Image.Image) -> Iterator[tuple[int, Image.Image]]:
    for top in range(0, image.height, _STRIP_ROWS):
        yield top, image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))


def _white(image: Image.Image) -> float | None:
    """Return the level of white in a photo of more than 8 bits, which Pillow would clip at 255."""
    if not image.mode.startswith(("I", "F")):
        return None
    peak = max(float(np.nan_to_num(np.asarray(strip)).max()) for _, strip in _strips(image))
    return next((full for full in (1, 255, 65535) if peak <= full), peak)


def _as_rgb(image: Image.Image, white: float | None) -> Image.Image:
    if white:
        deep = np.nan_to_num(np.asarray(image, np.float32))
        image = Image.fromarray((deep.clip(0) * (255 / white)).round().astype(np.uint8))
    if image.mode == "La":  # Pillow converts it to nothing else.
        image = image.convert("LA")
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, _BACKDROP)
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
