import zipfile
from itertools import permutations

import numpy as np
import pyora
import pytest
from PIL import Image
from psd_tools import PSDImage

import figureground as fg
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.metrics import iou
from figureground.images.watershed import flood
from figureground.stacking import stack_order
from figureground.stacking.occlusion import outline_odds
from tests.pictures import TWO_BOXES, decoded, disc_mask, two_discs

IMAGE, LABELS = two_discs()
NAMES = ['<red> & "round"', "青い円 🔵"]


def flattened(layers):
    canvas = Image.new("RGBA", LABELS.shape[::-1])
    for picture, offset in layers:
        canvas.alpha_composite(picture.convert("RGBA"), tuple(offset))
    return np.asarray(canvas)


def test_the_object_in_front_takes_the_contested_pixels(tmp_path):
    scene = fg.layers(IMAGE, TWO_BOXES[::-1])
    assert list(scene.order) == [1, 0]
    labels = decoded(scene.save(tmp_path / "labels.png"))
    assert iou(labels == 1, LABELS == 2) > 0.96 and iou(labels == 2, LABELS == 1) > 0.96


@pytest.mark.parametrize("opacity", [255, 200])
def test_openraster_reads_back_and_flattens_to_the_photo(tmp_path, opacity):
    rgba = np.dstack([IMAGE, np.full(LABELS.shape, opacity, np.uint8)])
    path = fg.layers(rgba, TWO_BOXES, names=NAMES).save(tmp_path / "scene.ora")
    layers = list(pyora.Project.load(str(path)).iter_layers)
    assert [layer.name for layer in layers] == ["Background", *NAMES]
    assert np.array_equal(flattened((layer.get_image_data(raw=True), layer.offsets) for layer in layers), rgba)
    first = zipfile.ZipFile(path).infolist()[0]
    assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)


def test_psd_reads_back_and_flattens_to_the_photo(tmp_path):
    document = PSDImage.open(fg.layers(IMAGE, TWO_BOXES, names=NAMES).save(tmp_path / "scene.psd"))
    assert [layer.name for layer in document] == ["Background", *NAMES]
    assert np.array_equal(flattened((layer.topil(), layer.offset) for layer in document)[..., :3], IMAGE)
    assert np.array_equal(document.topil().convert("RGB"), IMAGE)
    assert iou(flattened([(document[2].topil(), document[2].offset)])[..., 3] > 127, LABELS == 2) > 0.96


def test_the_order_of_the_boxes_has_no_say():
    boxes = [(165, 10, 418, 312), (316, 60, 430, 332), (70, 60, 490, 395)]
    photo = fg.open(fg.sample())
    regions = [cut.instance for cut in fg.cut_many(photo, boxes, select="one")]
    stacks = {tuple(p[i] for i in stack_order(photo, [regions[i] for i in p])) for p in permutations(range(3))}
    assert len(stacks) == 1


def test_where_labels_meet_does_not_depend_on_their_numbers():
    seeds = np.zeros(LABELS.shape, np.int32)
    seeds[100, 80], seeds[115, 190], seeds[0, 0] = 1, 2, 3
    assert np.array_equal(flood(IMAGE, seeds), 4 - flood(IMAGE, -seeds % 4))
    assert iou(flood(IMAGE, seeds) == 2, LABELS == 2) > 0.99


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("disc_in_front", [True, False])
def test_outlines_alone_show_which_shape_is_bitten_into(turns, disc_in_front):
    disc, square = disc_mask((200, 200), 70, 85, 45), np.zeros((200, 200), bool)
    square[90:170, 80:160] = True
    masks = np.rot90([disc, square & ~disc] if disc_in_front else [disc & ~square, square], turns, (1, 2))
    frame = Box(0, 0, 200, 200)
    regions, covered = [Instance.trimmed(mask, frame) for mask in masks], Instance(frame, masks.any(axis=0))
    odds, swapped = outline_odds(regions, np.array([[0, 1], [1, 0]]), covered)
    assert (odds > 0) == disc_in_front and swapped == pytest.approx(-odds, abs=1e-4)


def test_layers_keep_sixteen_bits(tmp_path):
    deep = IMAGE * np.uint16(256) + np.uint16(77)
    scene, centre = fg.layers(deep, TWO_BOXES), (115, 175)
    archive = zipfile.ZipFile(scene.save(tmp_path / "scene.ora"))
    assert np.array_equal(fg.open(archive.read("mergedimage.png")).pixels, deep)
    assert np.array_equal(fg.open(archive.read("data/2.png")).pixels[60, 60], deep[centre])
    document = PSDImage.open(scene.save(tmp_path / "scene.psd"))
    assert np.array_equal(np.rint(document[0].numpy("color") * 65535), deep)
    assert np.array_equal(np.rint(document[2].numpy()[60, 60] * 65535), [*deep[centre], 65535])
    assert np.array_equal(np.rint(document.numpy("color") * 65535), deep)


def test_a_layer_in_which_nothing_was_found_is_kept(tmp_path):
    blank = np.zeros((40, 40, 3), np.uint8)
    assert len(PSDImage.open(fg.layers(blank, [(5, 5, 20, 20)]).save(tmp_path / "scene.psd"))) == 2


@pytest.mark.parametrize("centre", [(100, 100), (60, 100), (175, 115)])
def test_a_nested_object_never_vanishes(centre):
    frame = Box(0, 0, 280, 200)
    masks = [disc_mask(LABELS.shape, *centre, 12), LABELS > 0]
    assert stack_order(fg.open(IMAGE), [Instance.trimmed(mask, frame) for mask in masks]) == [1, 0]
