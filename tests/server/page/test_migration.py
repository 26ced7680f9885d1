"""Work that version 0.2.0 stored in the browser. The JSON is a dump of the storage that its own page wrote."""

import base64
import json
from pathlib import Path

from playwright.sync_api import expect

from figureground.core.metrics import iou
from figureground.dataset import Job
from tests.browser import Service
from tests.server.samples import LEFT, folder_of, labelled

STORED = json.loads(Path(__file__).with_name("storage_0.2.json").read_text())
PHOTO = base64.b64decode(STORED["photo"])
RESTORE = """async ([records, bytes]) => {
    const opening = indexedDB.open("figureground", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("saved");
    await new Promise((done) => (opening.onsuccess = done));
    const writing = opening.result.transaction("saved", "readwrite");
    if (records.source.file) records.source.file = new File([new Uint8Array(bytes)], records.source.name);
    for (const [key, value] of Object.entries(records)) writing.objectStore("saved").put(value, key);
    await new Promise((done) => (writing.oncomplete = done));
}"""


def upgraded(visit, service, records):
    editor = visit(service, path="health")
    editor.page.evaluate(RESTORE, [STORED[records], list(PHOTO)])
    editor.page.goto(service.address)
    editor.opened("discs.png")
    return editor


def test_a_photo_opens_with_its_names_order_strokes_and_history(visit, service):
    editor = upgraded(visit, service, "loose")
    mask = editor.mask()
    assert editor.names() == ["red", "Object 2"] and iou(mask[:, :120], LEFT[:, :120]) > 0.95
    assert not mask[60, 175:185].any() and mask[:, 120:].any()
    editor.press("Control+z", "Control+z")
    assert editor.mask()[60, 175:185].all()
    editor.press(*["Control+z"] * 3)
    assert editor.names() == ["Object 1"]


def test_work_on_a_folders_photo_moves_to_disk_once(visit, tmp_path):
    with Service(folder := folder_of(tmp_path / "photos", "discs.png", photo=PHOTO)) as service:
        editor = upgraded(visit, service, "loose")
        editor.page.reload()
        editor.opened("discs.png")
    assert [row.label for row in Job.open(folder).annotations(order="dataset").rows] == ["Object 2", "red"]


def test_an_unsaved_review_is_offered_and_lands_on_its_own_mask(visit, tmp_path):
    with Service(out := labelled(tmp_path, {"discs.png": ["red", "blue"]}, photo=PHOTO)) as service:
        editor = upgraded(visit, service, "review")
        assert editor.mask()[60, 180]
        editor.page.click("#offer >> text=Apply")
        expect(editor.page.locator("#history")).to_be_attached()
        editor.settle()
        editor.page.reload()
        editor.opened("discs.png")
        assert not editor.mask()[60, 180] and not editor.page.locator("#offer").count()
    assert [row.label for row in Job.open(out).annotations(state="edited").rows] == ["blue"]
