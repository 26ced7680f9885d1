"""Pictures of cuts, for people to look at."""

from collections.abc import Sequence

import cv2
import numpy as np

from figureground.arrays import RGB, Mask
from figureground.cutting.result import Cut
from figureground.geometry import reframe
from figureground.images.drawing import ACCENT, contact_sheet, fitted
from figureground.images.resampling import resize

GROUND_BRIGHTNESS = 0.35
PANEL = 320


def highlighted(rgb: RGB, mask: Mask) -> RGB:
    """The picture with its ground dimmed and the figure outlined."""
    picture = cv2.convertScaleAbs(rgb, alpha=GROUND_BRIGHTNESS, beta=12)
    cv2.copyTo(rgb, mask.view(np.uint8), picture)
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(picture, contours, -1, ACCENT, max(1, round(max(mask.shape) / 500)), cv2.LINE_AA)


def overlay(cut: Cut) -> RGB:
    """The whole photo with the cut highlighted."""
    return highlighted(cut.task.recall().rgb, cut.mask)


def thumbnail(cut: Cut, side: int = PANEL) -> RGB:
    """The cut highlighted in its surroundings, `side` pixels along the longer side."""
    shape = fitted(cut.task.window.shape, side)
    mask = reframe(cut.box_mask, cut.box, cut.task.window) * np.uint8(255)
    return highlighted(resize(cut.task.photo.rgb, shape), resize(mask, shape) > 127)


def hypothesis_sheet(cuts: Sequence[Cut]) -> RGB:
    """Cuts side by side, numbered from 1."""
    return contact_sheet(
        [(f"{n}  {cut.origin}  ({cut.confidence:.2f})", thumbnail(cut)) for n, cut in enumerate(cuts, 1)]
    )
