"""How good a mask of the network is likely to be: its IoU, and whether its outline has a visible flaw."""

from functools import cache

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.geometry import bounding_box
from figureground.core.metrics import iou, outline
from figureground.models import ModelSpec

CONFIDENCE = ModelSpec("confidence.npz")


def _logit(share: float) -> float:
    return float(np.log((share + 0.005) / (1.005 - share)))


def _fit(mask: Mask, edge: Mask, box: Floats) -> list[float]:
    """The widest and the mean gap between mask and box, and how much of the mask's edge runs along the box's."""
    drawn, tight = bounding_box(box > 0.5), bounding_box(mask)
    if not drawn or not tight:
        return [0, 0, 0]
    gaps = np.abs(np.subtract(tight, drawn)) / ((drawn.width, drawn.height) * 2)
    cut_off = edge & (cv2.erode(box, np.ones((5, 5), np.uint8)) <= 0.5)
    return [gaps.max(), gaps.mean(), np.sqrt(np.count_nonzero(cut_off) / (np.count_nonzero(edge) + 1))]


def _expected_flaw(probability: Floats, edge: Mask, pixels: int) -> float:
    """The expected number of wrong pixels that lie too far from the outline to pass unseen."""
    side = edge.size**0.5
    reach = round(max(0.005 * side, 2 * side / pixels**0.5))
    near = cv2.dilate(edge.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))
    return float((np.minimum(probability, 1 - probability) * (1 - near)).sum())


def signs(probability: Floats, predicted: float, planes: Floats, pixels: int) -> Array:
    """What tells a good mask from a bad one. `pixels` is the window's area in the photo."""
    mask, box = probability > 0.5, planes[3]
    area = np.count_nonzero(mask) + 1
    soft = np.count_nonzero(np.abs(probability - 0.5) < 0.4) + 1
    rim = np.count_nonzero(edge := outline(mask)) + 1
    inside = float((probability * mask).sum())
    return np.array(
        [
            _logit(predicted),
            _logit(inside / (area + probability.sum() - inside)),
            _logit(iou(probability > 0.9, probability > 0.1)),
            np.log(_expected_flaw(probability, edge, pixels) / area + 1e-4),
            np.log(rim / area**0.5),
            np.log(soft / rim),
            np.log(area / (box.sum() or box.size)).clip(-3, 0),
            np.log(pixels * area / box.size).clip(4, 10.5),
            np.log(mask.size) / 2,
            np.log(cv2.connectedComponents(mask.view(np.uint8))[0]),
            *_fit(mask, edge, box),
            planes[5:7].any(),
            1,
        ]
    )


@cache
def _weights() -> dict[str, Array]:
    return dict(np.load(CONFIDENCE.path))


def assess(evidence: Array) -> tuple[float, bool]:
    """The expected IoU, and whether the outline is doubtful: two logistic regressions on `signs`."""
    weights = _weights()
    return float(1 / (1 + np.exp(-evidence @ weights["iou"]))), bool(evidence @ weights["flaw"] > 0)
