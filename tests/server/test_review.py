"""The routes on a served dataset."""

import json
import shutil
from pathlib import Path

import fsspec
import numpy as np
import pytest
import supervision
from PIL import Image, ImageDraw
from pycocotools.coco import COCO

from figureground.core.geometry import Box
from figureground.core.metrics import iou
from figureground.dataset import Job
from tests.dataset.test_migration import CORRECTED
from tests.dataset.test_remote import s3  # noqa: F401
from tests.pictures import decoded, disc_mask
from tests.processes import wait_until
from tests.server.samples import DISCS_PNG, LEFT, RIGHT, RIGHT_BOX, SHAPE, client_of, folder_of, labelled

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
HOLE = {"kind": "erase", "points": [[60, 60]], "radius": 20}


class Tab:
    """A caller that edits the photos as it last saw them."""

    def __init__(self, client):
        self.client, self.root = client, f"/api/datasets/{client.get('/api/source').json()['id']}"
        rows = client.get(f"{self.root}/photos").json()["rows"]
        self.photos = {row["name"]: client.get(f"{self.root}/photos/{row['photo']}").json() for row in rows}

    def edit(self, name, action, index=None, *, hints=(), **fields):
        photo = self.photos[name]
        if index is not None:
            old = photo["objects"][index]
            fields |= {"key": old["key"], "version": old["version"]}
            fields |= {"recipe": old["recipe"] | {"hints": [*old["recipe"]["hints"], *hints]}} if hints else {}
        body = {"action": action, "version": photo["version"], "edits": [fields]}
        response = self.client.post(f"{self.root}/photos/{photo['key']}/edits", json=body)
        if response.is_success:
            self.photos[name] = response.json()
        return response.status_code

    def export(self, format):
        self.client.post(f"{self.root}/export", json={"format": format}).raise_for_status()
        wait_until(lambda: not self.client.get("/api/source").json()["task"]["running"])
        task = self.client.get("/api/source").json()["task"]
        assert not task["failed"], task["lines"]


def by_pycocotools(out):
    coco = COCO(out / "annotations.json")
    return [(coco.cats[each["category_id"]]["name"], coco.annToMask(each) > 0) for each in coco.anns.values()]


def by_supervision(out):
    splits = [(str(split), str(out / "labels" / split.name), str(out / "data.yaml")) for split in out.glob("images/*")]
    sets = [supervision.DetectionDataset.from_yolo(*paths, force_masks=True) for paths in splits]
    return [
        (each.classes[label], mask)
        for each in sets
        for _, _, found in each
        for label, mask in zip(found.class_id, found.mask if len(found) else [], strict=True)
    ]


def by_datumaro(out):
    import datumaro

    read = datumaro.Dataset.import_from(str(out / "annotations.xml"), "cvat")
    labels = read.categories()[datumaro.AnnotationType.label]
    return [(labels[each.label].name, each.image > 0) for item in read for each in item.annotations]


def as_labelme_draws(out):
    def drawn(points):
        ImageDraw.Draw(canvas := Image.new("1", SHAPE[::-1])).polygon(list(map(tuple, points)), outline=1, fill=1)
        return np.asarray(canvas)

    shapes = (shape for path in out.glob("labelme/*.json") for shape in json.loads(path.read_text())["shapes"])
    return [(shape["label"], drawn(shape["points"])) for shape in shapes]


def as_label_images(out):
    return [
        (each["class"], decoded(out / "instances" / photo["mask"]) == each["value"])
        for photo in json.loads((out / "instances.json").read_text())
        for each in photo["instances"]
    ]


READERS = {
    "coco": by_pycocotools,
    "yolo": by_supervision,
    "cvat": by_datumaro,
    "labelme": as_labelme_draws,
    "png": as_label_images,
}


@pytest.mark.parametrize("place", ["disk", "s3"])
def test_outside_readers_find_exactly_the_edits_of_two_tabs_and_restarts(tmp_path, request, place):
    root = request.getfixturevalue("s3") if place == "s3" else tmp_path
    out = labelled(tmp_path, {"a.png": ["red", "blue"], "b.png": ["red"]}, out=f"{root}/out")
    with client_of(source=out) as client:
        one, other = Tab(client), Tab(client)
        assert one.edit("a.png", "hole", 0, hints=[HOLE]) == 200
        assert other.edit("a.png", "stale", 0, label="lost") == 409
        assert other.edit("a.png", "delete", 1, deleted=True) == 200
        assert other.edit("b.png", "add", label="plum", recipe={"box": RIGHT_BOX}) == 200
        assert other.edit("b.png", "slip", 1, deleted=True) == 200
    with client_of(source=out) as client:
        one.client = client
        assert one.edit("a.png", "relabel", 0, label="ring", approved=True) == 200
        assert one.edit("b.png", "box", 0, recipe={"box": [15, 15, 60, 105], "select": "all"}) == 200
        client.post(f"{one.root}/history", json={"actions": ["slip"], "undone": True}).raise_for_status()
        for format in READERS:
            one.export(format)
    if place == "s3":
        fsspec.filesystem("s3").get(f"{root}/", f"{tmp_path}/", recursive=True)
    expected = {"plum": RIGHT, "red": LEFT & (np.arange(240) < 60), "ring": LEFT & ~disc_mask(SHAPE, 60.5, 60.5, 20)}
    for folder, read in {"out": by_pycocotools, **{f"out-{to}": read for to, read in READERS.items()}}.items():
        found = read(tmp_path / folder)
        assert sorted(label for label, _ in found) == list(expected), folder
        assert all(iou(mask, expected[label]) > 0.9 for label, mask in found), folder


def test_edits_that_a_killed_service_left_unwritten_are_written_by_the_next(tmp_path):
    client = client_of(source=(out := labelled(tmp_path, {"a.png": ["red"]})))
    client.app.state.source.publisher = None
    assert Tab(client).edit("a.png", "relabel", 0, label="cherry") == 200
    assert not client.get("/api/source").json()["published"]
    with client_of(source=out) as client:
        wait_until(lambda: client.get("/api/source").json()["published"])
        assert [label for label, _ in by_pycocotools(out)] == ["cherry"]


def test_an_edit_cannot_reach_a_replaced_photo_or_another_dataset(tmp_path):
    tab = Tab(client_of(source=(folder := folder_of(tmp_path / "photos", "a.png"))))
    Image.new("RGB", SHAPE[::-1]).save(folder / "a.png")
    assert tab.edit("a.png", "add", label="plum", recipe={"box": RIGHT_BOX}) == 409
    tab.client = client_of(source=folder_of(tmp_path / "others", "a.png"))
    assert tab.edit("a.png", "add", label="plum", recipe={"box": RIGHT_BOX}) == 404
    assert not Job.open(folder).annotations().total


def test_a_link_out_of_the_served_folder_is_not_followed(tmp_path):
    (tmp_path / "private.png").write_bytes(DISCS_PNG)
    (folder_of(tmp_path / "photos", "a.png") / "link.png").symlink_to(tmp_path / "private.png")
    photos = Tab(client_of(source=tmp_path / "photos")).photos
    assert photos["a.png"]["photo"] and not photos["link.png"]["photo"] and "link.png" in photos["link.png"]["error"]


def test_an_export_never_goes_into_an_existing_folder(tmp_path):
    folder_of(tmp_path / "photos-cutouts", "a.png", photo=b"mine")
    tab = Tab(client_of(source=folder_of(tmp_path / "photos", "a.png", "a.jpg")))
    for name in tab.photos:
        tab.edit(name, name, label="plum", recipe={"box": RIGHT_BOX})
    tab.export("cutouts")
    assert (tmp_path / "photos-cutouts/a.png").read_bytes() == b"mine"
    assert len(list((tmp_path / "photos-cutouts-2").iterdir())) == 2


def test_a_job_of_version_0_2_is_served_with_its_correction(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "dataset/format_1.zip", tmp_path)
    tab = Tab(client_of(source=tmp_path / "project/coco"))
    [(photo, recipe)] = [(p["photo"], o["recipe"]) for p in tab.photos.values() for o in p["objects"] if o["approved"]]
    mask = tab.client.post(f"/api/photos/{photo['id']}/export", json={"objects": [recipe], "format": "mask"}).content
    assert np.array_equal(decoded(mask) > 0, CORRECTED.on(Box(0, 0, photo["width"], photo["height"])))
