"""Jobs that figureground 0.2.0 wrote; see make_format_1.py. Unpacking them here also moves them."""

import json
import shutil
from pathlib import Path

import fsspec
import numpy as np
import pytest

import figureground as fg
from figureground.dataset import Job
from tests.dataset.samples import block, change, contents, first_annotation, published

pytestmark = [pytest.mark.usefixtures("red"), pytest.mark.filterwarnings("ignore::DeprecationWarning")]
CORRECTED = block(50, 20, 90, 70)


@pytest.fixture
def project(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    return tmp_path / "project"


def label_again(project, to="coco"):
    return fg.label(project / "boxes.csv", project / to, images=project / "photos", to=to)


def masks_and_labels(out):
    """The files that hold them, wherever the validation split puts those."""
    kept = {name: data for name, data in contents(out, state=False).items() if not name.startswith(("re", "data"))}
    return {name.replace("/val/", "/train/"): data for name, data in kept.items()}


@pytest.mark.parametrize("to", ["coco", "yolo", "labelme", "cvat", "png"])
@pytest.mark.parametrize("by", ["label", "editor"])
def test_an_old_job_opens_whole_and_its_masks_stay_as_they_are(project, red, to, by):
    before = masks_and_labels(project / to)
    summary = label_again(project, to) if by == "label" else Job.open(project / to).publish()
    assert (summary.masks, summary.failures, summary.copies, red.calls) == (8, [], [], 0)
    assert masks_and_labels(project / to) == before
    corrected = first_annotation(Job.open(project / to), 1)
    assert (corrected.state, corrected.instance.extent) == ("approved", CORRECTED.extent)


def test_photos_embedded_in_their_annotations_keep_their_masks(project, red):
    before = [mask for _, _, mask, _ in published(project / "embedded")]
    summary = fg.label(project / "drawn", project / "embedded")
    assert red.calls == 0 and np.array_equal([mask for _, _, mask, _ in published(project / "embedded")], before)
    assert all(Path(summary.photo_folder, name).is_file() for name, *_ in published(project / "embedded"))


def test_only_a_file_that_someone_edited_is_set_aside(project):
    (project / "yolo/labels/train/3.txt").write_text("mine")
    change(job := Job.open(project / "yolo"), first_annotation(job), instance=block(0, 0, 9, 9))
    [copy] = job.publish().copies
    assert Path(copy).read_text() == "mine"


@pytest.mark.parametrize("to", ["coco", "yolo"])
def test_photos_that_are_away_during_the_migration_keep_their_masks(project, red, to):
    before = masks_and_labels(project / to)
    (project / "photos").rename(project / "away")
    (project / "away/1.png").rename(project / "1.away")
    assert "1.png" in dict(Job.open(project / to).publish().failures)
    assert masks_and_labels(project / to) == before
    (project / "away").rename(project / "photos")
    (project / "1.away").rename(project / "photos/1.png")
    assert (label_again(project, to).failures, red.calls) == ([], 0)
    assert masks_and_labels(project / to) == before


def test_a_correction_does_not_pass_to_a_photo_that_was_replaced(project):
    shutil.copy(project / "photos/3.png", project / "photos/1.png")
    (project / "photos/1.png").write_bytes((project / "photos/1.png").read_bytes() + b"\0")
    assert label_again(project).cut == 2
    assert published(project / "coco")[2][3]["confidence"] == 0.9


@pytest.mark.parametrize("emptied", ["parts/1.json", "corrections/1.json"])
def test_an_emptied_file_loses_no_correction_and_no_annotation(project, emptied):
    (project / "coco/.figureground" / emptied).write_text("")
    if emptied.startswith("parts"):
        with pytest.raises(fg.InputError, match="unfinished"):
            Job.open(project / "coco").publish()
    label_again(project)
    masks = [mask for _, _, mask, _ in published(project / "coco")]
    assert len(masks) == 8 and masks[2].sum() == CORRECTED.area


def test_a_newer_format_is_refused(project):
    mark = project / "coco/.figureground/job.json"
    mark.write_text(json.dumps({"version": 3}))
    with pytest.raises(fg.InputError, match="version 3; upgrade"):
        label_again(project)


def test_an_old_job_at_a_url_is_migrated_there(project, red):
    before, remote = (project / "coco/annotations.json").read_bytes(), fsspec.filesystem("memory")
    for name, data in contents(project).items():
        remote.pipe_file(f"/old/project/{name}", data)
    assert Job.open("memory://old/project/coco").publish().failures == []
    assert first_annotation(Job.open("memory://old/project/coco"), 1).state == "approved"
    assert remote.cat_file("/old/project/coco/annotations.json") == before
    remote.rm("/old", recursive=True)
