"""Similarity voting among labellings (Chen and Chan, 2015), which may come from different sets of patches."""

from collections.abc import Sequence

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.cutting.adaptive.patches import Patches


def common_cells(patch_sets: Sequence[Patches]) -> tuple[Patches, dict[Patches, Array]]:
    """The pieces into which several sets of patches cut each other, and for each set the patch under each piece."""
    counts = [patches.count for patches in patch_sets]
    keys = np.ravel_multi_index([patches.labels for patches in patch_sets], counts)
    present, labels = np.unique(keys, return_inverse=True)
    return Patches(labels.reshape(keys.shape)), dict(zip(patch_sets, np.unravel_index(present, counts), strict=True))


def pairwise_iou(first: Mask, second: Mask, areas: Array) -> Array:
    """The IoU of each row of `first` with each row of `second`, whose columns are cells of these `areas`."""
    areas = areas.astype(np.float32)
    common = (first * areas) @ second.T
    return common / ((first @ areas)[:, None] + second @ areas - common).clip(1)


def representatives(overlaps: Array, weights: Array, count: int, first: int | None = None) -> list[int]:
    """Up to `count` options: the winner of a vote, then each time the one that best serves the voters left over.

    `overlaps[i, j]` is the IoU of option i with voter j, and `weights` are the voters'. `first` names the winner.
    """
    chosen = [int((overlaps @ weights).argmax()) if first is None else first]
    served = overlaps[chosen[0]]
    while len(chosen) < count and (gains := (overlaps - served).clip(0) @ weights).max() > 0:
        chosen.append(int(gains.argmax()))
        served = np.maximum(served, overlaps[chosen[-1]])
    return chosen
