import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, TiffImagePlugin

from kinfolk.errors import BadInputError
from kinfolk.files import MediaFile
from kinfolk.sources.files.media import Photo, open_media

pillow_heif.register_heif_opener()  # To write such photos.

RGB = cv2.resize(
    np.random.default_rng(0).integers(30, 225, (3, 4, 3), np.uint8),
    (160, 120),
    interpolation=cv2.INTER_LINEAR,
)
UPRIGHT = Image.fromarray(RGB)
AS_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def saved(image, kind, **options):
    contents = io.BytesIO()
    image.save(contents, kind, **options)
    return contents.getvalue()


def read(contents):
    with open_media(MediaFile("IMG.jpg", io.BytesIO(contents))) as media:
        assert isinstance(media, Photo)
        return media.picture


def assert_shows(picture, rgb):
    assert picture.shape == rgb.shape
    assert np.abs(picture[..., ::-1].astype(int) - rgb).mean() < 4


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = UPRIGHT.transpose(AS_STORED[orientation]) if orientation > 1 else UPRIGHT
    assert_shows(read(saved(stored, kind, exif=exif.tobytes())), RGB)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("AVIF", "RGB"), ("BMP", "RGB"), ("PNG", "RGBA"), ("JPEG", "CMYK"), ("TIFF", "CMYK")],
)
def test_format_is_judged_by_contents(kind, mode):
    assert_shows(read(saved(UPRIGHT.convert(mode), kind)), RGB)


def test_sixteen_bits_are_scaled_and_not_clipped():
    deep = RGB.astype(np.uint16) * 257
    assert_shows(read(cv2.imencode(".png", deep[..., ::-1])[1].tobytes()), RGB)
    assert_shows(read(cv2.imencode(".png", deep[..., 0])[1].tobytes()), RGB[..., [0, 0, 0]])


def test_what_is_transparent_is_not_seen():
    hidden = UPRIGHT.convert("RGBA")
    hidden.putalpha(0)
    assert read(saved(hidden, "PNG")).std() == 0


def test_damaged_exif_does_not_cost_the_photo():
    assert_shows(read(saved(UPRIGHT, "JPEG", exif=b"Exif\0\0MM\0*\xff\xff\xff\xff junk")), RGB)


def test_photo_past_the_limit_is_refused_from_its_header():
    png = bytearray(saved(UPRIGHT, "PNG"))
    png[16:24] = struct.pack(">II", 50_000, 50_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(BadInputError, match=r"IMG\.jpg is 50000 × 50000 .* 110 megapixels"):
        read(bytes(png))


def test_a_webp_too_large_to_decode_in_a_gigabyte_is_refused():
    contents = io.BytesIO()
    Image.new("RGB", (7000, 6000)).save(contents, "WEBP", lossless=True, method=0, quality=0)
    with pytest.raises(BadInputError, match="40 megapixels for its format"):
        read(contents.getvalue())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
def test_half_a_photo_is_called_cut_short(kind):
    contents = saved(UPRIGHT, kind)
    with pytest.raises(BadInputError, match=r"IMG\.jpg .*cut short"):
        read(contents[: len(contents) * 2 // 3])


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is empty"),
        (b"Dear Ada,\n" * 500, "is not a photo"),
        (b"<html>Not found</html>", "is not a photo"),
        (np.random.default_rng(0).bytes(50_000), "is not a photo"),
    ],
    ids=["empty", "text", "page", "random"],
)
def test_what_is_no_media_is_refused_with_its_cause(contents, cause):
    with pytest.raises(BadInputError, match=rf"IMG\.jpg {cause}"):
        read(contents)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_whole_jpeg_needs_no_end_marker(progressive):
    jpeg = saved(UPRIGHT, "JPEG", progressive=progressive)
    assert np.array_equal(read(jpeg[:-2]), read(jpeg))


def test_a_jpeg_that_lacks_its_last_rows_too_is_cut_short():
    with pytest.raises(BadInputError, match="cut short"):
        read(saved(UPRIGHT, "JPEG")[:-100])


def thumbnail_first(*pages):
    with TiffImagePlugin.AppendingTiffWriter(contents := io.BytesIO()) as file:
        for page, reduced in ((UPRIGHT, 1), *((page, 0) for page in pages)):
            page.save(file, "TIFF", tiffinfo={254: reduced})
            file.newFrame()
        return contents.getvalue()


def test_a_thumbnail_is_passed_over_for_the_photo_behind_it():
    large = UPRIGHT.resize((960, 720))
    assert_shows(read(thumbnail_first(large)), np.asarray(large))


@pytest.mark.parametrize(
    "contents",
    [
        thumbnail_first(),
        b"\0\0\0\x18ftypcrx \0\0\0\1crx isom" + bytes(999),
        b"FUJIFILMCCD-RAW 0201" + bytes(999),
        b"IIRO\x08\0\0\0" + bytes(999),
    ],
    ids=["nef", "cr3", "raf", "orf"],
)
def test_a_raw_file_is_refused_as_one(contents):
    with pytest.raises(BadInputError, match=r"IMG\.jpg is a camera's raw file.*JPEG"):
        read(contents)


@pytest.mark.parametrize("bare", [False, True])
def test_jpeg_2000_is_refused_by_name(bare):
    with pytest.raises(BadInputError, match=r"IMG\.jpg is in JPEG 2000"):
        read(saved(UPRIGHT, "JPEG2000", no_jp2=bare))


@pytest.mark.parametrize(
    ("kind", "options", "limit"), [("AVIF", {}, 40), ("HEIF", {"chroma": 444}, 51)]
)
def test_a_photo_whose_decoder_needs_over_a_gigabyte_is_refused(kind, options, limit):
    contents = saved(UPRIGHT.resize((128, 128)), kind, **options)
    size = b"ispe\0\0\0\0" + struct.pack(">II", 128, 128)
    with pytest.raises(BadInputError, match=f"{limit} megapixels for its format"):
        read(contents.replace(size, size[:8] + struct.pack(">II", 9000, 6000)))
