"""The manual's pictures, made by the product from scikit-image's samples."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage import data

import figureground as fg
from benchmarks.report import run
from figureground.core.arrays import RGB
from figureground.images.drawing import ACCENT, contact_sheet
from tests.browser import Editor, Service, chromium

FOLDER = Path("docs/pictures")
CUP_AND_SAUCER, CUP, SPOON = (70, 10, 490, 395), (165, 10, 418, 312), (316, 60, 430, 332)
LOUD = "magenta"


def _save(name: str, picture: RGB) -> None:
    Image.fromarray(np.asarray(picture)).convert("RGB").save(FOLDER / name, quality=90, subsampling=0)


def tutorial() -> None:
    """The README's and the tutorial's."""
    cut, spoon, boxed = fg.cut(fg.sample(), CUP_AND_SAUCER), fg.cut(fg.sample(), SPOON), fg.open(fg.sample()).rgb.copy()
    cv2.rectangle(boxed, cut.box[:2], cut.box[2:], ACCENT, 2)
    checks = np.uint8(255 - 30 * ((np.indices(boxed.shape[:2]) // 12).sum(axis=0) % 2))
    _save("before-after.jpg", np.hstack([boxed, cut.to_array(background=checks)]))
    clicked = {"broken": spoon, "spoon": spoon.refine(keep=[(400, 150)])}
    _save(
        "tutorial-click.jpg",
        contact_sheet([(key, c.to_array(background="teal")[40:350, 260:480]) for key, c in clicked.items()]),
    )
    listing = cut.to_array(canvas=(400, 400), fill=0.85, shadow=True, background="white")
    sticker = cut.to_array(canvas=(400, 400), outline=12, background="teal")
    _save("tutorial-finish.jpg", contact_sheet([("listing.jpg", listing), ("sticker.png, on teal", sticker)]))


def gallery() -> None:
    """Cuts at full size, good and bad."""
    cases = {
        "cup and saucer": (data.coffee(), CUP_AND_SAUCER),
        "the cup alone": (data.coffee(), CUP),
        "the spoon, partly hidden": (data.coffee(), SPOON),
        "a person, no box": (data.astronaut(), None),
        "a model among clutter": (data.astronaut(), (350, 0, 470, 290)),
        "a cat that fills the photo": (data.chelsea(), None),
    }
    panels = []
    for title, case in cases.items():
        cut = fg.cut(*case)
        caption = f"{title}: {cut.confidence:.2f}{', outline flagged' * cut.outline_doubtful}"
        panels.append((caption, cut.to_array(background=LOUD)[cut.view.window.slices]))
    _save("gallery.jpg", contact_sheet(panels, 3))


def finishes() -> None:
    """Those of the page on finishing."""
    cut, framed = fg.cut(fg.sample(), CUP_AND_SAUCER), {"canvas": (300, 300), "fill": 0.85}
    styles = {
        "shadow=True": {"shadow": True, "background": "white"},
        "outline=8": {"outline": 8, "background": "teal"},
        'background="blur"': {"background": "blur"},
    }
    _save("finishes.jpg", contact_sheet([(key, cut.to_array(**framed, **style)) for key, style in styles.items()]))
    coins = fg.open(data.coins())
    cuts = fg.cut_many(coins, [(130, 20, 182, 80), (15, 95, 75, 152), (300, 150, 385, 220), (210, 232, 280, 295)])
    _save("erase.jpg", contact_sheet([("before", coins.rgb), ("four coins erased", fg.erase(coins, cuts).rgb)]))


def screenshots() -> None:
    """The editor on a desktop and on a phone."""
    with chromium() as browser, Service() as service:
        page = browser.new_page(viewport={"width": 1280, "height": 940})
        page.goto(service.address)
        page.click("#sample")
        (editor := Editor(page)).opened("coffee")
        for label, box in (("Spoon", SPOON), ("Cup", CUP)):
            editor.drag(*box)
            editor.rename(label)
        for name, size in (("editor.jpg", (1280, 940)), ("editor-phone.jpg", (390, 750))):
            page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
            page.wait_for_selector("#hypotheses button", state="attached")
            page.mouse.move(0, 0)
            editor.settle()
            _save(name, np.asarray(Image.open(io.BytesIO(page.screenshot()))))


if __name__ == "__main__":
    run(__doc__, tutorial, gallery, finishes, screenshots)
