"""Small islands and holes that a method is unsure of."""

import cv2
import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.morphology import dilate

ISLAND_SHARE, HOLE_SHARE = 0.05, 0.005  # Specks are smaller than this share of the object,
SURE_PART = 240  # and nowhere this sure, of 255.
LINKED = 8  # A faint line of this probability still ties a thin part to its object.


def without_specks(probability: Array, protected: Mask | None = None) -> Array:
    """Remove the small islands and holes of an 8-bit probability that it is unsure of, and none is `protected`."""
    result, area = probability.copy(), np.count_nonzero(probability > 127)
    sides = (probability, 0, ISLAND_SHARE, LINKED), (255 - probability, 255, HOLE_SHARE, 127)
    for side, value, share, least in sides:
        sure = side > SURE_PART if protected is None else (side > SURE_PART) | (protected & (side > 127))
        unsure = (side > least) & ~sure
        count, parts = cv2.connectedComponents(unsure.view(np.uint8))
        places = np.flatnonzero(unsure)
        numbers, anchored = parts.take(places).view(np.int32), dilate(sure, 1).take(places)
        small = np.bincount(numbers, side.take(places) > 127, count) < share * area
        if (specks := (small & (np.bincount(numbers, anchored, count) == 0))[numbers]).any():
            unsure.flat[places] = specks
            # With its doubtful rim, which upsampling might otherwise grow back.
            result[dilate(unsure, 2) & (unsure | (side <= 127))] = value
    return result
