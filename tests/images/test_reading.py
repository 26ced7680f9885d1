import io
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import figureground as fg
from figureground.core.geometry import Box, parse_box
from tests.pictures import disc, encoded, with_orientation

RGB = disc()[0]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def tiff(samples, **options):
    tifffile.imwrite(buffer := io.BytesIO(), samples, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
def test_every_format_gives_the_picture(format):
    assert np.abs(fg.open(encoded(RGB, format)).rgb - RGB.astype(int)).mean() < 4


def test_heic_gives_the_picture():
    assert np.abs(fg.open(Path(__file__).with_name("disc.heic")).rgb - RGB.astype(int)).mean() < 4


def test_every_kind_of_source_gives_the_same_pixels(tmp_path):
    path = tmp_path / "фото 写真 #1 %20.png"
    path.write_bytes(data := encoded(RGB))
    for source in (
        path,
        str(path),
        data,
        io.BytesIO(data),
        Image.open(path),
        RGB,
        RGB / 255,
        RGB * 1.0,
        RGB.astype(int),
    ):
        assert np.array_equal(fg.open(source).rgb, RGB)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_exif_orientation_is_applied_once(format, orientation):
    data = with_orientation(RGB, orientation, format, lossless=True)
    assert np.array_equal(ImageOps.exif_transpose(Image.open(io.BytesIO(data))), RGB)
    assert np.array_equal(fg.open(data).rgb, RGB)
    assert np.array_equal(fg.open(Image.open(io.BytesIO(data))).rgb, RGB)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_colour_keeps_16_bits_in_every_orientation(orientation):
    deep, exif = RGB * np.uint16(256) + 7, Image.Exif()
    exif[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(RGB, exif=exif))))) * np.uint16(256) + 7
    png = cv2.imencode(".png", deep[..., ::-1])[1].tobytes()
    assert np.array_equal(fg.open(png[:33] + chunk(b"eXIf", exif.tobytes()[6:]) + png[33:]).pixels, expected)
    assert np.array_equal(fg.open(tiff(deep, extratags=[(274, "H", 1, orientation)])).pixels, expected)


def test_planar_deep_tiff_is_read_like_an_interleaved_one():
    deep = RGB * np.uint16(257)
    assert np.array_equal(
        fg.open(tiff(deep.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")).pixels, deep
    )


@pytest.mark.parametrize("order", "<>")
def test_deep_grey_is_scaled_and_not_clipped(order):
    grey = RGB[..., 1]
    photo = fg.open(tiff(grey * np.uint16(257), byteorder=order))
    assert np.array_equal(photo.rgb[..., 0], grey)
    assert photo.pixels.dtype == np.uint16


@pytest.mark.parametrize("mode", ["1", "L", "P", "CMYK", "LA"])
def test_other_modes_look_as_pillow_shows_them(mode):
    picture = Image.fromarray(RGB).convert(mode)
    assert np.array_equal(fg.open(encoded(picture, "TIFF")).rgb, picture.convert("RGB"))


def test_a_multi_page_file_gives_its_first_page():
    assert np.array_equal(
        fg.open(encoded(RGB, "TIFF", save_all=True, append_images=[Image.new("RGB", (5, 5))])).rgb, RGB
    )


def test_palette_transparency_is_kept():
    picture = Image.fromarray(disc()[1].astype(np.uint8)).convert("P")
    assert np.array_equal(fg.open(encoded(picture, transparency=0)).opacity > 0, disc()[1])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "is not a JPEG"),
        (b"just text", "is not a JPEG"),
        (encoded(RGB, "JPEG")[:-600], "truncated"),
        (encoded(RGB)[:-3000], "truncated"),
        ("no/such/file.png", "No such file"),
        (".", "Is a directory"),
        (io.StringIO("text"), "binary file"),
        (np.full((9, 9), np.nan), "NaN"),
        (np.zeros((3, 9, 9)), "channels last"),
        (np.zeros((0, 9)), "shape"),
        (None, "must be a path"),
    ],
    ids=range(11),
)
def test_unusable_input_names_its_cause(source, cause):
    with pytest.raises(fg.InputError, match=cause):
        fg.open(source)


@pytest.mark.parametrize(("side", "cause"), [(16000, "limit of 250 megapixels"), (15000, "truncated")])
def test_the_pixel_limit_is_ours_and_pillows_is_left_alone(side, cause):
    before = Image.MAX_IMAGE_PIXELS
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    with pytest.raises(fg.InputError, match=cause):
        fg.open(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(9000))[:-9]))
    assert before == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize(
    "box",
    [
        (10, 20, 100, 60),
        (100, 60, 10, 20),
        (10.7, 20.2, 99.1, 59.9),
        "10, 20, 100, 60",
        "(10 20 100 60)",
        (10, 20, 999, 60),
    ],
)
def test_boxes_are_read_as_people_give_them(box):
    assert parse_box(box, Box(0, 0, 100, 80)) == (10, 20, 100, 60)


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((5, 5, 5, 9), "empty"),
        ((200, 0, 300, 9), "outside"),
        ((1, 2, 3), "X0,Y0"),
        ("a,b,c,d", "X0"),
        ((0, 0, np.inf, 5), "X0"),
        (7, "X0"),
    ],
)
def test_unusable_boxes_name_their_cause(box, cause):
    with pytest.raises(fg.InputError, match=cause):
        parse_box(box, Box(0, 0, 100, 80))
