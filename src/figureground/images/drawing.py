"""Small pieces shared by the pictures that explain results."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from figureground.core.arrays import RGB, Mask
from figureground.core.resampling import resize
from figureground.images.pixels import fitted
from figureground.images.png import write_png

ACCENT = (255, 196, 0)
GROUND_BRIGHTNESS = 0.35
PANEL = 320
_GAP, _CAPTION = 10, 26


class Picture(np.ndarray):
    """An RGB array that a notebook displays. What is computed from it is a plain array."""

    def __array_wrap__(self, array: Any, *_: Any, **__: Any) -> Any:
        return np.asarray(array)[()]

    def _repr_png_(self) -> bytes | None:
        return write_png(np.asarray(self)) if self.shape[2:] == (3,) and self.dtype == np.uint8 else None


def contact_sheet(panels: Sequence[tuple[str, RGB]], columns: int = 4) -> Picture:
    """Captioned pictures in a grid."""
    font = ImageFont.load_default(14)
    width = max(max(panel.shape[1], int(font.getlength(caption))) for caption, panel in panels) + _GAP
    height = max(panel.shape[0] for _, panel in panels) + _CAPTION + _GAP
    columns = min(columns, len(panels))
    sheet = Image.new("RGB", (columns * width + _GAP, -(-len(panels) // columns) * height + _GAP), "white")
    for index, (caption, panel) in enumerate(panels):
        x, y = _GAP + index % columns * width, _GAP + index // columns * height
        ImageDraw.Draw(sheet).text((x, y + 4), caption, "black", font)
        sheet.paste(Image.fromarray(panel), (x, y + _CAPTION))
    return np.asarray(sheet).view(Picture)


def highlighted(rgb: RGB, mask: Mask) -> RGB:
    """The picture with its ground dimmed and the figure outlined."""
    picture = cv2.convertScaleAbs(rgb, alpha=GROUND_BRIGHTNESS, beta=12)
    cv2.copyTo(rgb, mask.view(np.uint8), picture)
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(picture, contours, -1, ACCENT, max(1, round(max(mask.shape) / 500)), cv2.LINE_AA)


def thumbnail(rgb: RGB, mask: Mask, side: int = PANEL) -> RGB:
    """The highlighted picture, `side` pixels along its longer side."""
    shape = fitted(mask.shape, side)
    return highlighted(resize(rgb, shape), resize(mask * np.uint8(255), shape) > 127)
