import errno
import json
import os
import re
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import figureground as fg
from figureground.core.metrics import iou
from figureground.cutting.segmenter import make_segmenter
from figureground.dataset import Job, storage
from tests.dataset.samples import (
    FILES,
    IMAGE,
    MASK,
    block,
    change,
    contents,
    first_annotation,
    many_photos,
    published,
    write,
)
from tests.pictures import RED, disc_mask, encoded, painted
from tests.processes import background, wait_until

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def masks_stored(out):
    try:
        return Job.open(out).counts()["unreviewed"] if Job.is_in(out) else 0
    except fg.InputError:
        return 0


def test_missing_and_broken_photos_are_listed_and_tried_again(run, tmp_path):
    source = many_photos(tmp_path / "in", 3)
    (source / "images/0.png").unlink()
    (source / "images/1.png").write_text("broken")
    done = run("label", "in/boxes.csv", "-o", "out", "--json")
    assert done.returncode == 1 and "0.png: the photo was not found" in done.stderr
    assert [name for name, _ in json.loads(done.stdout)["failures"]] == ["0.png", "1.png"]
    summary = fg.label(many_photos(source, 3), tmp_path / "out")
    assert (summary.cut, summary.failures) == (2, [])
    assert all(iou(mask, MASK) > 0.9 for _, _, mask, _ in published(tmp_path / "out"))


def test_a_killed_job_is_not_published_and_resumes_to_the_same_bytes(tmp_path):
    source, out = many_photos(tmp_path / "in", 24), tmp_path / "out"
    command = sys.executable, "-m", "figureground", "label", source, "-o", out, "--to", "yolo", "--quality", "fast"
    with background(*command, "--workers", 1) as process:
        wait_until(lambda: masks_stored(out) >= 2)
        process.kill()
    stored = masks_stored(out)
    change(job := Job.open(out), first_annotation(job), approved=False)
    with pytest.raises(fg.InputError, match=f"unfinished: {24 - stored} boxes"):
        job.publish()
    assert not contents(out, state=False)
    assert fg.label(source, out, to="yolo", quality="fast").cut == 24 - stored
    fg.label(source, tmp_path / "whole", to="yolo", quality="fast", workers=3)
    assert contents(out, state=False) == contents(tmp_path / "whole", state=False)


def test_a_job_resumes_after_a_full_disk_and_cuts_nothing_twice(tmp_path, monkeypatch, red):
    source, out, write_file = many_photos(tmp_path / "in", 6), tmp_path / "out", storage.write

    def until_full(pieces):
        yield next(iter(pieces))
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def write_until_full(where, pieces, scratch=None):
        write_file(where, until_full(pieces) if where.endswith("annotations.json") else pieces, scratch)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(storage, "write", write_until_full)
        fg.label(source, out)
    assert not (out / "annotations.json").exists()
    assert (fg.label(source, out).masks, red.calls) == (6, 6)


def test_two_runs_at_once_take_turns(tmp_path, red):
    source = many_photos(tmp_path / "in", 8)
    with ThreadPoolExecutor(2) as pool:
        summaries = list(pool.map(lambda _: fg.label(source, tmp_path / "out"), range(2)))
    assert sorted((each.cut, each.masks, each.copies) for each in summaries) == [(0, 8, []), (8, 8, [])]


def test_an_edit_made_during_a_run_is_in_its_output(tmp_path, red):
    fg.label(many_photos(tmp_path / "in", 1), out := tmp_path / "out")
    job = Job.open(out)

    def edit(done, total):
        change(job, first_annotation(job), label=f"seen at {done}")
        with pytest.raises(fg.InputError, match="another run"):
            job.publish()

    fg.label(many_photos(tmp_path / "in", 3), out, progress=edit)
    assert [label for _, label, *_ in published(out)] == ["seen at 3", "object", "object"]


def test_an_error_in_cutting_costs_one_photo_and_does_not_block_review(tmp_path, red, monkeypatch):
    source, predict = write(many_photos(tmp_path / "in", 3), {"images/1.png": encoded(IMAGE * 0)}, ()), red.predict
    monkeypatch.setattr(red, "predict", lambda self, view: predict(self, view) if view.rgb.any() else 1 / 0)
    summary = fg.label(source, tmp_path / "out")
    assert summary.masks == 2 and "ZeroDivisionError" in dict(summary.failures)["1.png"]
    assert Job.open(tmp_path / "out").publish().failures == summary.failures


def test_a_growing_dataset_keeps_its_ids_classes_and_edits_and_says_what_changed(tmp_path, red):
    def label(*rows):
        write(tmp_path / "in", {"b.csv": "\n".join(["image,x0,y0,x1,y1,label", *rows])}, ["a.png", "b.png"])
        summary = fg.label(tmp_path / "in", tmp_path / "out")
        return summary, [
            (a["id"], a["image_id"], a["category_id"], name, a["area"]) for _, name, _, a in published(tmp_path / "out")
        ]

    label("a.png,40,12,140,108,ring", "a.png,0,0,20,20,dust")
    change(job := Job.open(tmp_path / "out"), first_annotation(job), instance=block(0, 0, 9, 9))
    summary, found = label("b.png,40,12,140,108,new", "a.png,0,0,20,21,dust", "a.png,40,12,140,108,hoop")
    assert found == [(3, 2, 3, "new", MASK.sum()), (4, 1, 2, "dust", 0), (1, 1, 4, "hoop", 81)]
    said = {what.removesuffix(" since the last run"): n for what, n in summary.notes.items() if "last run" in what}
    assert said == {"annotations added": 2, "annotations removed": 1, "annotations relabelled": 1, "photos added": 1}
    assert summary.cut == red.calls - 2 == 2


def test_a_broken_annotation_file_keeps_its_photos_masks(tmp_path, red):
    files = FILES["voc"] | {"Annotations/empty.xml": "<annotation></annotation>"}
    fg.label(source := write(tmp_path / "in", files), tmp_path / "out")
    (source / "Annotations/a.xml").write_text("<annotation>")
    assert len(fg.label(source, tmp_path / "out").failures) == 1
    assert np.array_equal(published(tmp_path / "out")[0][2], MASK)


def test_yolo_output_follows_its_photos_and_keeps_what_people_changed(tmp_path, red):
    source, out = write(tmp_path / "in", FILES["yolo"], ["a.png"]), tmp_path / "out"
    fg.label(source, out, to="yolo")
    before = contents(out, state=False)
    (source / "images/a.png").rename(source / "away")
    assert fg.label(source, out, to="yolo").failures
    assert all((out / name).read_bytes() == before[name] for name in ("images/train/a.png", "labels/train/a.txt"))
    (source / "images/a.jpg").write_bytes(encoded(IMAGE, "JPEG"))
    (out / "labels/train/a.txt").write_text("mine")
    (out / "labels/train.cache").write_text("not ours")
    [copy] = fg.label(source, out, to="yolo").copies
    assert [path.name for path in (out / "images/train").iterdir()] == ["a.jpg"]
    assert (Path(copy).read_text(), (out / "labels/train.cache").read_text()) == ("mine", "not ours")


def test_another_format_needs_no_cutting_and_both_stay_up_to_date(tmp_path, red):
    source, out = many_photos(tmp_path / "in", 1), tmp_path / "out"
    assert [fg.label(source, out, to=to).cut for to in ("coco", "yolo")] == [1, 0]
    change(job := Job.open(out), first_annotation(job), label="plate")
    job.publish()
    assert published(out)[0][1] == "plate" and (out / "labels/train/0.txt").read_text().startswith("1 ")
    with pytest.raises(fg.InputError, match="images exists"):
        fg.label(source, out, to="cvat")


def test_a_job_records_its_method_and_weights_and_refuses_others(tmp_path):
    source, out = many_photos(tmp_path / "in", 1), tmp_path / "out"
    fg.label(source, out, quality="fast")
    weights = {spec.file: spec.checksum for spec in make_segmenter(quality="fast").specs}
    assert Job.open(out).methods == [{"method": "network", "quality": "fast", "model": None, "weights": weights}]
    with pytest.raises(fg.InputError, match=r"other options \(quality fast\)"):
        fg.label(source, out)


@pytest.mark.parametrize("damage", ["emptied", "a row lost"])
def test_a_damaged_store_is_named_and_never_published(tmp_path, red, damage):
    fg.label(many_photos(tmp_path / "in", 3), out := tmp_path / "out")
    before, file = contents(out, state=False), out / ".figureground/job.sqlite"
    if damage == "emptied":
        file.write_bytes(b"")
    else:
        with closing(sqlite3.connect(file)) as connection, connection:
            connection.execute("DELETE FROM annotations WHERE key = 2")
    with pytest.raises(fg.InputError, match="is damaged"):
        Job.open(out).publish()
    assert contents(out, state=False) == before


def test_an_input_is_never_written_over(tmp_path, red):
    before = contents(write(tmp_path, {"annotations.json": FILES["coco"]["boxes.json"]}))
    with pytest.raises(fg.InputError, match="not from this job"):
        fg.label(tmp_path / "annotations.json", tmp_path)
    assert contents(tmp_path) == before
    fg.label(tmp_path / "annotations.json", tmp_path / "out")
    with pytest.raises(fg.InputError, match="own output"):
        fg.label(tmp_path / "out/annotations.json", tmp_path / "out")


def test_the_report_shows_the_least_sure_first(tmp_path, red):
    source = write(tmp_path / "in", {"b.csv": "image,x0,y0,x1,y1\na.png,40,12,140,108\na.png,150,5,190,50\n"})
    fg.label(source, tmp_path / "out")
    assert re.findall(r"<b>([\d.]+)</b>", (tmp_path / "out/report.html").read_text()) == ["0.00", "0.90"]


def test_a_folder_without_annotations_gets_every_object_once(tmp_path):
    discs = [disc_mask((160, 320), x, 80, 45) for x in (80, 235)]
    source = write(tmp_path / "in", {"a.png": encoded(painted(*((disc, RED) for disc in discs)))}, ())
    first, second = (fg.label(source, tmp_path / "out", quality="fast") for _ in range(2))
    masks = [mask for _, _, mask, _ in published(tmp_path / "out")]
    assert all(max(iou(mask, disc) for mask in masks) > 0.85 for disc in discs)
    assert (first.format, first.cut, second.cut, second.masks) == ("photos", len(masks), 0, len(masks))
