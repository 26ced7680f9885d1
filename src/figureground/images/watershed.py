"""Growing labels until they meet on a picture's edges."""

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array

_NEIGHBOURS = np.array([(0, -1), (0, 1), (-1, 0), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)])


def flood(rgb: RGB, seeds: Array) -> Array:
    """Spread the positive labels of `seeds` over its zeros. Their numbers have no bearing on where they meet."""
    # OpenCV marks its own outer pixels, and the lines between regions, with -1.
    colours = np.pad(rgb, ((1, 1), (1, 1), (0, 0)), mode="edge")
    labels: Array = cv2.watershed(colours, np.pad(seeds, 1).astype(np.int32))
    line = np.argwhere(labels[1:-1, 1:-1] <= 0) + 1
    while len(line) and labels.max() > 0:
        own, around = tuple(line.T), tuple((line[:, None] + _NEIGHBOURS).transpose(2, 0, 1))
        gaps = np.abs(colours[around].astype(int) - colours[own][:, None]).sum(axis=2) + 1000 * (labels[around] <= 0)
        labels[own] = labels[around][np.arange(len(line)), gaps.argmin(axis=1)]
        line = line[labels[own] <= 0]
    return labels[1:-1, 1:-1].clip(0)
