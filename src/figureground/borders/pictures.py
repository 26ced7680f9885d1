"""Pictures of ownership."""

import cv2
import numpy as np

from figureground.arrays import RGB
from figureground.borders.result import Borders
from figureground.images.drawing import ACCENT, contact_sheet, fitted
from figureground.images.resampling import resize, resize_labels

SIDE = 720
TICK = 7


def ownership_sheet(borders: Borders) -> RGB:
    shape = fitted(borders.regions.shape, SIDE)
    names = borders.contours.names
    regions = np.searchsorted(names, resize_labels(borders.regions, shape))
    ranks = np.argsort(np.searchsorted(names, borders.order))[regions]
    line = (np.diff(ranks, axis=0, prepend=ranks[:1]) != 0) | (np.diff(ranks, axis=1, prepend=ranks[:, :1]) != 0)

    ticked = cv2.convertScaleAbs(resize(borders.view.rgb, shape), alpha=0.7)
    sites, towards = borders.ticks()
    starts = borders.view.locate(sites, ticked)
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
