"""Nothing that happens by accident destroys work on a photo."""

import numpy as np
import pytest
from playwright.sync_api import expect

from figureground.core.metrics import iou
from tests.browser import Service
from tests.server.samples import DISCS_PNG, LEFT, LEFT_BOX, RIGHT, RIGHT_BOX

WORK = "JSON.stringify(state.doc.work.objects)"


def with_hole(editor, name="discs.png"):
    editor.upload(name, DISCS_PNG)
    editor.drag(*LEFT_BOX)
    editor.press("e")
    editor.click(60, 60)
    return editor


def touch(editor, *moments):
    """Each moment lists where the fingers are."""
    devtools, down = editor.page.context.new_cdp_session(editor.page), 0
    moments = [[dict(zip("xy", editor.at(*place), strict=True), id=id) for id, place in enumerate(m)] for m in moments]
    for points in [*moments, []]:
        kind = "touchStart" if len(points) > down else "touchMove" if points else "touchEnd"
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        down = len(points)
    editor.settle()


def test_work_and_its_history_survive_a_reload(editor):
    corrected = with_hole(editor).mask()
    editor.page.reload()
    editor.opened("discs.png")
    assert np.array_equal(editor.mask(), corrected) and not corrected[60, 60]
    editor.press("Control+z")
    assert editor.mask()[60, 60]
    editor.press("Control+Shift+z")
    assert np.array_equal(editor.mask(), corrected)


def test_a_slip_or_an_escaped_drag_changes_nothing(editor):
    work, mouse = with_hole(editor).state(WORK), editor.page.mouse
    editor.press("b")
    for (x, y), slip in [(editor.at(120, 30), 5), (editor.at(*LEFT_BOX[2:]), 5), (editor.at(130, 20), 90)]:
        mouse.move(x, y)
        mouse.down()
        mouse.move(x + slip, y + slip)
        if slip > 5:
            editor.page.keyboard.press("Escape")
        mouse.up()
    assert editor.state(WORK) == work


def test_keys_go_to_the_control_that_has_a_use_for_them(editor):
    page = editor.page
    editor.upload("discs.png", DISCS_PNG)
    editor.draw(*LEFT_BOX)
    page.click("#name")
    page.keyboard.type("a sand bank", delay=30)
    editor.press("Enter")
    assert editor.names() == ["a sand bank"]
    work = editor.state(WORK)
    page.click("#export")
    editor.press("ArrowDown", "ArrowDown", "Escape")
    page.click("[data-tool=erase]")
    page.mouse.move(*editor.at(60, 60))
    page.keyboard.down(" ")
    editor.drag(60, 60, 70, 70)
    page.keyboard.up(" ")
    page.locator("aside [type=range]").first.press("b")
    assert editor.state("state.tool") == "box" and editor.state(WORK) == work
    editor.press(*["ArrowRight"] * 3)
    assert editor.state(WORK) != work
    editor.press("Control+z")
    assert editor.state(WORK) == work


def test_a_second_tab_follows_the_first_and_erases_nothing(editor, visit, service):
    editor.upload("discs.png", DISCS_PNG)
    second = visit(service, beside=editor)
    second.opened("discs.png")
    editor.drag(*LEFT_BOX)
    second.press("h")
    second.drag(100, 50, 120, 60)
    expect(second.page.locator("#objects li")).to_have_count(1)
    editor.page.reload()
    editor.opened("discs.png")
    assert iou(editor.mask(), LEFT) > 0.95


def test_a_tab_that_missed_a_change_gets_a_conflict_and_both_edits_can_stay(editor, visit, service):
    editor.page.context.add_init_script("BroadcastChannel.prototype.postMessage = () => {}")
    editor.upload("discs.png", DISCS_PNG)
    second = visit(service, beside=editor)
    second.opened("discs.png")
    second.drag(*RIGHT_BOX)
    editor.drag(*LEFT_BOX)
    editor.page.click("#offer >> text=Apply")
    assert iou(editor.mask(), LEFT | RIGHT) > 0.95


def test_identical_files_have_their_own_work(editor):
    with_hole(editor, "one.png").upload("other.png", DISCS_PNG)
    assert not editor.names()
    editor.upload("one.png", DISCS_PNG)
    assert editor.names() == ["Object 1"]


def test_an_edit_made_while_the_service_was_down_appears_when_it_is_back(visit):
    with Service() as service:
        editor = with_hole(visit(service))
        service.stop()
        editor.press("b")
        editor.draw(*RIGHT_BOX)
        editor.page.wait_for_selector("#offline")
        service.start()
        editor.page.click("button[value=mask]")
        assert iou(editor.shown(0, 0, 240, 120)[..., 0] > 127, LEFT | RIGHT) > 0.95
        expect(editor.page.locator("#offline")).to_have_count(0)


@pytest.mark.parametrize(("width", "height"), [(390, 750), (750, 340)], ids=["portrait", "landscape"])
def test_on_a_phone_all_fits_and_a_pinch_only_zooms(visit, service, width, height):
    editor = visit(service, viewport={"width": width, "height": height}, has_touch=True, is_mobile=True)
    editor.upload("discs.png", DISCS_PNG)
    for button in editor.page.locator("#tools button, header button:visible").all():
        box = button.bounding_box()
        assert min(box["width"], box["height"]) >= 44
        assert 0 <= box["x"] <= width - box["width"] and 0 <= box["y"] <= height - box["height"]
    assert editor.state("state.view.zoom") * 240 > 0.6 * width
    touch(editor, [LEFT_BOX[:2]], [LEFT_BOX[2:]])
    work, zoom = editor.state(WORK), editor.state("state.view.zoom")
    for tool in ("box", "erase"):
        editor.page.tap(f"[data-tool={tool}]")
        touch(editor, [(70, 50)], [(60, 40)], [(60, 40), (120, 60)], [(55, 40), (130, 60)])
    assert editor.state(WORK) == work and editor.state("state.view.zoom") > zoom
    editor.page.tap("header .panel")
    assert editor.names() == ["Object 1"] and iou(editor.mask(), LEFT) > 0.95


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_a_contrast_of_4_5(visit, service, scheme):
    editor = with_hole(visit(service, color_scheme=scheme))
    pairs = editor.page.evaluate("""() => [...document.querySelectorAll("body *")]
        .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
        .map((e) => {
            let ground = e;
            while (getComputedStyle(ground).backgroundColor === "rgba(0, 0, 0, 0)") ground = ground.parentElement;
            return [getComputedStyle(e).color, getComputedStyle(ground).backgroundColor];
        })
        .map((pair) => pair.map((colour) => colour.match(/\\d+/g).slice(0, 3).map(Number)))""")
    values = np.array(pairs) / 255
    linear = np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    luminance = np.sort(linear @ [0.2126, 0.7152, 0.0722]) + 0.05
    assert len(pairs) > 20 and (luminance[:, 1] / luminance[:, 0]).min() >= 4.5
