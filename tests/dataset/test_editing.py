import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

import figureground as fg
from figureground.core.geometry import Box
from figureground.cutting import Cut
from figureground.dataset import Conflict, Edit, Job, read_annotations
from tests.dataset.samples import (
    IMAGE,
    MASK,
    block,
    change,
    coco_with,
    contents,
    first_annotation,
    many_photos,
    published,
    write,
)
from tests.pictures import decoded, encoded

pytestmark = [pytest.mark.usefixtures("red"), pytest.mark.filterwarnings("ignore::DeprecationWarning")]
FRAME, DRAWN = Box.of(MASK.shape), block(50, 20, 90, 70)


@pytest.fixture
def job(tmp_path, red):
    fg.label(many_photos(tmp_path / "in", 3), tmp_path / "out")
    return Job.open(tmp_path / "out")


def add(job, photo=0, **fields):
    shown = job.photo(job.photos().rows[photo].key)
    return job.apply([Edit(photo=shown.key, version=shown.version, **fields)])


@pytest.mark.parametrize("to", ["coco", "yolo", "labelme", "cvat", "png"])
def test_every_kind_of_edit_reaches_every_format(job, tmp_path, to):
    change(job, first_annotation(job, 0), instance=DRAWN, label="plate", box=(50, 20, 90, 70))
    change(job, first_annotation(job, 1), deleted=True)
    add(job, 1, instance=block(0, 0, 30, 30), label="tile")
    change(job, first_annotation(job, 2), approved=True)
    Job.open(tmp_path / "out").export(out := tmp_path / "exported", to)
    if to == "png":
        index = json.loads((out / "instances.json").read_text())
        found = {e["photo"]: [(e["instances"][0]["class"], decoded(out / "instances" / e["mask"]) > 0)] for e in index}
    else:
        records = read_annotations(out, images=tmp_path / "in/images" if to == "coco" else None)
        found = {r.name[-5:]: [(a.label, a.instance.on(FRAME)) for a in r.annotations(r.open())] for r in records}
    wanted = {
        "0.png": ("plate", DRAWN.on(FRAME)),
        "1.png": ("tile", block(0, 0, 30, 30).on(FRAME)),
        "2.png": ("object", MASK),
    }
    for name, (label, mask) in wanted.items():
        [(found_label, found_mask)] = found[name]
        assert found_label == label and (found_mask ^ mask).sum() <= 0.02 * mask.sum()


def test_an_edit_is_stored_apart_from_the_output_until_that_is_published(job, tmp_path):
    out, before = tmp_path / "out", contents(tmp_path / "out", state=False)
    assert job.published
    change(job, first_annotation(job), instance=DRAWN, label="plate", box=(1, 2, 99, 98), approved=True)
    assert not job.published and contents(out, state=False) == before
    assert job.publish().copies == [] and job.published
    _, label, mask, record = published(out)[0]
    assert (label, record["bbox"], record["confidence"]) == ("plate", [1, 2, 98, 96], 1)
    assert np.array_equal(mask, DRAWN.on(FRAME))
    assert "plate" in (out / "report.html").read_text() and "0.png,1,plate,1.0,1,0" in (out / "review.csv").read_text()


def test_of_several_tabs_that_saw_one_version_only_one_saves(job, tmp_path):
    seen = first_annotation(job)

    def save(label):
        try:
            change(Job.open(tmp_path / "out"), seen, label=label)
        except Conflict:
            return None
        return label

    with ThreadPoolExecutor(4) as pool:
        [winner] = filter(None, pool.map(save, "abcd"))
    assert first_annotation(job).label == winner


def test_a_batch_with_one_stale_edit_changes_nothing(job):
    rows = job.annotations().rows
    change(job, rows[2], label="other")
    with pytest.raises(Conflict):
        job.apply([Edit(annotation=row.key, version=row.version, approved=True) for row in rows])
    assert job.counts()["approved"] == 0


def test_any_action_can_be_taken_back_and_later_ones_stay(job):
    masked = change(job, first_annotation(job), instance=DRAWN)
    change(job, first_annotation(job), label="plate")
    change(job, first_annotation(job), approved=True)
    job.undo(masked.action)
    now = first_annotation(job)
    # What was approved was the mask that is now taken back.
    assert (now.label, now.state, now.confidence) == ("plate", "edited", 0.9)
    assert np.array_equal(now.instance.on(FRAME), MASK)
    assert job.redo(masked.action).versions == {now.key: first_annotation(job).version}
    assert first_annotation(job).state == "approved"
    assert [action.changes for action in job.history(job.photos().rows[0].key)] == [["approved"], ["label"], ["mask"]]


def test_an_added_object_that_is_taken_back_leaves_no_label(job):
    saved = add(job, instance=DRAWN, label="typo")
    assert job.labels() == ["object", "typo"]
    job.undo(saved.action)
    assert job.labels() == ["object"] and job.annotations().total == 3


def test_a_repeated_request_adds_nothing_twice(job):
    photo = job.photo(job.photos().rows[0].key)
    edit = Edit(photo=photo.key, version=photo.version, instance=DRAWN, label="plate")
    assert job.apply([edit], "request-1") == job.apply([edit], "request-1")
    assert job.annotations().total == 4


def test_alpha_and_the_editors_notes_come_back_and_attributes_are_exported(job, tmp_path):
    soft = replace(DRAWN, alpha=np.full(DRAWN.mask.shape, 200, np.uint8))
    change(job, first_annotation(job), instance=soft, extra={"strokes": [1]}, attributes={"track_id": 4})
    now = first_annotation(job)
    assert now.extra == {"strokes": [1]} and np.array_equal(now.instance.alpha, soft.alpha)
    job.publish()
    assert published(tmp_path / "out")[0][3]["attributes"] == {"track_id": 4}


@pytest.mark.parametrize("fields", [{"label": " "}, {"box": (1, 1, 1, 9)}, {"instance": replace(DRAWN, extent=FRAME)}])
def test_an_unusable_edit_is_refused(job, fields):
    with pytest.raises(fg.InputError):
        change(job, first_annotation(job), **fields)
    assert job.published


def test_saving_while_another_photo_is_away_keeps_that_photos_mask(job, tmp_path):
    (tmp_path / "in/images/1.png").unlink()
    change(job, first_annotation(job), instance=DRAWN)
    assert [name for name, _ in job.publish().failures] == ["1.png"]
    assert np.array_equal(published(tmp_path / "out")[1][2], MASK)
    with pytest.raises(fg.InputError, match=r"^1\.png: cannot read"):
        job.read_photo(job.photos(state="failed").rows[0].key)


def test_an_editor_left_open_cannot_save_into_a_new_job(job, tmp_path):
    seen = first_annotation(job)
    shutil.rmtree(tmp_path / "out")
    with pytest.raises(Conflict):
        change(job, seen, instance=DRAWN)
    fg.label(write(tmp_path / "in", {"boxes.csv": "image,x0,y0,x1,y1\n0.png,0,0,99,99"}), tmp_path / "out")
    for handle in (job, Job.open(tmp_path / "out")):
        with pytest.raises(Conflict):
            change(handle, seen, instance=DRAWN)


def test_an_edit_belongs_to_its_picture(job, tmp_path):
    photo, out = tmp_path / "in/images/0.png", tmp_path / "out"
    change(job, first_annotation(job), instance=DRAWN)
    seen = first_annotation(job)
    photo.write_bytes(encoded(IMAGE[::-1, ::-1].copy()))
    with pytest.raises(Conflict):
        change(job, seen, approved=True)
    with pytest.raises(fg.InputError, match="unfinished: 1 boxes"):
        job.publish()
    job.run()
    assert job.publish().notes["edits set aside, since their photo or box has changed or gone"] == 1
    assert published(out)[0][3]["confidence"] == 0.9
    # The first picture returns, in a file with other metadata.
    (text := PngImagePlugin.PngInfo()).add_text("Author", "someone")
    Image.fromarray(IMAGE).save(photo, pnginfo=text)
    assert fg.label(tmp_path / "in", out).cut == 0
    assert np.array_equal(published(out)[0][2], DRAWN.on(FRAME))


@pytest.mark.parametrize("moved", ["project", "output"])
def test_a_job_can_move_with_or_without_its_photos(tmp_path, moved):
    fg.label(many_photos(tmp_path / "old/in", 2), tmp_path / "old/out")
    change(job := Job.open(tmp_path / "old/out"), first_annotation(job), instance=DRAWN)
    source, target = ("old", "new") if moved == "project" else ("old/out", "new/out")
    shutil.copytree(tmp_path / source, tmp_path / target, copy_function=shutil.copy)
    shutil.rmtree(tmp_path / source)
    job = Job.open(tmp_path / "new/out")
    summary = job.publish()
    assert (summary.failures, summary.copies, first_annotation(job).state) == ([], [], "edited")
    assert job.read_photo(job.photos().rows[0].key) == encoded(IMAGE)


def test_exclusive_lowers_the_confidence_of_what_it_trims_and_spares_approved_masks(tmp_path):
    source = write(tmp_path / "in", {"b.csv": "image,x0,y0,x1,y1,label\na.png,40,12,140,108,a\na.png,40,12,80,108,b"})
    fg.label(source, out := tmp_path / "out", exclusive=True)
    (*_, whole, first), (*_, part, second) = published(out)
    assert not (whole & part).any() and np.array_equal(whole | part, MASK)
    assert (first["confidence"], second["confidence"]) == (pytest.approx(0.9 * whole.sum() / MASK.sum(), abs=1e-3), 0.9)
    change(job := Job.open(out), first_annotation(job), approved=True)
    job.publish()
    assert np.array_equal(published(out)[0][2], MASK) and published(out)[1][3]["confidence"] == 0


def test_a_polygon_of_the_source_can_be_corrected(tmp_path):
    triangle = {"bbox": [1, 1, 8, 8], "area": 32, "segmentation": [[1, 1, 9, 1, 9, 9]]}
    fg.label(write(tmp_path / "in", coco_with(triangle)), out := tmp_path / "out")
    change(job := Job.open(out), first_annotation(job), instance=DRAWN)
    job.publish()
    [(_, _, mask, record)] = published(out)
    assert np.array_equal(mask, DRAWN.on(FRAME)) and (record["bbox"], record["area"]) == ([50, 20, 40, 50], 2000)


def test_listings_page_search_and_filter(tmp_path):
    rows = [f"{n}.png,40,12,140,108,{'odd' if n % 2 else 'even'}" for n in range(11)] + [
        "3.png,0,0,9,9,even",
        "11.png,,,,",
    ]
    source = write(many_photos(tmp_path / "in", 12), {"boxes.csv": "\n".join(["image,x0,y0,x1,y1,label", *rows])}, ())
    (source / "images/5.png").unlink()
    fg.label(source, tmp_path / "out")
    change(job := Job.open(tmp_path / "out"), first_annotation(job, 2), approved=True)

    def listed(**options):
        return [int(row.name[:-4]) for row in job.photos(**options).rows]

    assert (listed(offset=9, limit=2), job.photos(limit=2).total) == ([9, 10], 12)
    assert listed(search="1.PN") == [1, 11] and listed(search="%") == []
    assert listed(label="even", max_confidence=0.5) == listed(state="doubtful") == [3]
    assert listed(label="odd", max_confidence=0.5) == []
    assert [listed(state=state) for state in ("failed", "empty", "approved", "uncut")] == [[5], [11], [2], [5]]
    assert listed(order="confidence")[:2] == [3, 0]
    key = job.photos().rows[4].key
    assert [job.offset_of(key, **o) for o in ({}, {"label": "even"}, {"label": "odd"})] == [4, 3, None]
    assert [row.photo_name for row in job.annotations(label="even", limit=2).rows] == ["3.png", "0.png"]


def test_a_doubtful_outline_is_stored_and_flagged_until_it_is_approved(tmp_path, monkeypatch):
    monkeypatch.setattr(Cut, "outline_doubtful", True)
    summary = fg.label(many_photos(tmp_path / "in", 2), out := tmp_path / "out")
    assert "doubtful outlines: 2" in summary.lines()
    monkeypatch.setattr(Cut, "outline_doubtful", False)
    change(job := Job.open(out), first_annotation(job), approved=True)
    assert job.publish().doubtful_outlines == job.counts()["doubtful"] == 1
    assert (out / "report.html").read_text().count("<mark>doubtful outline") == 1


def test_a_plain_folder_is_a_dataset_whose_work_lives_in_it(tmp_path):
    folder = write(tmp_path, {"images/bad.png": "text"}, ["img10.png", "img2.png", "more/img1.png"]) / "images"
    job = Job.open(folder)
    assert [row.name for row in job.photos().rows] == ["bad.png", "img2.png", "img10.png", "more/img1.png"]
    add(job, 1, instance=DRAWN, label="plate")
    add(job, 2, instance=block(0, 0, 9, 9), label="tile")
    assert [name for name, _ in job.export(folder / "coco").failures] == ["bad.png"]
    assert [(name, label, a["id"]) for name, label, _, a in published(folder / "coco")] == [
        ("img2.png", "plate", 1),
        ("img10.png", "tile", 2),
    ]
    assert fg.label(folder, folder / "yolo", to="yolo").masks == 2
    (folder / "img2.png").rename(folder / "renamed.png")
    write(tmp_path, {"images/new.png": encoded(IMAGE[::-1].copy())}, ())
    counts = {row.name: row.annotations for row in Job.open(folder).photos().rows}
    assert counts == {"bad.png": 0, "img10.png": 1, "more/img1.png": 0, "new.png": 0, "renamed.png": 1}
