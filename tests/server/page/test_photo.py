"""One photo in the editor."""

import io

import numpy as np
from playwright.sync_api import expect
from psd_tools import PSDImage

from figureground.core.metrics import iou
from tests.pictures import RED, TWO_BOXES, decoded, disc_mask, encoded, painted, two_discs
from tests.server.samples import DISCS, DISCS_PNG, LEFT, LEFT_BOX, RIGHT, RIGHT_BOX


def test_a_box_shows_a_mask_and_exports_the_photos_own_pixels(editor):
    editor.upload("<b>discs.png", DISCS_PNG)
    editor.drag(*LEFT_BOX)
    editor.page.click("button[value=black]")
    screen = editor.shown(0, 0, 240, 120)
    assert np.array_equal(screen[60, 60], DISCS[60, 60]) and not screen[RIGHT].any()
    rgba = decoded(editor.export("png"))
    assert iou(rgba[..., 3] > 127, LEFT) > 0.95
    assert np.array_equal(rgba[rgba[..., 3] == 255, :3], DISCS[rgba[..., 3] == 255])


def test_hovering_previews_an_object_and_a_click_takes_it(editor):
    editor.upload("discs.png", DISCS_PNG)
    editor.page.mouse.move(*editor.at(180, 60))
    editor.page.wait_for_selector("#stage[data-preview=true]")
    assert not editor.names()
    editor.click(180, 60)
    assert iou(editor.mask(), RIGHT) > 0.95


def test_the_brush_changes_its_own_pixels_and_smart_clicks_leave_them(editor):
    editor.upload("discs.png", DISCS_PNG)
    editor.drag(*LEFT_BOX)
    before, radius = decoded(editor.export("png"))[..., 3], editor.state("state.brush / state.view.zoom")
    editor.press("e")
    editor.click(60.5, 60.5)
    editor.press("p")
    editor.click(120.5, 10.5)
    erased, added = (disc_mask(LEFT.shape, x, y, radius) for x, y in [(60.5, 60.5), (120.5, 10.5)])
    assert np.array_equal(decoded(editor.export("png"))[..., 3], np.where(added, 255, before * ~erased))
    editor.press("k")
    editor.click(60.5, 60.5)
    mask = editor.mask()
    assert mask[added].all() and not mask[erased].any()


def test_zoomed_in_the_screen_has_the_photos_pixels_and_the_exported_alpha(editor):
    image, tiles = painted((disc_mask((1000, 1500), 700, 500, 400), RED), noise=8), []
    editor.upload("large.png", encoded(image, compress_level=1))
    editor.drag(260, 60, 1140, 940)
    editor.page.on("request", lambda request: "tiles/0/" in request.url and tiles.append(request.url))
    editor.page.mouse.move(*editor.at(300, 400))
    editor.page.mouse.wheel(0, -1200)
    editor.until("state.view.zoom > 3")
    window = np.s_[370:430, 280:340]
    editor.page.click("button[value=black]")
    colours = editor.shown(280, 370, 340, 430)
    editor.page.click("button[value=mask]")
    alpha = decoded(editor.export("png"))[..., 3][window]
    assert 0 < (alpha == 255).mean() < 1 and np.array_equal(editor.shown(280, 370, 340, 430)[..., 0], alpha)
    assert np.array_equal(colours[alpha == 255], image[window][alpha == 255])
    assert tiles and all("tiles/0/0/0" in url for url in tiles)


def test_a_draft_shows_while_the_real_cut_is_held_up_and_export_waits_for_it(editor):
    held = []
    editor.upload("discs.png", DISCS_PNG)
    editor.page.route("**/cut?soft=*", held.append, times=1)
    editor.draw(*LEFT_BOX)
    editor.draw(*RIGHT_BOX)
    expect(editor.page.locator("#objects small")).to_contain_text(["%", "%"])
    editor.page.click("#export")
    with editor.page.expect_download() as download:
        editor.page.click("[data-format=mask]")
        expect(editor.page.locator("#busy")).to_contain_text("Exporting")
        held[0].continue_()
    assert iou(decoded(download.value.path()) > 0, LEFT | RIGHT) > 0.95


def test_a_keep_outside_the_box_grows_the_drawn_box(editor):
    editor.upload("discs.png", DISCS_PNG)
    editor.drag(15, 15, 80, 105)
    editor.press("k")
    editor.click(88, 60)
    assert editor.state("state.masks[1].cut.prompt_box[2]") >= 98 and iou(editor.mask(), LEFT) > 0.93


def test_a_chosen_alternative_outlasts_moving_a_handle(editor):
    editor.page.click("#sample")
    editor.opened("coffee.jpg")
    editor.drag(170, 10, 420, 310)
    first = editor.mask()
    editor.page.wait_for_selector("#hypotheses button:nth-child(2)")
    editor.press("2")
    second = editor.mask()
    editor.drag(420, 310, 440, 320)
    assert 0 < iou(second, first) < 0.99
    assert editor.state("state.doc.work.objects.map(({ recipe }) => [recipe.pick, recipe.box[2]])") == [[2, 440]]


def test_the_background_goes_inside_a_box_and_back_to_the_users_method(editor):
    editor.upload("discs.png", DISCS_PNG)
    editor.press("a")
    expect(editor.page.locator("button[value=inside]")).to_be_disabled()
    editor.press("Delete")
    editor.drag(105, 5, 135, 115)
    for side in ("inside", "outside"):
        editor.page.click(f"button[value={side}]")
        editor.settle()
    expect(editor.page.locator("button[value=network]")).to_have_attribute("aria-pressed", "true")
    expect(editor.page.locator("#toasts .error")).to_have_count(0)


def test_the_export_has_the_panels_order_however_fast_it_changes(editor):
    editor.upload("two.png", encoded(two_discs()[0]))
    editor.drag(*TWO_BOXES[1])
    editor.rename("<i>blue")
    editor.drag(*TWO_BOXES[0])
    assert editor.names() == ["<i>blue", "Object 2"]
    for button in (".up", "#restack", ".up"):
        editor.page.click(button)
    layers = [layer.name for layer in PSDImage.open(io.BytesIO(editor.export("psd")))]
    assert layers[:0:-1] == editor.names() == ["Object 2", "<i>blue"]


def test_finishes_and_erasing_are_previewed_as_they_export(editor):
    def preview():
        editor.until("state.finished?.of[0] === state.finish")
        return decoded(editor.page.locator("#finished img").screenshot())[..., :3].astype(int)

    editor.upload("discs.png", DISCS_PNG)
    editor.drag(*LEFT_BOX)
    editor.page.click("button[value=colour]")
    editor.page.select_option("[aria-label=Frame]", "1000 × 1000")  # noqa: RUF001
    shown, exported = preview(), decoded(editor.export("png"))
    assert exported.shape == (1000, 1000, 3) and abs(shown.shape[0] - shown.shape[1]) <= 1
    for picture in (shown, exported):
        assert picture[5, 5].min() == 255 and np.allclose(picture[len(picture) // 2, len(picture) // 2], RED, atol=12)
    editor.page.check("text=Erase the objects")
    assert preview()[..., 1][:, :100].min() > 150 and decoded(editor.export("png"))[LEFT, 1].min() > 150


def test_a_file_that_is_no_photo_is_named(editor):
    editor.page.set_input_files("#file", {"name": "a.png", "mimeType": "image/png", "buffer": b"text"})
    expect(editor.page.locator("#message.error")).to_contain_text("a.png: ")
