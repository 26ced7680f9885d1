import av
from playwright.sync_api import expect

from figureground.core.metrics import iou
from tests.browser import Service
from tests.pictures import RED, decoded, disc_mask, painted

MASKS = [disc_mask((120, 240), 60 + 8 * number, 60, 40) for number in range(5)]


def write_clip(path):
    with av.open(path, "w") as file:
        stream = file.add_stream("mpeg4", 10, width=240, height=120, bit_rate=2_000_000)
        for mask in MASKS:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(painted((mask, RED)))))
        file.mux(stream.encode())
    return path


def test_a_clip_is_tracked_scrubbed_and_corrected_and_tracking_keeps_the_correction(visit, tmp_path):
    def track(key):
        editor.page.keyboard.press(key)
        editor.page.wait_for_selector("#task")
        editor.page.wait_for_selector("#task", state="hidden")
        expect(editor.page.locator("#message")).to_contain_text("Tracked")
        editor.settle()

    def scrub(number):
        editor.page.fill("#timeline input", str(number))
        editor.opened(f"{number + 1} of 5")

    with Service(write_clip(tmp_path / "ball.mp4")) as service:
        editor = visit(service)
        editor.opened("1 of 5")
        scrub(1)
        editor.drag(23, 15, 113, 105)
        track("t")
        track("Shift+T")
        scrub(3)
        editor.press("e")
        editor.click(84, 60)
        scrub(1)
        track("t")
        editor.export_all("davis")
        editor.export_all("webm")
    masks = [decoded(path) > 0 for path in sorted(tmp_path.glob("ball-davis/masks/*.png"))]
    assert all(iou(mask, truth) > 0.9 for mask, truth in zip(masks, MASKS, strict=True))
    assert not masks[3][60, 84] and masks[2][60, 76]
    with av.open(tmp_path / "ball-webm/ball.webm") as video:
        assert len(list(video.decode())) == len(MASKS)
