"""A batch loses no file and skips no photo. These run the command in this process, which is quicker."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from figureground.cli import command
from figureground.core.geometry import bounding_box
from figureground.cutting import Cut
from figureground.models import WEIGHTS
from tests.pictures import GROUND, decoded, disc, encoded

IMAGE, MASK = disc()
BOX = "--box=45,15,135,105"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, image=IMAGE):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(encoded(np.ascontiguousarray(image), "JPEG" if name.endswith("jpg") else "PNG"))


def invoke(*arguments):
    return CliRunner().invoke(command, [*arguments, "--quality=fast"], standalone_mode=False, catch_exceptions=False)


def outputs(*arguments):
    """The cut-out of each photo."""
    reports = json.loads(invoke("cut", *arguments, "--json").stdout)
    return {Path(report["photo"]).as_posix(): Path(report["output"]).as_posix() for report in reports}


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).iterdir()}


@pytest.mark.parametrize("format", ["png", "jpg", "webp", "tif"])
def test_a_repeated_batch_skips_what_is_done_and_says_so(format):
    put("p/a.jpg")
    arguments = "cut", "p", BOX, "--format", format, "--json"
    first, before = json.loads(invoke(*arguments).stdout), contents("p")
    put("p/b.jpg")
    again = invoke(*arguments)
    assert "Made 1 of 2" in again.stderr and "Skipped 1" in again.stderr
    assert json.loads(again.stdout)[0] == first[0] | {"skipped": True}
    assert before.items() < contents("p").items() and len(contents("p")) == 4


def test_a_file_in_the_way_is_kept_and_the_photo_is_still_cut():
    put("monday/a.jpg")
    put("tuesday/a.jpg", IMAGE[::-1])
    assert outputs("monday", BOX, "-o", "shop") == {"monday/a.jpg": "shop/a-cutout.png"}
    before = contents("shop")
    assert "a-cutout.png is another file" in invoke("cut", "tuesday", BOX, "-o", "shop").stderr
    assert before.items() < contents("shop").items()
    assert "Skipped 2" in invoke("cut", "tuesday", "monday", BOX, "-o", "shop").stderr


def test_a_persons_own_file_is_replaced_only_with_overwrite():
    put("a.jpg")
    Path("a-cutout.png").write_bytes(b"a day's retouching")
    invoke("cut", "a.jpg", BOX, "--overwrite", "-o", "elsewhere")
    invoke("cut", "a.jpg", BOX)
    assert Path("a-cutout.png").read_bytes() == b"a day's retouching"
    next(Path().glob("a-*-cutout.png")).unlink()
    invoke("cut", "a.jpg", BOX, "--overwrite")
    assert decoded(Path("a-cutout.png")).shape == (120, 200, 4)


@pytest.mark.parametrize("change", [["--shadow"], ["--drop=90,60"], ["--background=wall.png"]])
def test_other_options_are_not_taken_for_done(change):
    put("p/a.jpg")
    put("wall.png")
    first, before = outputs("p", BOX, "-o", "out"), contents("out")
    assert outputs("p", BOX, "-o", "out", *change) != first and before.items() < contents("out").items()
    assert outputs("p", BOX, "-o", "out", *change, "--overwrite") == first
    assert contents("out")["a-cutout.png"][0] != before["a-cutout.png"][0]


def test_a_photo_keeps_its_name_when_others_come_and_go():
    put("p/b.png")
    alone = outputs("p", BOX, "-o", "out")
    put("p/b.jpg")
    together = outputs("p", BOX, "-o", "out")
    assert alone.items() < together.items() and len(set(together.values())) == 2
    put("p/a.jpg")
    assert together.items() < outputs("p", BOX, "-o", "out", "--overwrite", "--crop").items()
    Path("p/b.png").unlink()
    assert outputs("p", BOX, "-o", "out", "--overwrite")["p/b.jpg"] == together["p/b.jpg"]


def test_no_name_makes_a_photo_be_skipped():
    names = ["face.jpg", "face-mask.png", "face-cutout.png", "x" * 250 + ".jpg"]
    for name in names:
        put(f"p/{name}")
    Path("p/raw.dng").touch()
    before, done = contents("p"), invoke("cut", "p", BOX, "--overwrite")
    assert done.return_value == 0 and "Made 4 of 4" in done.stderr and "raw.dng" in done.stderr
    assert before.items() < contents("p").items() and len(contents("p")) == 9


def test_a_folder_of_cut_outs_can_be_cut_again():
    put("p/a.jpg")
    outputs("p", BOX, "-o", "out")
    assert outputs("out", "-o", "shop") == {"out/a-cutout.png": "shop/a-cutout-cutout.png"}


def test_a_missing_mask_is_made_without_touching_the_cut_out():
    put("p/a.jpg")
    outputs("p", BOX, "-o", "out")
    before = contents("out")
    outputs("p", BOX, "-o", "out", "--mask", "masks")
    assert contents("out") == before and list(contents("masks")) == ["a-mask.png"]


def test_listings_are_uniform_and_the_sheet_shows_the_doubtful_first():
    put("p/a.png")
    put("p/b.png", np.pad(IMAGE, ((0, 90), (0, 60), (0, 0)), "edge"))
    put("p/z.png", np.zeros_like(IMAGE))
    invoke("cut", "p", BOX, "--canvas=300x300", "--fill=0.8", "-o", "shop", "--sheet", "sheet.png")
    for name in "ab":
        alpha = decoded(Path(f"shop/{name}-cutout.png"))[..., 3]
        assert bounding_box(alpha > 127) == pytest.approx((30, 30, 270, 270), abs=8)
    first, second = decoded(Path("sheet.png"))[146, [120, 350]].astype(int)
    assert np.ptp(first) == 0 and second[0] > second[1] + 100


def test_a_doubtful_outline_is_flagged(monkeypatch):
    monkeypatch.setattr(Cut, "outline_doubtful", True)
    put("p/a.jpg")
    done = invoke("cut", "p", BOX, "--json")
    assert json.loads(done.stdout)[0]["outline_doubtful"] and "outline is doubtful" in done.stderr


def test_order_takes_a_spectral_model():
    put("a.png")
    put("m.png", MASK * np.uint8(255))
    arguments = ["order", "a.png", "--regions=m.png", "--json"]
    shipped, given = (
        CliRunner().invoke(command, [*arguments, each])
        for each in ("--method=spectral", f"--model={WEIGHTS / 'spectral.npz'}")
    )
    assert given.stdout == shipped.stdout != CliRunner().invoke(command, arguments).stdout


@pytest.mark.parametrize("what", [BOX, "--mask=m.png"])
def test_erase_removes_a_box_or_a_mask(what):
    put("a.png")
    put("m.png", MASK * np.uint8(255))
    invoke("erase", "a.png", what, "-o", "gone.png")
    assert np.abs(decoded(Path("gone.png")) - np.array(GROUND)).mean() < 3


def test_listed_boxes_are_read_as_label_reads_them():
    put("train/1.png")
    put("val/1.png", IMAGE[:, ::-1])
    rows = "image,x0,y0,x1,y1,width,height", "train/1.png,90,30,270,210,400,240", "gone.png,1,1,9,9,400,240"
    Path("b.csv").write_text("\n".join(rows))
    done = invoke("cut", "train", "--boxes", "b.csv", "-o", "out", "--json")
    assert json.loads(done.stdout)[0]["box"] == [45, 15, 135, 105]
    assert done.return_value == 1 and "failed: gone.png" in done.stderr
    assert "Made 0 of" in invoke("cut", "val", "--boxes", "b.csv", "-o", "other").stderr
