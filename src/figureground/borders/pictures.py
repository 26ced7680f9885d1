"""Pictures of ownership."""

import cv2
import numpy as np

from figureground.borders.view import View
from figureground.core.arrays import RGB, Array
from figureground.core.resampling import resize, resize_labels
from figureground.images.drawing import ACCENT, contact_sheet
from figureground.images.pixels import fitted

SIDE = 720
TICK = 7


def ownership_sheet(view: View, labels: Array, names: Array, order: list[int], sites: Array, towards: Array) -> RGB:
    """Borders with ticks at `sites`, beside the depth `order` of the regions `names` in a label image."""
    shape = fitted(labels.shape, SIDE)
    regions = np.searchsorted(names, resize_labels(labels, shape))
    ranks = np.argsort(np.searchsorted(names, order))[regions]
    line = (np.diff(ranks, axis=0, prepend=ranks[:1]) != 0) | (np.diff(ranks, axis=1, prepend=ranks[:, :1]) != 0)

    ticked = cv2.convertScaleAbs(resize(view.rgb, shape), alpha=0.7)
    starts = view.locate(sites, ticked)
    cv2.polylines(
        ticked,
        list((np.stack([starts, starts + TICK * towards], axis=1) * 8).astype(np.int32)),
        False,
        ACCENT,
        1,
        cv2.LINE_AA,
        3,
    )
    ticked[line] = 255

    depth = cv2.applyColorMap((ranks * 255 / max(len(names) - 1, 1)).astype(np.uint8), cv2.COLORMAP_VIRIDIS)[..., ::-1]
    depth = np.where(line[..., None], np.uint8(0), depth)
    return contact_sheet([("ticks point to the owner", ticked), ("depth order: brighter is nearer", depth)])
