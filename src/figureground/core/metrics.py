"""How well one mask matches another."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from figureground.core.arrays import Array, Mask

BAND_SHARE, SLACK_SHARE = 0.01, 0.005  # Of the diagonal of the true object's bounds.
MIN_WIDTH = 2  # Pixels, for both the band and the slack.
CLEAN_BELOW = 0.002  # Of the flaw.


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


def _distance_to(mask: Mask) -> Array:
    """Each pixel's distance to the nearest pixel of the mask; huge if it is empty."""
    return cv2.distanceTransform(np.logical_not(mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def boundary_f(a: Mask, b: Mask, tolerance: float) -> float:
    """F of two outlines, where a pixel matches if the other outline is within `tolerance` pixels."""
    first, second = outline(a), outline(b)
    if not first.any() or not second.any():
        return float(first.any() == second.any())

    def matched(line: Mask, other: Mask) -> float:
        return float((_distance_to(other)[line] <= tolerance).mean())

    precision, recall = matched(first, second), matched(second, first)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


class OutlineScores(NamedTuple):
    """How good an outline looks.

    Attributes
    ----------
    boundary_iou : float
        The IoU of the two inner bands along the outlines, 1% of the object's diagonal wide (Cheng et al., 2021).
    flaw : float
        The wrong pixels that lie over 0.5% of that diagonal from any right place, as a share of the object.
    alpha_error : float
        The sum of absolute differences in alpha, as a share of the object.
    """

    boundary_iou: float
    flaw: float
    alpha_error: float

    @property
    def clean(self) -> bool:
        """Whether the cut needs no touching up: its flaw is under 0.002."""
        return self.flaw < CLEAN_BELOW


def outline_scores(alpha: Array, truth: Array) -> OutlineScores:
    """Score one object's alpha or mask against the true one. The photo's edge is no outline.

    Parameters
    ----------
    alpha, truth : array
        Height x width, boolean or from 0 to 1.
    """
    alpha, truth = np.asarray(alpha, np.float32), np.asarray(truth, np.float32)
    found, wanted = alpha > 0.5, truth > 0.5
    diagonal = math.hypot(*cv2.boundingRect(wanted.view(np.uint8))[2:])
    band, slack = (max(MIN_WIDTH, share * diagonal) for share in (BAND_SHARE, SLACK_SHARE))
    bands = [mask & (_distance_to(~mask) <= band) for mask in (found, wanted)]
    strays = sum(np.count_nonzero(a & (_distance_to(b) > slack)) for a, b in ((found, wanted), (wanted, found)))
    difference = np.abs(alpha - truth).sum(dtype=np.float64)
    return OutlineScores(
        iou(*bands),
        float(strays / (np.count_nonzero(wanted) or 1)),
        float(difference / max(truth.sum(dtype=np.float64), 1)),
    )
