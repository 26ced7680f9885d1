import csv
import json
import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
import supervision
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO as CocoReader

import figureground as fg
from figureground.core import mask_codecs
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.metrics import iou
from figureground.dataset import annotation_file, read_labels, write_dataset
from figureground.dataset.formats.common import corners, turned
from tests.dataset.samples import COCO, FILES, IMAGE, MASK, SHAPE, coco_with, many_photos, rle, write
from tests.pictures import RED, decoded, disc_mask, encoded, painted, with_orientation

pytestmark = [pytest.mark.usefixtures("red"), pytest.mark.filterwarnings("ignore::DeprecationWarning")]
PARTS = MASK | disc_mask(SHAPE, 170, 100, 17) | disc_mask(SHAPE, 90, 60, 6)  # A hole, an island in it, a part beside.


def by_pycocotools(out):
    reader = CocoReader(out / "annotations.json")
    return [reader.annToMask(annotation) > 0 for annotation in reader.dataset["annotations"]]


def by_supervision(out):
    paths = (str(out / name) for name in ("images/train", "labels/train", "data.yaml"))
    return list(supervision.DetectionDataset.from_yolo(*paths, force_masks=True)[0][2].mask)


def by_datumaro(out):
    import datumaro

    return [
        each.image > 0
        for item in datumaro.Dataset.import_from(str(out / "annotations.xml"), "cvat")
        for each in item.annotations
    ]


def as_labelme_draws(out):
    canvas, shapes = Image.new("1", SHAPE[::-1]), json.loads((out / "labelme/a.json").read_text())["shapes"]
    assert len({shape["group_id"] for shape in shapes}) == 1
    for shape in shapes:
        ImageDraw.Draw(canvas).polygon([tuple(point) for point in shape["points"]], outline=1, fill=1)
    return [np.asarray(canvas)]


OUTPUTS = {
    "coco": ({}, by_pycocotools),
    "polygons": ({"polygons": True}, by_pycocotools),
    "yolo": ({"to": "yolo"}, by_supervision),
    "cvat": ({"to": "cvat"}, by_datumaro),
    "labelme": ({"to": "labelme"}, as_labelme_draws),
    "png": ({"to": "png"}, lambda out: [decoded(out / "instances/a.png") == 1]),
}


@pytest.mark.parametrize("output", OUTPUTS)
def test_holes_and_parts_survive_for_the_formats_own_readers(tmp_path, output):
    options, read = OUTPUTS[output]
    fg.label(write(tmp_path / "in", coco_with({"segmentation": rle(PARTS)})), out := tmp_path / "out", **options)
    [mask] = read(out)
    assert iou(mask, PARTS) > 0.98


@pytest.mark.parametrize("to", ["coco", "yolo", "cvat", "labelme"])
def test_outputs_read_back_as_inputs(tmp_path, to):
    fg.label(source := write(tmp_path / "in", FILES["coco"]), tmp_path / "out", to=to)
    found = read_labels(tmp_path / "out", images=None if to == "yolo" else source / "images")
    empty, ring = sorted((labels > 0 for _, labels in found), key=np.sum)
    assert iou(ring, MASK) > 0.98 and not empty.any()


@given(st.integers(0, 10**6))
def test_any_mask_round_trips_through_runs_and_polygons(seed):
    rng = np.random.default_rng(seed)
    mask = cv2.resize(rng.random((7, 9)), (60, 45), interpolation=cv2.INTER_CUBIC) > rng.uniform(0.2, 0.6)
    instance = Instance.trimmed(mask, frame := Box(0, 0, 60, 45))
    assert mask_codecs.coco_string(runs := mask_codecs.column_runs(instance, frame)) == rle(mask)["counts"]
    assert mask_codecs.coco_runs(rle(mask)["counts"]) == runs
    rings = [ring.ravel().tolist() for ring in mask_codecs.to_polygons(instance, 0)]
    assert iou(coco_masks.decode(coco_masks.merge(coco_masks.frPyObjects(rings, 45, 60))) > 0, mask) > 0.995
    assert iou(mask_codecs.filled(rings, frame, through_centres=False).on(frame), mask) > 0.99
    rings = [ring.ravel().tolist() for ring in mask_codecs.to_polygons(instance, 0, through_centres=True)]
    assert iou(mask_codecs.filled(rings, frame, through_centres=True).on(frame), mask) > 0.99


def test_coco_loses_nothing(tmp_path):
    kept = [
        {"id": 8, "iscrowd": 1, "bbox": [0, 0, 50, 50], "area": 2500, "segmentation": []},
        {"id": 9, "iscrowd": 0, "bbox": [1, 1, 8, 8], "area": 31.5, "segmentation": [[1, 1, 9, 1, 9, 9]]},
    ]
    kept = [each | {"image_id": 0, "category_id": 0} for each in kept]
    source = write(tmp_path / "in", {"boxes.json": COCO | {"annotations": COCO["annotations"] + kept}})
    summary = fg.label(source, tmp_path / "out")
    result = json.loads((tmp_path / "out/annotations.json").read_text())
    assert all(result[key] == COCO[key] for key in ("info", "categories", "images"))
    crowd = np.pad(np.ones((50, 50), bool), ((0, 70), (0, 150)))
    assert result["annotations"][1:] == [kept[0] | {"segmentation": rle(crowd)}, kept[1]]
    assert result["annotations"][0]["note"] == "kept" and 0.5 < result["annotations"][0]["confidence"] <= 1
    assert summary.notes == {"crowd boxes left uncut": 1, "existing masks kept": 1}
    assert not +summary.dropped
    dropped = fg.label(source, tmp_path / "yolo", to="yolo").dropped
    assert (dropped["crowd regions"], dropped["photo fields"], dropped["dataset fields"]) == (1, 1, 1)


def test_splits_pass_through_and_clashing_ids_are_renumbered(tmp_path):
    for split in ("train", "valid"):
        write(tmp_path / "in" / split, FILES["coco"])
    fg.label(tmp_path / "in", tmp_path / "out")
    photos = json.loads((tmp_path / "out/annotations.json").read_text())["images"]
    assert [(p["split"], p["id"], p.get("original_id")) for p in photos][1:3] == [("train", 5, None), ("valid", 1, 0)]
    fg.label(tmp_path / "in", tmp_path / "yolo", to="yolo")
    assert "val: images/valid" in (tmp_path / "yolo/data.yaml").read_text()


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_drawn_before_exif_rotation_land_on_the_object(tmp_path, orientation):
    truth = disc_mask(SHAPE, 50, 40, 25)
    x, y, width, height = cv2.boundingRect(decoded(with_orientation(truth * np.uint8(255), orientation, "PNG")))
    files = coco_with({"bbox": [x - 2, y - 2, width + 4, height + 4]}, width=120, height=200)
    files["images/a.png"] = with_orientation(painted((truth, RED)), orientation, "PNG")
    fg.label(write(tmp_path / "in", files), tmp_path / "out")
    assert iou(by_pycocotools(tmp_path / "out")[0], truth) > 0.95


def test_a_photo_of_other_proportions_fails_and_says_so(tmp_path):
    summary = fg.label(
        write(tmp_path / "in", coco_with({"bbox": [1, 1, 9, 9]}, width=120, height=200)), tmp_path / "out"
    )
    assert summary.failures == [("a.png", "it is 200 x 120, but its annotations were made on 120 x 200")]


def test_a_rotated_box_is_cut_along_its_own_axes(tmp_path):
    bar = np.reshape(turned(corners(50, 50, 150, 70), 35, (100, 60)), (4, 2))
    truth = cv2.fillPoly(np.zeros(SHAPE, np.uint8), [np.rint(bar - 0.5).astype(np.int32)], 1) > 0
    files = {
        "b.xml": FILES["cvat"]["boxes.xml"].replace(
            'xtl="40" ytl="12" xbr="140" ybr="108"', 'xtl="46" ytl="47" xbr="154" ybr="73" rotation="35"'
        )
    }
    files["images/a.png"] = encoded(painted((truth | disc_mask(SHAPE, 135, 30, 12), RED)))
    summary = fg.label(write(tmp_path / "in", files), tmp_path / "out")
    assert iou(by_pycocotools(tmp_path / "out")[0], truth) > 0.9
    assert summary.notes["rotated boxes cut along their own axes"] == 1


def test_masks_overlap_unless_exclusive_and_a_nested_one_survives(tmp_path):
    tie = disc_mask(SHAPE, 90, 28, 8)
    source = write(tmp_path / "in", coco_with({"segmentation": rle(tie)}, {"segmentation": rle(MASK)}))
    for exclusive, rest in ((False, MASK), (True, MASK & ~tie)):
        fg.label(source, out := tmp_path / str(exclusive), exclusive=exclusive)
        assert np.array_equal(by_pycocotools(out), [tie, rest])
    fg.label(source, tmp_path / "png", to="png")
    assert np.array_equal(decoded(tmp_path / "png/instances/a.png"), np.where(tie, 1, 2 * MASK))
    assert np.array_equal(decoded(tmp_path / "png/classes/a.png"), 2 * MASK)


@pytest.mark.parametrize("to", ["yolo", "labelme", "cvat", "png"])
def test_names_stay_text_and_lead_nowhere_else(tmp_path, to):
    files = coco_with({"bbox": [40, 12, 100, 96]}, file_name="../photos/=a.png", split="../../..")
    files["boxes.json"]["categories"] = [{"id": 7, "name": "=1+1<script>"}]
    write(tmp_path / "photos", {"=a.png": encoded(IMAGE)}, ())
    source, out = write(tmp_path / "in", files, ()), tmp_path / "deep/er/out"
    before = set(tmp_path.rglob("*"))
    assert fg.label(source, out, to=to).masks == 1
    assert all(out in path.parents for path in set(tmp_path.rglob("*")) - before if path.is_file())
    assert "<script>" not in (out / "report.html").read_text()
    assert list(csv.reader((out / "review.csv").read_text().splitlines()))[1][2] == "'=1+1<script>"


@given(st.integers(0, 10**6), st.sampled_from([12, 40, 300]))
def test_the_default_tolerance_keeps_iou_above_98_percent_in_the_readers(seed, side):
    mask = cv2.resize(np.random.default_rng(seed).random((5, 5)), (side, side), interpolation=cv2.INTER_CUBIC) > 0.45
    instance = Instance(Box.of(mask.shape), mask)
    rings = [ring.ravel().tolist() for ring in mask_codecs.to_polygons(instance, None)]
    assert iou(coco_masks.decode(coco_masks.merge(coco_masks.frPyObjects(rings, side, side))) > 0, mask) > 0.98
    [ring] = mask_codecs.to_polygons(instance, None, through_centres=True, single=True)
    exact = mask_codecs.to_polygons(instance, 0, through_centres=True, single=True)[0]
    drawn, best = (
        cv2.fillPoly(np.zeros(mask.shape, np.uint8), [each.astype(np.int32)], 1) > 0 for each in (ring, exact)
    )
    assert iou(drawn, mask) >= min(0.98, iou(best, mask))


def test_a_larger_tolerance_gives_fewer_points_and_is_kept_for_the_next_run(tmp_path):
    def points(**options):
        fg.label(many_photos(tmp_path / "in", 1), tmp_path / "out", to="yolo", **options)
        return len((tmp_path / "out/labels/train/0.txt").read_text().split()) // 2

    default, exact, coarse = points(), points(tolerance=0), points(tolerance=3)
    assert exact > 1.5 * default > 2 * coarse and points() == coarse
    with pytest.raises(fg.InputError, match="tolerance"):
        points(tolerance=-1)


def ultralytics_check(out):
    if not find_spec("ultralytics"):
        assert not os.environ.get("CI"), ".ci/run installs Ultralytics"
        pytest.skip("needs ultralytics")
    command = [sys.executable, Path(__file__).with_name("ultralytics_check.py"), out / "data.yaml"]
    done = subprocess.run(command, cwd=out.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_ultralytics_accepts_the_yolo_output(tmp_path):
    photos = {"a.gif": "GIF", "b.jfif": "JPEG", "c.jpg": "GIF", "d.png": "PNG", "e.png": "PNG", "f.png": "PNG"}
    splits = ["", "", "", "names", "path", "images"]
    rows = [f"{name},40,12,140,108,no,{split}" for name, split in zip(photos, splits, strict=True)]
    files = {name: encoded(IMAGE, format) for name, format in photos.items()}
    source = write(tmp_path / "in", files | {"b.csv": "\n".join(["image,x0,y0,x1,y1,label,split", *rows])}, ())
    summary = fg.label(source, tmp_path / "out", to="yolo")
    found = ultralytics_check(tmp_path / "out")
    assert found["train"] + found["val"] == ["no"] * 6
    assert summary.notes["photos drawn for validation, since the input has no such split"] == len(found["val"])
    assert summary.notes["photos of no known split, put with train"] == 6


def test_the_validation_split_stays_as_the_dataset_grows(tmp_path):
    def drawn(count, out):
        fg.label(many_photos(tmp_path / "in", count), tmp_path / out, to="yolo")
        return {int(path.stem) for path in (tmp_path / out / "images/val").iterdir()}

    few, more = drawn(20, "out"), drawn(30, "out")
    assert few and few == {number for number in more if number < 20} and more == drawn(30, "fresh")
    assert yaml.safe_load((tmp_path / "out/data.yaml").read_text())["val"] == "images/val"


def test_a_line_break_in_a_label_does_not_split_labels_txt(tmp_path):
    source = write(tmp_path / "in", {"b.csv": 'image,x0,y0,x1,y1,label\na.png,40,12,140,108,"red\nring"'})
    fg.label(source, tmp_path / "out", to="labelme")
    [shape] = json.loads((tmp_path / "out/labelme/a.json").read_text())["shapes"]
    assert (tmp_path / "out/labelme/labels.txt").read_text().splitlines() == [shape["label"]] == ["red ring"]


def test_instances_are_written_without_a_job(tmp_path):
    ring = replace(Instance.trimmed(MASK, frame := Box.of(SHAPE)), label="ring", id=5)
    write_dataset(tmp_path, ["a.png", "b.png"], (([200, 120], None, [ring]) for _ in range(2)))
    result = json.loads((tmp_path / "annotations.json").read_text())["annotations"]
    assert [(a["id"], a["attributes"], a["segmentation"]) for a in result] == [
        (n, {"track_id": 5}, rle(MASK)) for n in (1, 2)
    ]
    assert json.loads(annotation_file([ring], frame, "a 12:30.jpg", "labelme"))["imagePath"] == "a 12:30.jpg"
