import json
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import stats

import figureground as fg
from figureground import evaluation
from figureground.borders.spectral import estimator
from figureground.evaluation.truth import find_truth
from tests.pictures import BLUE, RED, disc_mask, encoded, painted

SHAPE = 80, 140
SQUARE, DISC = np.pad(np.ones((40, 40), bool), ((20, 20), (20, 80))), disc_mask(SHAPE, 105, 40, 20)
PHOTO, WHITE = painted((SQUARE, RED), (DISC, BLUE)), SQUARE * np.uint8(255)
LABELS = (SQUARE + 2 * DISC).astype(np.uint8)
QUICK = {"method": "adaptive", "quality": "fast"}


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else encoded(content, "JPEG" if "jpg" in name else "PNG")
        )
    return folder


def areas(folder, images=None):
    return [[each.area for each in read().instances] for _, read in find_truth(folder, images)[0]]


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("images/a.png", "masks/a.png"),
        ("a.jpg", "a.png"),
        ("a.png", "a_mask.png"),
        ("JPEGImages/clip/0.jpg", "Annotations/clip/0.png"),
        ("val/images/a.jpg", "val/GT/a.png"),
    ],
)
def test_masks_are_paired_with_photos_in_the_usual_layouts(tmp_path, photo, mask):
    assert areas(write(tmp_path, {photo: PHOTO, mask: WHITE})) == [[1600]]


def test_photos_may_be_in_another_folder(tmp_path):
    write(tmp_path, {"shots/a.png": PHOTO, "drawn/a.png": WHITE})
    assert areas(tmp_path / "drawn", tmp_path / "shots") == [[1600]]


@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        (encoded(SQUARE), [1600]),
        (encoded(LABELS), [1600, DISC.sum()]),
        (encoded(LABELS.astype(np.uint16) * 1000), [1600, DISC.sum()]),
        (encoded(np.array([0, 127, 255], np.uint8)[LABELS]), [1600, DISC.sum()]),
        (encoded(np.array([(0, 0, 0), (0, 128, 0), (128, 0, 0)], np.uint8)[LABELS]), [1600, DISC.sum()]),
        (encoded(Image.fromarray(np.array([0, 1, 255], np.uint8)[LABELS]).convert("P")), [1600]),
        (encoded(np.array([0, 255, 128], np.uint8)[LABELS]), [1600]),
        (encoded(cv2.blur(WHITE, (3, 1))), [1600]),
        (encoded(WHITE, "JPEG"), [1600]),
        (encoded(np.dstack([PHOTO, WHITE])), [1600]),
    ],
    ids=["1 bit", "labels", "16 bits", "greys", "colours", "void", "trimap", "soft", "JPEG", "cut-out"],
)
def test_each_kind_of_mask_picture_gives_its_objects(tmp_path, mask, expected):
    assert areas(write(tmp_path, {"a.png": PHOTO, "a_mask.png": mask})) == [expected]


def test_a_mask_of_half_the_object_scores_as_the_formulas_say(tmp_path):
    half = WHITE * (np.indices(SHAPE)[1] < 40)
    result = fg.evaluate(write(tmp_path, {"a.png": PHOTO, "a_mask.png": half}), margin=1, **QUICK)
    assert result.methods == ["adaptive", "grabcut"]
    for row in result.rows:
        assert row.box == (0, 0, 60, 80)
        assert (row.f, row.iou) == pytest.approx((2 / 3, 1 / 2), abs=0.01)
        assert row.f <= row.best_f and row.boundary_iou < 0.5


def test_void_pixels_are_not_scored(tmp_path):
    mask = np.where(np.indices(SHAPE)[1] < 40, SQUARE, WHITE).astype(np.uint8)
    result = fg.evaluate(write(tmp_path, {"a.png": PHOTO, "a_mask.png": mask}), margin=1, **QUICK)
    assert result.scores("adaptive")["f"].mean > 0.99


def test_coco_polygons_are_measured_and_what_is_left_out_is_counted(tmp_path):
    square = {"image_id": 1, "category_id": 1, "bbox": [20, 20, 40, 40]}
    polygon = {"segmentation": [[20, 20, 60, 20, 60, 60, 40, 60.2, 20, 60]]}
    coco = {
        "images": [{"id": 1, "file_name": "a.png"}, {"id": 2, "file_name": "gone.png"}],
        "categories": [{"id": 1, "name": "tile"}],
        "annotations": [square | polygon | {"id": 1}, square | {"id": 2}, square | polygon | {"id": 3, "image_id": 2}],
    }
    result = fg.evaluate(write(tmp_path, {"a.png": PHOTO, "c.json": json.dumps(coco).encode()}) / "c.json", **QUICK)
    assert [(row.label, row.box) for row in result.rows] == [("tile", (18, 18, 62, 62))] * 2
    assert result.scores("adaptive")["f"].mean > 0.98
    assert result.notes == {"annotations without a mask left out": 1}
    assert [name for name, _ in result.failures] == ["gone.png"]


def test_the_command_prints_json_writes_a_page_and_names_failures(tmp_path, run):
    name = "a&amp;b"
    files = {f"images/{name}.png": PHOTO, f"masks/{name}.png": LABELS, "images/b.png": PHOTO, "masks/b.png": LABELS[1:]}
    write(tmp_path / "set", files | {"images/c.png": PHOTO})
    done = run("evaluate", "set", "--method", "paper", "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 1 and "failed: masks/b.png" in done.stderr and "140 x 79" in done.stderr
    assert (result["objects"], result["notes"]["photos without a mask left out"]) == (2, 1)
    assert result["methods"]["paper"]["f"]["mean"] > 0.97
    parser, texts = HTMLParser(), []
    parser.handle_data = texts.append
    parser.feed(page := (tmp_path / "evaluation.html").read_text())
    assert page.count("<img") == 4 and sum(text.startswith(f"masks/{name}.png, object") for text in texts) == 4


def test_the_page_replaces_an_earlier_one_and_nothing_else(tmp_path):
    result = fg.evaluate(write(tmp_path, {"a.png": PHOTO, "a_mask.png": WHITE, "mine.html": b"<p>mine"}), **QUICK)
    result.save(result.save(tmp_path / "page.html"))
    with pytest.raises(fg.InputError, match="not a page that evaluate wrote"):
        result.save(tmp_path / "mine.html")


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({"a.png": PHOTO, "b.csv": b"image,x0,y0,x1,y1\na.png,1,1,9,9\n"}, {}, "no masks or polygons"),
        ({"a.png": PHOTO, "a.jpg": PHOTO, "a_mask.png": WHITE}, {}, "share a name"),
        ({"a.png": PHOTO, "a_mask.png": 0 * WHITE}, {}, "every mask is empty"),
        ({"a.png": PHOTO, "a_mask.png": WHITE}, {"method": "magic"}, "method must be one of"),
        ({"a.png": PHOTO, "a_mask.png": WHITE}, {"margin": 5}, "margin must be"),
    ],
)
def test_input_that_cannot_be_measured_names_its_cause(tmp_path, files, options, cause):
    with pytest.raises(fg.InputError, match=cause):
        fg.evaluate(write(tmp_path, files), **options)


def test_the_interval_is_the_normal_one_and_copies_within_a_photo_do_not_narrow_it():
    values = np.random.default_rng(0).random(30)
    expected = (values.mean(), *stats.norm.interval(0.95, values.mean(), stats.sem(values)))
    assert evaluation.mean_interval(values) == pytest.approx(expected, abs=1e-4)
    assert evaluation.mean_interval(np.tile(values, 4), list(range(30)) * 4) == pytest.approx(expected, abs=1e-4)
    assert evaluation.mean_interval([0.5]) == (0.5, None, None)


def test_the_share_counts_points_and_resamples_photos():
    assert evaluation.share_interval([[True] * 300, [False] * 100]) == (0.75, 0, 1)


@pytest.mark.parametrize("layout", ["owners", "masks"])
def test_spectral_tables_find_a_cue_that_is_there(tmp_path, monkeypatch, layout):
    for grid in ("COARSE", "FINE"):
        monkeypatch.setattr(estimator, grid, np.zeros(1))
    inside = np.indices(SHAPE)[0] >= 40
    for seed in range(3):
        photo = np.where(inside, np.random.default_rng(seed).integers(60, 200, SHAPE), 120).astype(np.uint8)
        owned = {f"{seed}.regions.png": inside * np.uint8(7), f"{seed}.owners.csv": b"x,y,front,back\n5,39.5,7,0\n"}
        write(tmp_path, {f"{seed}.png": photo} | (owned if layout == "owners" else {f"{seed}_mask.png": inside}))
    tables = evaluation.evaluate_spectral(tmp_path)
    assert (tables.photos, tables.failures) == (3, [])
    assert json.loads(json.dumps(tables.to_dict()))["variants"]["paper"]["test"]["mean"] > 0.95
    assert str(tables).splitlines()[2].split()[:4] == ["best", "1", "1", "100.0"]


def test_an_answer_is_scored_by_its_nearest_point_on_the_same_border(tmp_path):
    owners = b"x,y,front,back\n19.5,30,1,0\n59.5,30,1,0\n84.5,40,2,0\n"
    write(tmp_path, {"a.png": PHOTO, "a.regions.png": LABELS, "a.owners.csv": owners})
    [photo] = evaluation.LabelledBorders.in_folder(tmp_path)
    right, _ = photo.score(np.array([[19.5, 25], [59.5, 25]]), np.array([1, 0]), np.array([0, 1]))
    assert right.tolist() == [True, False, False]
    assert photo.votes().tolist() == [[0, 2], [0, 1]]


@pytest.mark.parametrize(
    "owners",
    [b"sep=;\r\nX;Y;Front;Back\r\n19,5;30;1;0\r\n", b"Borders of a\n\nback,front,note,y,x\n0,1,sure,30,19.5\n,,,,\n"],
)
def test_owners_are_read_as_spreadsheets_save_them(tmp_path, owners):
    write(tmp_path, {"a.png": PHOTO, "a.regions.png": LABELS, "a.owners.csv": owners})
    assert evaluation.LabelledBorders(tmp_path / "a.png").owners.tolist() == [[19.5, 30, 1, 0]]


def test_a_bad_row_of_owners_is_named_by_its_line(tmp_path):
    write(tmp_path, {"a.png": PHOTO, "a.regions.png": LABELS, "a.owners.csv": b"x,y,front,back\n1,2,1,0\n1,n/a,1,0\n"})
    with pytest.raises(fg.InputError, match=r"a\.owners\.csv: line 3: .*n/a"):
        evaluation.LabelledBorders(tmp_path / "a.png").votes()
