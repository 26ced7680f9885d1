"""A simulated user who clicks in the middle of the largest error."""

import cv2
import numpy as np

import figureground as fg
from figureground.core.arrays import Floats, Mask


def error_depths(mask: Mask, truth: Mask, counted: Mask) -> Floats:
    """How deep each pixel lies in a missed part (first plane) or in a wrongly included part (second)."""
    errors = truth & ~mask & counted, mask & ~truth & counted
    return np.stack([cv2.distanceTransform(np.pad(e, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1] for e in errors])


def clicked(cut: fg.Cut, truth: Mask, counted: Mask) -> fg.Cut:
    """The cut after one more click."""
    depths = error_depths(cut.mask, truth, counted)
    side, y, x = np.unravel_index(depths.argmax(), depths.shape)
    return cut.refine(**{"drop" if side else "keep": [(x, y)]}) if depths.any() else cut
