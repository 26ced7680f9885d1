"""The IoU to expect of one of the network's masks."""

from functools import cache

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.geometry import bounding_box
from figureground.core.metrics import iou, outline
from figureground.models import WEIGHTS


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


def signs(probability: Floats, predicted: float, box: Floats, pixels: int) -> Array:
    """What tells a good mask from a bad one. `pixels` is the window's area in the photo."""
    mask = probability > 0.5
    area = np.count_nonzero(mask) + 1
    soft = np.count_nonzero(np.abs(probability - 0.5) < 0.4) + 1
    rim = np.count_nonzero(edge := outline(mask)) + 1
    return np.array(
        [
            _logit(predicted),
            _logit(float(probability[mask].sum() / (area + probability[~mask].sum()))),
            _logit(iou(probability > 0.9, probability > 0.1)),
            np.log(rim / area),
            np.log(soft / rim),
            np.log(area / (box.sum() or box.size)).clip(-3, 0),
            np.log(pixels * area / box.size).clip(4, 10.5),
            np.log(cv2.connectedComponents(mask.view(np.uint8))[0]),
            *_fit(mask, edge, box),
            1,
        ]
    )


@cache
def _weights() -> Array:
    return np.load(WEIGHTS / "confidence.npy")


def expected_iou(probability: Floats, predicted: float, box: Floats, pixels: int) -> float:
    """A logistic regression on `signs`, calibrated on photos that the network was not trained on."""
    return float(1 / (1 + np.exp(-signs(probability, predicted, box, pixels) @ _weights())))
