import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import figureground as fg
from figureground.dataset.reading import read_dataset
from figureground.dataset.storage import location
from tests.dataset.samples import BOX, FILES, coco_with, write

pytestmark = pytest.mark.usefixtures("red")
RESAVED = {
    "as it is": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n") + "\n",
}


@pytest.mark.parametrize("resave", RESAVED)
@pytest.mark.parametrize("format", FILES)
def test_every_format_gives_the_same_box(tmp_path, format, resave):
    source = write(tmp_path / "in", {name: RESAVED[resave](text) for name, text in FILES[format].items()})
    summary = fg.label(source, tmp_path / "out")
    assert (summary.format, summary.masks, summary.failures) == (format, 1, [])
    result = json.loads((tmp_path / "out/annotations.json").read_text())
    [annotation] = result["annotations"]
    assert annotation["bbox"] == [40, 12, 100, 96]
    assert {each["id"]: each["name"] for each in result["categories"]}[annotation["category_id"]] == "ring"


@pytest.mark.parametrize(
    "text",
    [
        "Image;X0;Y0;X1;Y1\na.png;40,0;12;140;108\n",
        "My boxes\n\nfile name\tx\ty\twidth\theight\n a.png \t40\t12\t100\t96\n\t\t\t\t\n",
        'sep=,\n"image","x1","y1","x2","y2",\n"a.png","40","12","140","108",\n',
    ],
)
def test_csv_as_spreadsheets_save_it(tmp_path, text):
    [item] = read_dataset(location(write(tmp_path, {"b.csv": text}) / "b.csv")).items
    assert (item.name, item.shapes[0].points) == ("a.png", BOX)


@pytest.mark.parametrize("number", ["1,140.5", "1.140,5", "1\xa0140,5", "1140.5"])
def test_thousands_marks_are_read_where_they_are_unambiguous(tmp_path, number):
    source = write(tmp_path, {"b.csv": f'image,x0,y0,x1,y1\na.png,0,0,"{number}",9'})
    assert read_dataset(location(source / "b.csv")).items[0].shapes[0].points[2] == 1140.5


def test_a_yolo_folder_needs_no_yaml(tmp_path):
    files = {
        "labels/a.txt": "1 0.45 0.5 0.5 0.8\n",
        "labels/lost.txt": "0 .5 .5 .1 .1",
        "labels/classes.txt": "no\nring\n",
    }
    summary = fg.label(write(tmp_path / "in", files), tmp_path / "out")
    assert (summary.photos, summary.masks, len(summary.failures)) == (3, 1, 1)
    assert ",ring," in (tmp_path / "out/review.csv").read_text()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"b.csv": "image,x0,y0,x1,y1\na.png,1,2,3,oops\n"}, "line 2"),
        ({"b.csv": 'image,x0,y0,x1,y1\na.png,1,2,3,"1,234"\n'}, "thousands mark"),
        ({"b.csv": "image,x0,y0,x1,y1\né.png,1,2,3,4".encode("cp1252")}, "not UTF-8"),
        ({"labels/a.txt": "0 90 60 100 96"}, "line 1: YOLO coordinates are shares"),
        ({"b.json": '{"images": [{"id": 1}]}'}, "'file_name' is missing"),
        ({"b.json": "[" * 100_000}, "nested too deeply"),
        ({"b.xml": '<!DOCTYPE a [<!ENTITY e "x">]><annotations>&e;</annotations>'}, "Entities"),
        (coco_with({"id": 31, "bbox": [1, 2, 3]}), "annotation 31: expected 4 coordinates"),
        ({"b.yaml": "a: &a [1]\nnames: *a"}, "aliases"),
        (FILES["coco"] | FILES["cvat"], "name the one to read"),
        ({"b.csv": "picture,a,b,c,d\n"}, "b.csv is in none of the formats"),
        ({"b.csv": "image,x0,y0,x1,y1\n"}, "holds no photos' annotations"),
    ],
    ids=range(12),
)
def test_unusable_annotations_name_their_cause(tmp_path, files, cause):
    with pytest.raises(fg.InputError, match=cause):
        fg.label(write(tmp_path / "in", files), tmp_path / "out")
    assert not (tmp_path / "out").exists()


ODD = [
    "",
    "null",
    "-1",
    "0",
    "1e999",
    "NaN",
    "[]",
    "{}",
    '""',
    '"x"',
    "[[]]",
    "true",
    "9" * 30,
    "<",
    "\0",
    "../..",
    "1e6",
]


@pytest.mark.parametrize("format", FILES)
@settings(max_examples=30)
@given(st.data())
def test_a_damaged_file_is_labelled_or_refused_and_never_crashes(tmp_path_factory, format, data):
    name = data.draw(st.sampled_from(sorted(FILES[format])))
    pieces = re.split(r'("[^"]*"|[\w.]+|\[[^][]*\])', FILES[format][name])
    for _ in range(data.draw(st.integers(1, 2))):
        pieces[data.draw(st.integers(0, len(pieces) // 2 - 1)) * 2 + 1] = data.draw(st.sampled_from(ODD))
    folder = write(tmp_path_factory.mktemp("fuzz"), FILES[format] | {name: "".join(pieces)})
    try:
        summary = fg.label(
            folder, folder / "out", to=data.draw(st.sampled_from(["coco", "yolo", "labelme", "cvat", "png"]))
        )
    except fg.InputError as error:
        assert "\n" not in str(error)
    else:
        assert summary.photos and (folder / "out/report.html").exists()


def test_one_broken_file_of_a_folder_costs_only_its_photo(tmp_path):
    summary = fg.label(
        write(tmp_path / "in", FILES["labelme"] | {"b.json": "../a link saved as text"}), tmp_path / "out"
    )
    assert (summary.masks, [name for name, _ in summary.failures]) == (1, ["b.json"])


def test_an_output_inside_the_dataset_is_not_read_as_part_of_it(tmp_path):
    source = write(tmp_path, FILES["coco"])
    assert fg.label(source, source / "out").masks == fg.label(source, source / "out").masks == 1


def test_four_corners_are_a_box_also_beside_true_polygons(tmp_path):
    square = {"bbox": [40, 12, 100, 96], "segmentation": [[40, 12, 140, 12, 140, 108, 40, 108]], "confidence": 0.25}
    triangle = {"bbox": [0, 0, 9, 9], "segmentation": [[0, 0, 9, 0, 9, 9]]}
    yolo = {"labels/a.txt": "0 .2 .1 .7 .1 .7 .9 .2 .9\n0 0 0 .1 0 .1 .1\n"}
    for name, files in (("yolo", yolo), ("coco", coco_with(square, triangle))):
        summary = fg.label(write(tmp_path / name, files), tmp_path / f"{name}-out")
        assert (summary.masks, summary.notes["existing masks kept"]) == (1, 1)
    [first, _] = json.loads((tmp_path / "coco-out/annotations.json").read_text())["annotations"]
    assert (first["box_confidence"], first["confidence"]) == (0.25, 0.9)


@pytest.mark.parametrize(
    ("rows", "relative"),
    [
        ("a,0.2,0.1,1.02,0.9\nb,0,0,1,1", [True, True]),
        ("a,40,12,140,108\nb,0,0,1,1\nc,0.2,0.1,0.7,0.9", [False, False, True]),
    ],
)
def test_csv_boxes_are_shares_where_they_cannot_be_pixels(tmp_path, rows, relative):
    items = read_dataset(location(write(tmp_path, {"b.csv": f"image,x0,y0,x1,y1\n{rows}"}) / "b.csv")).items
    assert [item.relative for item in items] == relative


def test_categories_keep_their_ids_across_splits(tmp_path):
    twins = [{"id": 0, "name": "ring"}, {"id": 7, "name": "ring"}]
    files = coco_with({"bbox": [40, 12, 100, 96]})["boxes.json"]
    for split, categories in (("train", twins), ("valid", [*twins, {"id": 3, "name": "bar"}])):
        write(tmp_path / "in" / split, {"boxes.json": files | {"categories": categories}})
    fg.label(tmp_path / "in", tmp_path / "out")
    result = json.loads((tmp_path / "out/annotations.json").read_text())
    assert [each["id"] for each in result["categories"]] == [0, 7, 3]
    assert [each["category_id"] for each in result["annotations"]] == [7, 7]


def test_a_coco_category_without_a_name_is_called_by_its_id(tmp_path):
    coco = {"images": [{"id": 1, "file_name": "a.jpg"}], "categories": [{"id": 4, "name": None}], "annotations": []}
    (tmp_path / "a.json").write_text(json.dumps(coco))
    assert read_dataset(str(tmp_path / "a.json")).header.categories == [{"id": 4, "name": "4"}]
