"""The scores of one object."""

from typing import NamedTuple

from figureground.core.arrays import Mask
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.metrics import f_measure, iou, outline_scores


class MaskScores(NamedTuple):
    """F = 2PR / (P + R), IoU, and the IoU of the bands along the outlines (see `core.metrics.OutlineScores`)."""

    f: float
    iou: float
    boundary_iou: float


def compared(found: Instance, truth: Instance, frame: Box, ignored: Mask | None) -> tuple[Mask, Mask]:
    """Both masks over the part of the photo that holds them, less the ignored pixels."""
    # The halo tells an outline from the photo's edge.
    part = found.extent.union(truth.extent).with_halo(1, frame.shape)
    counted = True if ignored is None else ~ignored[part.slices]
    return found.on(part) & counted, truth.on(part) & counted


def score_mask(mask: Mask, truth: Mask, ignored: Mask | None = None) -> MaskScores:
    """Score a mask against the true one.

    Parameters
    ----------
    mask, truth : array
        Booleans of one shape.
    ignored : array, optional
        Pixels that count as background in both.
    """
    if ignored is not None:
        mask, truth = mask & ~ignored, truth & ~ignored
    return MaskScores(f_measure(mask, truth), iou(mask, truth), outline_scores(mask, truth).boundary_iou)
