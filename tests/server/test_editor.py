import io
import os

import numpy as np
import pytest
from playwright.sync_api import expect
from psd_tools import PSDImage

import figureground as fg
from figureground.core.metrics import iou
from tests.browser import CHROMIUM, Editor, chromium
from tests.dataset.samples import many_photos
from tests.pictures import DISC_BOX, RING_BOX, TWO_BOXES, decoded, disc, encoded, ring_beside_disc, two_discs
from tests.processes import serving

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium on the PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def address():
    with serving() as (address, _):
        yield address


@pytest.fixture
def editor(browser, address):
    with browser.new_context(has_touch=True) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on(
            "request",
            lambda request: (
                "//127.0.0.1:" in request.url or request.url.startswith("data:") or faults.append(request.url)
            ),
        )
        page.goto(address)
        yield Editor(page)
        assert not faults


def test_a_box_shows_a_mask_and_exports_the_photos_own_pixels(editor):
    image, truth = disc()
    editor.upload("<b>disc.png", encoded(image))
    editor.drag(*DISC_BOX)
    editor.page.click("button[value=black]")
    editor.opened("<b>disc.png")
    screen = decoded(editor.page.screenshot())
    (x, y), (left, top) = np.int32([editor.at(90, 60), editor.at(20, 20)])
    assert screen[y, x, 0] > 180 and not screen[top, left, :3].any()
    rgba = decoded(editor.export("png"))
    assert iou(rgba[..., 3] > 127, truth) > 0.97
    assert np.array_equal(rgba[rgba[..., 3] == 255, :3], image[rgba[..., 3] == 255])


def test_a_correction_survives_a_reload_and_can_be_undone_and_redone(editor):
    image, truth = ring_beside_disc()
    editor.upload("ring.png", encoded(image))
    editor.drag(*RING_BOX)
    editor.page.keyboard.press("d")
    editor.page.touchscreen.tap(*editor.at(350, 150))
    editor.settle()
    editor.page.reload()
    editor.opened("ring.png")
    corrected = decoded(editor.export("mask")) > 0
    assert corrected[150, 80] and not corrected[120:180, 320:380].any()
    editor.page.keyboard.press("Control+z")
    assert iou(decoded(editor.export("mask")) > 0, truth) > 0.95
    editor.page.click("#redo")
    assert np.array_equal(decoded(editor.export("mask")) > 0, corrected)


def test_layers_stack_by_ownership_until_reordered(editor):
    editor.upload("two.png", encoded(two_discs()[0]))
    editor.drag(*TWO_BOXES[1])
    editor.page.fill("#objects input", "<i>blue")
    editor.page.click("#add")
    editor.drag(*TWO_BOXES[0])
    editor.page.check("#borders")
    expect(editor.page.locator("#objects input").first).to_have_value("<i>blue")
    editor.page.click("#objects li:first-child [data-move='-1']")
    layers = PSDImage.open(io.BytesIO(editor.export("psd")))
    assert [layer.name for layer in layers] == ["Background", "<i>blue", "Object 2"]


def test_a_number_key_picks_a_hypothesis(editor):
    editor.page.click("#sample")
    editor.opened("coffee.jpg")
    editor.drag(170, 10, 420, 310)
    first = decoded(editor.export("mask")) > 0
    editor.page.wait_for_selector("#hypotheses button:nth-child(2)")
    editor.page.keyboard.press("2")
    assert 0 < iou(decoded(editor.export("mask")) > 0, first) <= 0.95


def test_the_page_sends_a_forgotten_photo_again(editor):
    editor.upload("disc.png", encoded(disc()[0]))
    editor.page.route("**/cut?*", lambda route: route.fulfill(status=404, json={"detail": "forgotten"}), times=1)
    with editor.page.expect_request("**/api/photos"):
        editor.drag(*DISC_BOX)
    expect(editor.page.locator("#objects small")).to_contain_text("%")


def test_a_file_that_is_no_photo_gets_plain_words(editor):
    editor.page.set_input_files("#file", {"name": "a.png", "mimeType": "image/png", "buffer": b"text"})
    expect(editor.page.locator("#message.error")).to_contain_text("is not a JPEG")


def test_a_dataset_is_reviewed_and_saved(editor, tmp_path):
    fg.label(many_photos(tmp_path / "in", 2), out := tmp_path / "out", to="png")
    with serving(out) as (address, _):
        editor.page.goto(address)
        editor.opened("0.png · 1 of 2")
        editor.drag(85, 60, 95, 60)
        editor.page.click("#save")
        editor.opened("1.png · 2 of 2")
    assert [decoded(out / f"instances/{number}.png")[60, 90] for number in (0, 1)] == [1, 0]
