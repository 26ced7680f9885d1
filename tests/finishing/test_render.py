import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import figureground as fg
from figureground import finishing, images
from figureground.core.instance import Instance
from figureground.core.metrics import iou
from tests.pictures import DISC_BOX, decoded, disc, disc_mask, encoded, with_orientation

IMAGE, MASK = disc()
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF"])
def test_opaque_pixels_are_exact_and_the_background_cannot_be_recovered(format):
    rgba = decoded(fg.cut(IMAGE, DISC_BOX).to_bytes(format))
    assert iou(rgba[..., 3] > 127, MASK) > 0.97
    assert np.array_equal(rgba[rgba[..., 3] == 255, :3], IMAGE[rgba[..., 3] == 255])
    assert not rgba[rgba[..., 3] == 0].any()


@pytest.mark.parametrize("scale", [16, 257])
def test_16_bits_stay_16_and_are_scaled_for_8_bit_formats(scale):
    deep = IMAGE * np.uint16(scale)
    result = fg.cut(deep, DISC_BOX)
    png = cv2.imdecode(np.frombuffer(result.to_bytes("PNG"), np.uint8), cv2.IMREAD_UNCHANGED)[..., [2, 1, 0, 3]]
    assert np.array_equal(png, tifffile.imread(io.BytesIO(result.to_bytes("TIFF"))))
    assert png[60, 90].tolist() == [*deep[60, 90], 65535]
    assert decoded(result.to_bytes("WEBP"))[60, 90] == pytest.approx([*deep[60, 90] / 257, 255], abs=1)


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF", "JPEG"])
def test_the_profile_is_kept_and_camera_metadata_is_not(format):
    source = with_orientation(IMAGE, 6, icc_profile=PROFILE, comment="secret place", xmp=b"<secret/>")
    data = fg.cut(source, DISC_BOX).to_bytes(format)
    saved = Image.open(io.BytesIO(data))
    assert (saved.size, saved.info["icc_profile"]) == ((200, 120), PROFILE)
    assert b"secret" not in data and 0x0112 not in saved.getexif()


@pytest.mark.parametrize(("mode", "space"), [("L", b"GRAY"), ("CMYK", b"CMYK")])
def test_an_unusable_profile_of_another_mode_is_not_passed_on(mode, space):
    source = encoded(Image.fromarray(IMAGE).convert(mode), "TIFF", icc_profile=PROFILE[:16] + space + PROFILE[20:])
    saved = Image.open(io.BytesIO(fg.cut(source, DISC_BOX).to_bytes()))
    assert (saved.mode, saved.info.get("icc_profile")) == ("RGBA", None)
    assert iou(np.asarray(saved)[..., 3] > 127, MASK) > 0.95


def test_existing_transparency_stays():
    rgba = np.dstack([IMAGE, np.full(MASK.shape, 255, np.uint8)])
    rgba[55:60, 85:95, 3], rgba[62:66, 85:95, 3] = 0, 200
    alpha = fg.cut(rgba, DISC_BOX).to_array()[..., 3]
    assert not alpha[55:60, 85:95].any()
    assert alpha[62:66, 85:95].max() == 200


def test_a_soft_edge_gets_its_alpha_and_leaves_no_halo():
    truth = cv2.GaussianBlur(disc_mask((200, 200), 100, 100, 60).astype(np.float32), (0, 0), 1.6)
    image = (truth[..., None] * (210, 30, 30) + (1 - truth[..., None]) * (20, 220, 20)).astype(np.uint8)
    result, edge = fg.cut(image, (30, 30, 170, 170)), (truth > 0.05) & (truth < 0.95)
    assert result.alpha.dtype == np.float32
    assert np.abs(result.alpha - truth)[edge].mean() < 0.08
    assert result.to_array(background="black")[edge, 1].mean() < 30


def test_a_hard_edge_stays_crisp():
    result = fg.cut(IMAGE, DISC_BOX)
    assert ((result.alpha > 0.1) & (result.alpha < 0.9)).sum() < 2 * np.pi * 40
    assert np.array_equal(result.to_array(hard=True)[..., 3], result.mask * 255)


def test_crop_canvas_and_background():
    result = fg.cut(IMAGE, DISC_BOX)
    bounds = result.bounds
    assert result.to_array(hard=True, crop=True, padding=7).shape == (bounds.height + 14, bounds.width + 14, 4)
    for canvas, width in (((300, 200), bounds.width), ("60x50", 40)):
        alpha = result.to_array(hard=True, canvas=canvas, padding=5)[..., 3]
        x, y, w, h = cv2.boundingRect(alpha)
        assert (w, 2 * x + w, 2 * y + h) == pytest.approx((width, *alpha.shape[::-1]), abs=1)
    assert result.to_array(background="#336699")[0, 0].tolist() == [51, 102, 153]
    assert decoded(result.to_bytes("jpg"))[0, 0].tolist() == [255, 255, 255]


def test_nothing_is_written_over_the_photo_or_left_half_done(tmp_path):
    (path := tmp_path / "photo.png").write_bytes(original := encoded(IMAGE))
    (tmp_path / "link.png").symlink_to(path)
    result = fg.cut(path, DISC_BOX)
    for name, options in (
        ("photo.png", {}),
        ("link.png", {}),
        ("out.bmp", {}),
        ("out.png", {"background": "nocolour"}),
    ):
        with pytest.raises(fg.InputError):
            result.save(tmp_path / name, **options)
    assert path.read_bytes() == original
    assert sorted(each.name for each in tmp_path.iterdir()) == ["link.png", "photo.png"]


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(1, 1), (300, 500), (300, 500, 3), (3, 70_000, 4), (70_000, 1, 4)])
def test_libpng_reads_back_every_kind_of_png(shape, depth):
    samples = np.random.default_rng(0).integers(np.iinfo(depth).max, size=shape, dtype=depth, endpoint=True)[::-1]
    read = cv2.imdecode(np.frombuffer(images.encode(samples), np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(read[..., [2, 1, 0, 3][: shape[2]]] if shape[2:] else read, samples)


@pytest.mark.parametrize("shape", [(8, 40_000), (40_000, 8), (1, 1)])
def test_a_picture_of_any_proportions_keeps_its_colour_where_it_is_translucent(shape):
    instance = Instance(fg.Box.of(shape), np.ones(shape, bool), np.full(shape, 200, np.uint8))
    rgba = finishing.render(fg.open(np.full((*shape, 3), 90, np.uint8)), instance)
    assert np.abs(rgba - np.array([90, 90, 90, 200])).max() <= 1
