import subprocess
import sys
import zipfile
from itertools import permutations
from pathlib import Path

import numpy as np
import pyora
import pytest
from PIL import Image
from psd_tools import PSDImage

import figureground as fg
from figureground.core.geometry import Box, reframe
from figureground.core.instance import Instance
from figureground.core.metrics import iou
from figureground.images.watershed import flood
from figureground.stacking import stack_order
from figureground.stacking.occlusion import convexity_odds, outline_odds
from tests.pictures import BLUE, GROUND, RED, TWO_BOXES, decoded, disc_mask, encoded, painted, two_discs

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


def soft_edges(scene):
    alphas = [reframe(layer.cut.box_alpha, layer.cut.box, scene.photo.frame) for layer in scene.layers]
    return ~np.isin(alphas, (0, 255)).all(axis=0)


@pytest.mark.parametrize("keep_background", [False, True])
@pytest.mark.parametrize("opacity", [255, 200])
def test_openraster_reads_back_and_flattens_to_the_photo(tmp_path, opacity, keep_background):
    rgba = np.dstack([IMAGE, np.full(LABELS.shape, opacity, np.uint8)])
    scene = fg.layers(rgba, TWO_BOXES, names=NAMES)
    path = scene.save(tmp_path / "scene.ora", keep_background=keep_background)
    layers = list(pyora.Project.load(str(path)).iter_layers)
    assert [layer.name for layer in layers] == ["Background", *NAMES]
    changed = (flattened((layer.get_image_data(raw=True), layer.offsets) for layer in layers) != rgba).any(axis=2)
    assert not changed[True if keep_background or opacity < 255 else ~soft_edges(scene)].any()
    first = zipfile.ZipFile(path).infolist()[0]
    assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)


def test_a_psd_has_masks_over_the_photos_pixels_and_a_filled_background(tmp_path):
    scene = fg.layers(encoded(IMAGE, dpi=(300, 300)), TWO_BOXES, names=NAMES)
    document = PSDImage.open(scene.save(tmp_path / "scene.psd"))
    background, _, blue = document
    assert [layer.name for layer in document] == ["Background", *NAMES]
    assert np.array_equal(document.topil().convert("RGB"), IMAGE)
    assert np.array_equal(blue.topil(), np.dstack([IMAGE, 255 + 0 * LABELS])[Box(*blue.bbox).slices])
    assert iou(np.asarray(blue.mask.topil()) > 127, (LABELS == 2)[Box(*blue.mask.bbox).slices]) > 0.96
    assert np.abs(np.asarray(background.topil())[LABELS > 0, :3] - np.array(GROUND)).mean() < 4
    composed = np.asarray(document.composite(force=True).convert("RGB"))
    assert np.abs(composed - IMAGE.astype(int))[~soft_edges(scene)].max() <= 1
    assert document.image_resources.get_data(1005).horizontal == 300 * 2**16


def test_without_boxes_every_object_is_a_layer():
    discs = [disc_mask((200, 280), x, 100, 40) for x in (70, 200)]
    labels = fg.layers(painted(*zip(discs, (RED, BLUE), strict=True))).labels
    assert all(iou(labels == labels[100, x], disc) > 0.9 for x, disc in zip((70, 200), discs, strict=True))
    with pytest.raises(fg.InputError, match="give boxes"):
        fg.layers(IMAGE, method="adaptive")


def test_a_translucent_psd_is_flattened_on_white():
    rgba = np.dstack([IMAGE, np.full(LABELS.shape, 102, np.uint8)])
    stored = np.frombuffer(fg.layers(rgba, TWO_BOXES).to_bytes(".psd")[-rgba.size :], np.uint8).reshape(
        4, *LABELS.shape
    )
    assert np.abs(stored[:3].transpose(1, 2, 0) - (0.4 * IMAGE + 0.6 * 255)).max() <= 0.5 and (stored[3] == 102).all()


@pytest.mark.parametrize("method", ["adaptive", "paper"])
def test_a_method_without_weights_orders_without_weights(method):
    code = f"""
import sys
sys.addaudithook(lambda event, values: event == "open" and "weights" in str(values[0]) and print(values[0]))
import figureground as fg
from tests.pictures import TWO_BOXES, two_discs
scene = fg.layers(two_discs()[0], TWO_BOXES[::-1], method="{method}")
scene.to_bytes(".ora")
print(*scene.order, "onnxruntime" in sys.modules)
"""
    root = Path(__file__).parents[2]
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=root).stdout == "1 0 False\n"
    )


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
    assert (convexity_odds(regions, np.array([[0, 1]]))[0] > 0) == disc_in_front


def test_layers_keep_sixteen_bits(tmp_path):
    deep = IMAGE * np.uint16(256) + np.uint16(77)
    scene, centre = fg.layers(deep, TWO_BOXES), (115, 175)
    archive = zipfile.ZipFile(scene.save(tmp_path / "scene.ora"))
    assert np.array_equal(fg.open(archive.read("mergedimage.png")).pixels, deep)
    assert np.array_equal(fg.open(archive.read("data/2.png")).pixels[72, 72], deep[centre])
    document = PSDImage.open(scene.save(tmp_path / "scene.psd", keep_background=True))
    assert np.array_equal(np.rint(document[0].numpy("color") * 65535), deep)
    assert np.array_equal(np.rint(document[2].numpy()[72, 72] * 65535), [*deep[centre], 65535])
    assert np.array_equal(np.rint(document.numpy("color") * 65535), deep)


def test_a_layer_in_which_nothing_was_found_is_kept(tmp_path):
    blank = np.zeros((40, 40, 3), np.uint8)
    assert len(PSDImage.open(fg.layers(blank, [(5, 5, 20, 20)]).save(tmp_path / "scene.psd"))) == 2


@pytest.mark.parametrize("centre", [(100, 100), (60, 100), (175, 115)])
def test_a_nested_object_never_vanishes(centre):
    frame = Box(0, 0, 280, 200)
    masks = [disc_mask(LABELS.shape, *centre, 12), LABELS > 0]
    assert stack_order(fg.open(IMAGE), [Instance.trimmed(mask, frame) for mask in masks]) == [1, 0]
