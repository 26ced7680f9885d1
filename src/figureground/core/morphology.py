"""Morphology on masks."""

import cv2
import numpy as np

from figureground.core.arrays import Mask


def dilate(mask: Mask, radius: int) -> Mask:
    """The mask, grown by a square that reaches `radius` pixels."""
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)).view(bool)


def opening(mask: Mask, radius: int) -> Mask:
    """The mask less its parts that are too thin to hold that square."""
    return dilate(~dilate(~mask, radius), radius)


def largest_part(mask: Mask) -> Mask:
    """The mask's largest connected part."""
    count, parts, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax() if count > 2 else mask
