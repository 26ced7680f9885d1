"""Reviewing a dataset or a folder in the editor."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect
from pycocotools.coco import COCO

from figureground.core.metrics import iou
from figureground.dataset import Job
from tests.browser import Service
from tests.pictures import decoded
from tests.server.samples import DISCS_PNG, LEFT, LEFT_BOX, RIGHT, RIGHT_BOX, folder_of, labelled

LOOK_MS = 700  # The page takes no approval of masks that have only just appeared.


def written(out):
    """Each annotation of a COCO folder, as pycocotools reads it: photo, label and mask."""
    coco = COCO(out / "annotations.json")
    return [
        (coco.imgs[each["image_id"]]["file_name"].rpartition("/")[2], coco.cats[each["category_id"]]["name"], mask)
        for each in coco.anns.values()
        for mask in [coco.annToMask(each) > 0]
    ]


def states(out):
    return [row.state for row in Job.open(out).annotations(order="dataset").rows]


@pytest.fixture
def review(tmp_path, visit):
    """Two photos: a.png has both discs labelled, and b.png the left one."""
    with Service(labelled(tmp_path, {"a.png": ["red", "blue"], "b.png": ["red"]})) as service:
        editor = visit(service)
        go_to(editor, "a.png")
        yield editor, service


def go_to(editor, name):
    editor.opened(".png")
    editor.page.keyboard.press("g")
    editor.page.select_option("[aria-label=Order]", "dataset")
    editor.page.click(f"#grid .open:has-text('{name}')")
    editor.opened(name)


def test_every_kind_of_edit_reaches_the_output_across_a_restart(review):
    editor, service = review
    editor.press("ArrowRight")
    assert sorted(editor.names()) == ["blue", "red"] and set(states(service.source)) == {"unreviewed"}
    editor.click(180, 60)
    editor.press("Delete")
    editor.click(60, 60)
    editor.rename("=cherry")
    editor.press("e")
    editor.click(60, 60)
    service.restart()
    editor.click(60, 40)
    corrected = editor.mask()
    editor.press("v", "PageDown")
    editor.opened("b.png")
    editor.press("b")
    editor.drag(105, 60, 60, 60)
    editor.drag(*RIGHT_BOX)
    expect(editor.page.locator("#saved")).to_have_text("Saved")
    a, halved, added = written(service.source)
    assert [each[:2] for each in (a, halved, added)] == [("a.png", "=cherry"), ("b.png", "red"), ("b.png", "=cherry")]
    assert np.array_equal(a[2], corrected) and not corrected[60, 60] and not corrected[40, 60]
    assert halved[2][:, :60].any() and not halved[2][:, 60:].any() and iou(added[2], RIGHT) > 0.95
    assert states(service.source) == ["approved", "edited", "edited"]


def test_another_browser_sees_the_correction_and_can_take_any_edit_back(review, visit):
    editor, service = review
    original = editor.mask()
    editor.click(60, 60)
    editor.press("e")
    editor.click(60, 60)
    editor.rename("cherry")
    editor.press("v")
    service.restart()
    go_to(other := visit(service), "a.png")
    assert np.array_equal(other.mask(), editor.mask()) and not other.mask()[60, 60]
    other.press("Control+z")
    assert states(service.source) == ["edited", "unreviewed", "unreviewed"]
    other.page.click("#history summary")
    other.page.click("#history li:has-text('mask') button")
    assert np.array_equal(other.mask(), original) and "cherry" in other.names()
    other.press("Control+Shift+z")
    assert states(service.source)[0] != "unreviewed"


def test_an_edit_on_a_stale_mask_is_a_conflict_and_both_strokes_can_stay(review, visit):
    editor, service = review
    go_to(other := visit(service), "a.png")
    for each, y in ((other, 40), (editor, 80)):
        each.click(60, 60)
        each.press("e")
        each.click(60, y)
    expect(editor.page.locator("#offer")).to_contain_text("not saved")
    assert editor.mask()[[40, 80], 60].tolist() == [False, True]
    editor.page.click("#offer >> text=Apply")
    editor.settle()
    expect(editor.page.locator("#saved")).to_have_text("Saved")
    assert not written(service.source)[0][2][[40, 80], 60].any()


def test_an_edit_is_not_called_saved_until_it_is_and_outlives_its_tab(review, visit):
    editor, service = review
    editor.press("e")
    editor.page.route("**/edits?*", lambda route: route.abort())
    editor.page.keyboard.press("Delete")
    expect(editor.page.locator("#saved")).to_have_text("Not saved")
    assert len(states(service.source)) == 3
    editor.page.goto("about:blank")
    visit(service, beside=editor).opened("a.png")
    assert len(states(service.source)) == 2


def test_an_answer_that_gets_lost_adds_the_object_once(review):
    def lose(route):
        route.fetch()
        route.abort()

    editor, service = review
    editor.page.route("**/edits?*", lose, times=1)
    editor.drag(110, 5, 235, 115)
    assert len(editor.names()) == 3 and len(states(service.source)) == 4
    expect(editor.page.locator("#offer")).to_have_count(0)


def test_a_double_click_approves_one_photo_and_an_edit_ends_the_approval(review):
    editor, service = review
    editor.page.wait_for_timeout(LOOK_MS)
    editor.page.dblclick("#approve", delay=150)
    editor.opened("b.png")
    assert states(service.source) == ["approved", "approved", "unreviewed"]
    editor.press("PageUp")
    editor.click(60, 60)
    editor.press("e")
    editor.click(60, 60)
    assert states(service.source) == ["edited", "approved", "unreviewed"]


def test_approving_under_a_filter_skips_no_photo_and_previous_returns_to_take_it_back(visit, tmp_path):
    with Service(out := labelled(tmp_path, {f"{name}.png": ["red"] for name in "abc"})) as service:
        editor = visit(service)
        editor.opened("a.png")
        editor.page.keyboard.press("g")
        editor.page.select_option("[aria-label=State]", "unreviewed")
        editor.page.click("#browse")
        editor.opened("a.png")
        editor.page.wait_for_timeout(LOOK_MS)
        editor.press("s")
        editor.opened("b.png")
        editor.press("PageUp")
        editor.press("Control+z")
        editor.press("PageDown")
        editor.opened("b.png")
    assert set(states(out)) == {"unreviewed"}


def test_a_filtered_grid_is_approved_and_taken_back_from_the_keyboard(review):
    editor, service = review
    page = editor.page
    page.keyboard.press("m")
    page.select_option("#grid [aria-label=Label]", "red")
    expect(page.locator("#approve-grid")).to_have_text("Approve these 2")
    page.focus("#grid")
    for key in ("ArrowRight", "ArrowRight", "x"):
        page.keyboard.press(key)
    page.wait_for_timeout(LOOK_MS)
    page.keyboard.press("s")
    expect(page.locator("#grid li.approved")).to_have_count(1)
    assert states(service.source) == ["approved", "unreviewed", "unreviewed"]
    page.keyboard.press("Control+z")
    expect(page.locator("#message")).to_contain_text("taken back")
    assert set(states(service.source)) == {"unreviewed"}


def test_a_folder_is_browsed_in_natural_order_past_a_broken_photo(visit, tmp_path):
    folder = folder_of(tmp_path / "photos", "img1.png", "img3.png", "img10.png", "img11.png")
    (folder / "img2.png").write_text("no photo")
    with Service(folder) as service:
        editor = visit(service)
        editor.opened("img1.png")
        editor.press("PageDown")
        expect(editor.page.locator("#unreadable")).to_contain_text("img2.png")
        editor.press(*["PageDown"] * 3)
        expect(editor.page.locator("#title")).to_have_text("img11.png5 of 5")
        editor.press(*["PageUp"] * 4)
        expect(editor.page.locator("#title")).to_have_text("img1.png1 of 5")
        editor.page.keyboard.press("g")
        editor.page.fill("#search", "img1")
        expect(editor.page.locator("#range")).to_have_text("1 to 3 of 3")
        editor.page.fill("#jump", "2")
        editor.page.keyboard.press("Enter")
        editor.opened("img10.png")


def test_a_folders_work_is_on_disk_and_exports_as_one_dataset_or_as_cut_outs(visit, tmp_path):
    with Service(folder := folder_of(tmp_path / "photos", "a.png", "b.png", "c.png")) as service:
        editor = visit(service)
        editor.opened("a.png")
        editor.drag(*LEFT_BOX)
        editor.rename("red")
        alpha = decoded(editor.export("png"))[..., 3]
        editor.press("PageDown")
        assert not editor.names()
        editor.press("Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Enter")
        editor.rename("blue")
        service.restart()
        (other := visit(service)).opened("a.png")
        other.export_all("coco")
        other.export_all("cutouts")
    red, blue = written(tmp_path / "photos-coco")
    assert (red[:2], blue[:2]) == (("a.png", "red"), ("b.png", "blue"))
    assert iou(red[2], LEFT) > 0.95 and iou(blue[2], RIGHT) > 0.95
    assert (
        len({each["id"] for each in json.loads((tmp_path / "photos-coco/annotations.json").read_text())["images"]}) == 3
    )
    assert sorted(path.name for path in (tmp_path / "photos-cutouts").iterdir()) == ["a.png", "b.png"]
    assert np.array_equal(decoded(tmp_path / "photos-cutouts/a.png")[..., 3], alpha)
    assert (folder / "a.png").read_bytes() == DISCS_PNG
