"""The baseline that Chen, Cui and Chan compare with."""

import cv2
import numpy as np

from figureground.core.arrays import RGB, Mask
from figureground.core.geometry import Box
from figureground.core.resampling import resize
from figureground.cutting.adaptive.window import shape_within

ITERATIONS = 5  # With these, its scores match the grabCut row of the paper's Table 1.


def grabcut(rgb: RGB, box: Box, *, max_pixels: int | None = None) -> Mask:
    """OpenCV's grabCut (Rother, Kolmogorov and Blake, 2004) from a box, seeded so that it repeats.

    Parameters
    ----------
    rgb : array
        The whole photo.
    box : Box
    max_pixels : int, optional
        Shrink a larger photo to this, and enlarge the mask. At full size it can take minutes.
    """
    shape = shape_within(rgb.shape, max_pixels) if max_pixels else rgb.shape[:2]
    frame = Box.of(shape)
    inner = box.scaled(shape[1] / rgb.shape[1], shape[0] / rgb.shape[0]).intersection(frame)
    if inner == frame:
        inner = frame.grown(-1, -1)  # It refuses a box that leaves it no background.
    labels = np.zeros(shape, np.uint8)
    if inner.area:
        cv2.setRNGSeed(0)
        rectangle, models = (inner.x0, inner.y0, inner.width, inner.height), np.zeros((2, 1, 65))
        cv2.grabCut(resize(rgb, shape), labels, rectangle, models[0], models[1], ITERATIONS, cv2.GC_INIT_WITH_RECT)
    return resize((labels & 1) * np.uint8(255), rgb.shape[:2]) > 127
