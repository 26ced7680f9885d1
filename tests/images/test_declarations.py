"""A picture's values mean what its file says."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import figureground as fg
from figureground import images
from figureground.images import profiles
from tests.pictures import disc, encoded, with_orientation

RGB = disc()[0]
DEEP = RGB * np.uint16(257)


def tiff(samples, **options):
    tifffile.imwrite(buffer := io.BytesIO(), samples, **options)
    return buffer.getvalue()


def png_with(colour, **chunks):
    data = encoded(np.full((8, 8, 3), colour, np.uint8))
    for kind, body in chunks.items():
        chunk = kind.encode() + body
        data = data[:33] + struct.pack(">I", len(body)) + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:]
    return data


def as_srgb(data):
    """The first pixel of a file, as a viewer with colour management shows it."""
    picture = Image.open(io.BytesIO(data))
    profile = io.BytesIO(picture.info["icc_profile"])
    return ImageCms.profileToProfile(picture.convert("RGB"), profile, ImageCms.createProfile("sRGB")).getpixel((0, 0))


def test_a_dark_16_bit_photo_stays_dark_but_the_methods_see_its_contrast():
    photo = fg.open(tiff(RGB * np.uint16(16)))
    assert np.abs(photo.rgb - RGB / 16).max() <= 1
    assert np.abs(photo.brightened - RGB.astype(int)).max() <= 1


@pytest.mark.parametrize(
    "data",
    [
        tiff(DEEP, compression="lzw", predictor=True),
        tiff(DEEP, byteorder=">", tile=(64, 64)),
        tiff(np.rint(RGB * (4095 / 255)).astype(np.uint16), bitspersample=12, photometric="rgb"),
        tiff(RGB / np.float32(255), photometric="rgb"),
        tiff((RGB / 255).astype(np.float16), photometric="rgb"),
        tiff(np.dstack([DEEP, 0 * DEEP[..., 0]]), photometric="rgb", extrasamples=["unspecified"]),
    ],
    ids=["lzw", "tiled", "12 bits", "float32", "float16", "a channel that is not alpha"],
)
def test_deep_tiffs_give_the_picture(data):
    photo = fg.open(data)
    assert np.array_equal(photo.rgb, RGB) and photo.pixels.dtype == np.uint16


def test_a_deep_tiff_in_which_zero_is_white_is_not_a_negative():
    assert np.array_equal(fg.open(tiff(~DEEP[..., 0], photometric="miniswhite")).pixels[..., 0], DEEP[..., 0])


@pytest.mark.parametrize("pixels", [RGB, DEEP])
def test_premultiplied_alpha_is_undone(pixels):
    alpha = np.full_like(pixels[..., 0], np.iinfo(pixels.dtype).max // 2)
    photo = fg.open(tiff(np.dstack([pixels // 2, alpha]), photometric="rgb", extrasamples=["assocalpha"]))
    assert np.abs(photo.pixels - pixels.astype(int)).max() <= 2 and np.array_equal(photo.opacity, alpha)


def test_highlights_of_a_float_tiff_are_clipped_with_a_note():
    samples = np.full((20, 20), 0.25, np.float32)
    samples[0, 0] = 40
    photo = fg.open(tiff(samples))
    assert (photo.rgb[0, 0, 0], photo.rgb[1, 1, 0]) == (255, 64) and "clipped" in photo.notes[0]


def raw_file(first_page_tags):
    with tifffile.TiffWriter(buffer := io.BytesIO()) as file:
        file.write(RGB, photometric="rgb", subfiletype=1, subifds=1, metadata=None, extratags=first_page_tags)
        pattern = [(33421, "H", 2, (2, 2), True), (33422, "B", 4, (0, 1, 1, 2), True)]
        file.write(np.zeros((400, 600), np.uint16), photometric="cfa", metadata=None, extratags=pattern)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (raw_file([(50706, "B", 4, (1, 4, 0, 0), True)]), "camera raw"),
        (raw_file([]), "camera raw"),
        (tiff(RGB[..., 0].astype(np.int32)), "which value is white"),
        (tiff(RGB[..., 0].astype(np.int8)), "which value is white"),
        (tiff(RGB[..., 0] * np.float32(9)), "rescale"),
        (png_with(9, cICP=bytes([9, 16, 0, 1])), "HDR"),
        (tiff(DEEP)[:-9000], "truncated or damaged"),
        (encoded(RGB, "TIFF", compression="tiff_lzw")[:-2000], "pages is missing"),
    ],
    ids=["DNG", "other raw", "int32", "int8", "measurements", "PQ", "truncated", "no directory"],
)
def test_what_cannot_be_read_properly_is_refused_by_name(tmp_path, data, cause):
    (path := tmp_path / "odd.tif").write_bytes(data)
    with pytest.raises(fg.InputError, match=f"odd.tif.*{cause}"):
        fg.open(path)


def test_a_preview_is_not_taken_for_the_picture_or_for_a_page():
    with tifffile.TiffWriter(buffer := io.BytesIO()) as file:
        file.write(RGB[::4, ::4], subfiletype=1)
        file.write(RGB)
    photo = fg.open(buffer.getvalue())
    assert np.array_equal(photo.rgb, RGB) and not photo.notes


@pytest.mark.parametrize("format", ["TIFF", "GIF", "PNG", "WEBP"])
def test_later_pages_are_reported(format, caplog):
    assert not fg.open(encoded(RGB, format)).notes
    assert fg.open(encoded(RGB, format, save_all=True, append_images=[Image.fromarray(~RGB)])).notes
    assert "only the first" in caplog.text


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF", "JPEG"])
def test_linear_light_declared_by_gamma_looks_the_same_in_every_output(format):
    photo = fg.open(png_with(55, gAMA=struct.pack(">I", 100_000)))
    assert photo.pixels[0, 0, 0] == 55 and as_srgb(photo.to_bytes(format)) == pytest.approx([128] * 3, abs=1)


def test_display_p3_is_carried_over_however_it_is_declared():
    chromaticities = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
    colour = 200, 100, 50
    avif = imagecodecs.avif_encode(np.full((16, 16, 3), colour, np.uint8), primaries=12, transfer=13, level=99)
    for data in (png_with(colour, cICP=bytes([12, 13, 0, 1])), png_with(colour, cHRM=chromaticities), avif):
        assert as_srgb(fg.open(data).to_bytes()) == pytest.approx((215, 93, 31), abs=3)  # By the two spaces' matrices.


def test_a_camera_says_adobe_rgb_in_exif():
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    photo = fg.open(encoded(np.full((8, 8, 3), (200, 100, 50), np.uint8), "JPEG", exif=exif, quality=100))
    assert as_srgb(photo.to_bytes()) == pytest.approx((227, 100, 42), abs=3)


def test_a_grey_profile_keeps_its_tones():
    photo = fg.open(encoded(np.full((8, 8), 55, np.uint8), icc_profile=imagecodecs.cms_profile("gray", gamma=1.0)))
    assert as_srgb(photo.to_bytes()) == pytest.approx([128] * 3, abs=1)


def test_srgb_needs_no_profile():
    assert fg.open(png_with(9, gAMA=struct.pack(">I", 45455))).profile is None
    assert profiles.from_code_points(1, 13) is None


@pytest.mark.parametrize("source", ["JPEG", "PNG", "TIFF", "BMP"])
@pytest.mark.parametrize("target", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_print_resolution_carries_over(source, target):
    saved = fg.open(encoded(RGB, source, dpi=(300, 150))).to_bytes(target)
    assert fg.open(saved).resolution == pytest.approx((300, 150), abs=0.02)
    assert target == "WEBP" or Image.open(io.BytesIO(saved)).info["dpi"] == pytest.approx((300, 150), abs=0.02)


def test_resolution_turns_with_the_photo_and_none_is_made_up():
    assert fg.open(with_orientation(RGB, 6, dpi=(300, 150))).resolution == (150, 300)
    assert fg.open(tiff(DEEP, resolution=(100, 100), resolutionunit="centimeter")).resolution == (254, 254)
    assert [fg.open(data).resolution for data in (with_orientation(RGB, 6), tiff(RGB), tiff(DEEP))] == [None] * 3


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_is_read_if_and_only_if_all_its_pixels_are_there(progressive):
    data = encoded(RGB, "JPEG", quality=95, progressive=progressive)
    for missing in (1, 2):
        assert np.array_equal(fg.open(data[:-missing]).rgb, fg.open(data).rgb)
    for damaged in (data[:-40], data[: len(data) // 2], data[: data.rfind(b"\xff\xda")]):
        with pytest.raises(fg.InputError, match=r"truncated|is not a JPEG"):
            fg.open(damaged)


def test_a_truncated_jpeg_is_refused_even_with_an_end_marker_and_a_grey_one_is_not():
    with pytest.raises(fg.InputError, match="missing"):
        fg.open(encoded(RGB, "JPEG")[:-900] + b"\xff\xd9")
    assert (fg.open(encoded(np.full_like(RGB, 128), "JPEG") + b"trailer").rgb == 128).all()


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_a_comment_is_read_back(tmp_path, suffix):
    (path := tmp_path / f"a.{suffix}").write_bytes(images.encode(RGB, images.format_of(path), comment='{"a":1}'))
    assert images.read_comment(path) == '{"a":1}'
