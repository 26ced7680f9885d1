import json
import unicodedata
from pathlib import Path

import pytest

import figureground as fg
from figureground.dataset import read_annotations
from tests.dataset.samples import IMAGE, RESULT, STUDIO, coco_with, published, write
from tests.pictures import encoded

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
YOLO_ROW = "0 0.45 0.5 0.5 0.8\n"


def lay_out(folder, files, photos):
    return write(folder, files | dict.fromkeys(photos, encoded(IMAGE)), ())


def table(*names):
    return {"b.csv": "image,x0,y0,x1,y1\n" + "".join(f"{name},40,12,140,108\n" for name in names)}


def voc(name):
    box = "<bndbox><xmin>41</xmin><ymin>13</ymin><xmax>140</xmax><ymax>108</ymax></bndbox>"
    return f"<annotation><filename>{name}</filename><object><name>ring</name>{box}</object></annotation>"


def found(folder, source="", **options):
    """For each record its file, with "~" before a guess; or None."""
    records = read_annotations(folder / source, **options)
    return [r.path and "~" * bool(r.guess) + Path(r.path).relative_to(folder).as_posix() for r in records]


@pytest.mark.parametrize(
    ("names", "photos", "expected"),
    [
        (["cats/1.png"], ["cats/1.png", "1.png"], ["cats/1.png"]),
        (["cats\\1.png"], ["cats/1.png"], ["cats/1.png"]),
        (["1.png", "A.png"], ["1.png", "A.png", "a.png"], ["1.png", "A.png"]),
        (["1", "a:b.png"], ["1.png", "a:b.png"], ["1.png", "a:b.png"]),
        # Looser, and the only one.
        (["C:\\Users\\me\\cats\\1.png"], ["cats/1.png", "dogs/1.png"], ["~cats/1.png"]),
        (["/srv/data/1.png"], ["images/1.png"], ["~images/1.png"]),
        (["https://example.com/x/a%20b.png"], ["a b.png"], ["~a b.png"]),
        (["IMG.PNG"], ["img.png"], ["~img.png"]),
        (["é.png"], [unicodedata.normalize("NFD", "é.png")], ["~" + unicodedata.normalize("NFD", "é.png")]),
        (["1.png"], ["shoot/1.png"], ["~shoot/1.png"]),
        (
            ["1.png", "2.png", "3.png"],
            ["images/1.png", "images/2.png", "3.png"],
            ["images/1.png", "images/2.png", "~3.png"],
        ),
        # Something speaks against it.
        (["cats/1.png"], ["cats/2.png", "1.png"], [None]),
        (["cats/1.png", "dogs/2.png"], ["dogs/2.png", "1.png"], [None, "dogs/2.png"]),
        (["cats/1.png"], ["dogs/1.png"], [None]),
        (["/a/cats/1.png", "/a/dogs/1.png"], ["1.png"], [None, None]),
        (["/a/1.png", "1.png"], ["1.png"], [None, "1.png"]),
        (["1.jpg"], ["1.png"], [None]),
    ],
)
def test_a_name_means_one_photo_or_none(tmp_path, names, photos, expected):
    assert found(lay_out(tmp_path / "in", table(*names), photos), "b.csv") == expected


def test_an_ambiguous_name_fails_and_names_the_candidates(run, tmp_path):
    lay_out(tmp_path, table("1.png"), ["cats/1.png", "dogs/1.png"])
    done = run("label", "b.csv", "-o", "out")
    assert done.returncode == 1 and "cats/1.png or" in done.stderr and "dogs/1.png" in done.stderr
    assert "boxes not cut, because their photo failed: 1" in done.stderr


def test_a_row_of_one_split_is_not_applied_to_another(tmp_path):
    lay_out(tmp_path, table("train/1.png"), ["val/1.png"])
    assert (
        found(tmp_path, "b.csv", images=tmp_path / "val")
        == found(tmp_path, "b.csv", photos=[tmp_path / "val/1.png"])
        == [None]
    )
    assert "--images" not in read_annotations(tmp_path / "b.csv", images=tmp_path / "val")[0].error


def test_among_given_photos_a_row_still_means_its_own(tmp_path):
    lay_out(tmp_path, table("cats/1.png", "dogs/1.png", "2.png"), ["cats/1.png", "dogs/1.png", "dogs/2.png"])
    records = read_annotations(tmp_path / "b.csv", photos=[tmp_path / "dogs/2.png", tmp_path / "dogs/1.png"])
    assert [(record.index, record.guess) for record in records] == [(None, None), (1, None), (0, None)]


@pytest.mark.parametrize(
    ("files", "photos", "expected"),
    [
        ({"1.xml": "2.png", "2.xml": "3.png"}, ["1.png", "2.png"], ["~1.png", "~2.png"]),
        ({"1.xml": "2.png", "2.xml": "3.png"}, ["x/1.png", "x/2.png"], ["~x/1.png", "~x/2.png"]),
        ({"1.xml": "2.png", "2.xml": "2.png"}, ["2.png"], [None, "2.png"]),
        ({"1.xml": "cat.png"}, ["cat.png"], ["cat.png"]),
        ({"1.xml": "cat.png"}, ["cat.png", "1.png"], [None]),
    ],
)
def test_files_that_were_renamed_with_their_photos(tmp_path, files, photos, expected):
    assert found(lay_out(tmp_path / "in", {name: voc(photo) for name, photo in files.items()}, photos)) == expected


COCO = coco_with({"bbox": [40, 12, 100, 96]})["boxes.json"]
UPLOADED = "/data/upload/4/3fa9c01b-my_cup_1.png"
CREATE_ML = [
    {
        "image": "a.png",
        "annotations": [{"label": "ring", "coordinates": {"x": 90, "y": 60, "width": 100, "height": 96}}],
    }
]
SIZE = {"original_width": 200, "original_height": 120}
NAMES = "names:\n  0: ring\n"
# Each tool's export: its files, its photo, and that photo's split.
LAYOUTS = {
    "CVAT COCO": ({"annotations/instances_Day 1.json": COCO}, "images/Day 1/a.png", "Day 1"),
    "CVAT VOC": (
        {"Annotations/x/a.xml": voc("x/a.png"), "ImageSets/Main/Train.txt": "x/a\n"},
        "JPEGImages/x/a.png",
        "Train",
    ),
    "CVAT YOLO 1.1": (
        {"obj.names": "ring\n", "train.txt": "data/obj_train_data/a.png\n", "obj_train_data/a.txt": YOLO_ROW},
        "obj_train_data/a.png",
        "train",
    ),
    "CVAT Ultralytics": (
        {
            "data.yaml": f"path: .\nDay: Day.txt\n{NAMES}",
            "Day.txt": "data/images/Day/a.png\n",
            "labels/Day/a.txt": YOLO_ROW,
        },
        "images/Day/a.png",
        "Day",
    ),
    "Ultralytics": (
        {"data.yaml": f"validation: /content/set/images/v\n{NAMES}", "labels/v/a.txt": YOLO_ROW},
        "images/v/a.png",
        "val",
    ),
    "Roboflow YOLO": (
        {"data.yaml": f"val: ../valid/images\n{NAMES}", "valid/labels/a.txt": YOLO_ROW},
        "valid/images/a.png",
        "val",
    ),
    "Roboflow Darknet": ({"test/_darknet.labels": "ring", "test/a.txt": YOLO_ROW}, "test/a.png", "test"),
    "Roboflow COCO": ({"valid/_annotations.coco.json": COCO, "README.roboflow.txt": "Hello"}, "valid/a.png", "valid"),
    "Roboflow VOC": ({"valid/a.xml": voc("a.png")}, "valid/a.png", "valid"),
    "Roboflow CSV": (
        {"test/_annotations.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,200,120,ring,40,12,140,108"},
        "test/a.png",
        "test",
    ),
    "labelImg Create ML": ({"a.json": CREATE_ML}, "a.png", None),
    "labelImg YOLO": ({"classes.txt": "ring\n", "a.txt": YOLO_ROW}, "a.png", None),
    "Label Studio JSON": (
        {"e.json": [{"data": {"image": UPLOADED}, "annotations": [{"result": [RESULT]}]}]},
        "my cup (1).png",
        None,
    ),
    "Label Studio JSON-MIN": (
        {"e.json": [{"id": 1, "image": UPLOADED, "annotation_id": 1, "label": [STUDIO | SIZE]}]},
        "my cup (1).png",
        None,
    ),
    "Label Studio COCO": (
        {"result.json": json.dumps(COCO).replace("a.png", f"../..{UPLOADED}")},
        "images/my cup (1).png",
        None,
    ),
}


@pytest.mark.parametrize("tool", LAYOUTS)
def test_each_tools_export_is_read_and_the_output_names_a_photo_that_opens(tmp_path, red, tool):
    files, photo, split = LAYOUTS[tool]
    summary = fg.label(lay_out(tmp_path / "in", files, [photo]), tmp_path / "out")
    [(name, label, _, record)] = published(tmp_path / "out")
    assert (summary.failures, label, record["bbox"]) == ([], "ring", [40, 12, 100, 96])
    assert Path(summary.photo_folder, name) == tmp_path / "in" / photo
    assert json.loads((tmp_path / "out/annotations.json").read_text())["images"][0].get("split") == split


def test_rows_that_spell_one_photo_in_two_ways_are_one_photo(tmp_path, red):
    summary = fg.label(lay_out(tmp_path / "in", table("a.png", "./a.png", "A.PNG"), ["a.png"]), tmp_path / "out")
    assert (summary.photos, summary.masks) == (1, 3)


def test_a_namesake_does_not_stand_in_for_a_photo_that_is_away(tmp_path, red):
    source = lay_out(tmp_path / "in", table("1.png"), ["images/1.png"])
    fg.label(source, tmp_path / "out")
    (source / "images/1.png").unlink()
    write(source, {"other/1.png": encoded(IMAGE[::-1].copy())}, ())
    assert "is another picture" in fg.label(source, tmp_path / "out").failures[0][1]
    assert red.calls == 1 and published(tmp_path / "out")[0][2].any()


def test_a_link_to_a_folder_is_followed_once(tmp_path):
    lay_out(tmp_path, {"in/a.xml": voc("a.png"), "more/b.xml": voc("b.png")}, ["in/a.png", "more/b.png"])
    for name, target in (("self", "."), ("one", "../more"), ("two", "../more")):
        (tmp_path / "in" / name).symlink_to(target)
    assert found(tmp_path / "in") == ["a.png", "one/b.png"]
