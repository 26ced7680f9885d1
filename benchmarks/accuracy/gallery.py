"""The pictures in the docs, made by the product from scikit-image's samples. Run as `python -m benchmarks.accuracy.gallery`."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage import data

import figureground as fg
from figureground.core.arrays import RGB
from figureground.cutting.adaptive.explain import explain
from figureground.images.drawing import ACCENT, contact_sheet
from tests.browser import Editor, chromium
from tests.processes import serving

FOLDER = Path("docs/pictures")
CUP_AND_SAUCER, CUP, SPOON = (70, 10, 490, 395), (165, 10, 418, 312), (316, 60, 430, 332)


def save(name: str, picture: RGB) -> None:
    Image.fromarray(picture).convert("RGB").save(FOLDER / name, quality=88)


def before_and_after() -> None:
    cut, boxed = fg.cut(fg.sample(), CUP_AND_SAUCER), fg.open(fg.sample()).rgb.copy()
    cv2.rectangle(boxed, cut.box[:2], cut.box[2:], ACCENT, 2)
    checks = Image.fromarray(np.uint8(255 - 30 * ((np.indices(boxed.shape[:2]) // 12).sum(axis=0) % 2))).convert("RGBA")
    save(
        "before-after.jpg",
        np.hstack([boxed, Image.alpha_composite(checks, Image.fromarray(cut.to_array())).convert("RGB")]),
    )


def gallery() -> None:
    cases = {
        "cup and saucer": (data.coffee(), CUP_AND_SAUCER),
        "the cup alone": (data.coffee(), CUP),
        "the spoon, partly hidden": (data.coffee(), SPOON),
        "a person, no box": (data.astronaut(), None),
        "hair": (data.astronaut(), (140, 5, 310, 200)),
        "a model among clutter": (data.astronaut(), (350, 0, 470, 290)),
        "a cat that fills the photo": (data.chelsea(), None),
        "whiskers": (data.chelsea(), (0, 0, 420, 300)),
    }
    cuts = {title: fg.cut(*case) for title, case in cases.items()}
    save(
        "gallery.jpg",
        contact_sheet([(f"{title} ({cut.confidence:.2f})", cut.thumbnail(260)) for title, cut in cuts.items()]),
    )
    save("explain.jpg", explain(fg.cut(fg.sample(), CUP_AND_SAUCER, method="adaptive")))
    save("ownership.jpg", fg.ownership(fg.sample(), fg.layers(fg.sample(), [CUP_AND_SAUCER, CUP, SPOON]).labels).plot())


def screenshots() -> None:
    with serving() as (address, _), chromium() as browser:
        for name, size, scheme in (("editor.jpg", (1280, 800), "light"), ("editor-phone.jpg", (390, 800), "dark")):
            page = browser.new_page(viewport=dict(zip(("width", "height"), size, strict=True)), color_scheme=scheme)
            page.goto(address)
            page.click("#sample")
            (editor := Editor(page)).opened("coffee.jpg")
            for label, box in (("Spoon", SPOON), ("Cup", CUP)):
                page.click("#add")
                editor.drag(*box)
                page.fill("#objects [aria-current=true] input", label)
                page.click("#fit")
            page.wait_for_selector("#hypotheses button")
            page.wait_for_selector("#message", state="hidden")
            save(name, np.asarray(Image.open(io.BytesIO(page.screenshot()))))


if __name__ == "__main__":
    before_and_after()
    gallery()
    screenshots()
