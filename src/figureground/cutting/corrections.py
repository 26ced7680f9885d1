"""Keeping a correction to the part that it points at."""

import cv2
import numpy as np

from figureground.arrays import RGB, Array, Mask
from figureground.cutting.hints import DROP, KEEP
from figureground.cutting.planes import SIDE

SIMILAR = 14  # In each of R, G and B: what counts as the colour under a hint.
BRUSH_CELLS = 12  # How far, in network pixels, a hint that the method ignored spreads over its colour.


def _touching(region: Mask, seeds: Mask) -> Mask:
    """The connected parts of `region` that hold a seed."""
    count, parts = cv2.connectedComponents(region.view(np.uint8), connectivity=4)
    return (np.bincount(parts[seeds & region], minlength=count) > 0).take(parts.view(np.int32))


def _widened(mask: Mask, radius: int, operation: int = cv2.MORPH_DILATE) -> Mask:
    return cv2.morphologyEx(mask.view(np.uint8), operation, np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def _same_colour(rgb: RGB, seeds: Mask, radius: int) -> Mask:
    """The pixels near the seeds that have their colour."""
    colour = np.median(rgb[seeds], axis=0)
    near = cv2.distanceTransform((~seeds).view(np.uint8), cv2.DIST_L2, 3) <= radius
    return near & (cv2.inRange(rgb, colour - SIMILAR, colour + SIMILAR) > 0)


def apply_locally(rgb: RGB, before: Mask, proposal: Mask, marks: Array) -> Mask:
    """Take from a method's new `proposal` only the changes that are connected to a hint of their kind."""
    cell = max(1, round(max(before.shape) / SIDE / 2))
    result = before.copy()
    for mark, was, now in ((KEEP, before, proposal), (DROP, ~before, ~proposal)):
        seeds, change = marks == mark, now & ~was
        if (ignored := seeds & ~was & ~now).any():
            change |= _same_colour(rgb, ignored, 2 * BRUSH_CELLS * cell) & ~was
        if not seeds.any():
            continue
        # A sliver along the outline would link the hinted part to changes far away.
        bodies = _widened(change, cell, cv2.MORPH_OPEN)
        thin = _touching(change, seeds & ~_widened(bodies, cell)) & ~bodies
        wanted = _widened(_touching(bodies | thin, _widened(seeds, cell)), 2 * cell) & change
        result[wanted] = mark == KEEP
    return result
