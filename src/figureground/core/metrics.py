"""How well one mask matches another."""

import cv2
import numpy as np

from figureground.core.arrays import Mask


def iou(a: Mask, b: Mask) -> float:
    """Intersection over union; 1 for two empty masks."""
    common = np.count_nonzero(a & b)
    union = np.count_nonzero(a) + np.count_nonzero(b) - common
    return float(common / union) if union else 1.0


def f_measure(a: Mask, b: Mask) -> float:
    """F = 2PR / (P + R), also called the Dice coefficient."""
    overlap = iou(a, b)
    return 2 * overlap / (1 + overlap)


def outline(mask: Mask) -> Mask:
    """The mask's pixels that have a 4-neighbour outside it. The photo's edge is no outline."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return mask & (cv2.erode(mask.astype(np.uint8), cross) == 0)


def boundary_f(a: Mask, b: Mask, tolerance: float) -> float:
    """F of two outlines, where a pixel matches if the other outline is within `tolerance` pixels."""
    first, second = outline(a), outline(b)
    if not first.any() or not second.any():
        return float(first.any() == second.any())

    def matched(line: Mask, other: Mask) -> float:
        distance = cv2.distanceTransform((~other).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return float((distance[line] <= tolerance).mean())

    precision, recall = matched(first, second), matched(second, first)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
