"""From the points of a click or a brush stroke to its pixels."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.cutting.hints import DROP, KEEP, Hints
from figureground.server.schemas import Hint


def stroke_pixels(hint: Hint, frame: Box, level: int = 0) -> Hints:
    """The pixels of a level, of size `frame`, whose centres lie within the hint's radius of its line."""
    points, radius = np.floor(np.divide(hint.points, 2**level)).astype(np.int32), hint.radius / 2**level
    if level and hint.radius >= 1:
        radius = max(radius, 1)  # A stroke must not shrink to a click, which means more.
    line = Box(*points.min(axis=0).tolist(), *(points.max(axis=0) + 1).tolist())
    reach = math.floor(radius)
    extent = line.with_halo(reach, frame.shape)
    if not extent.area:
        raise InputError(f"a {hint.kind} hint lies outside the photo")
    # A line that runs just outside the photo still paints its edge.
    sheet = extent.union(line.intersection(frame.grown(reach, reach)))
    off_line = np.ones(sheet.shape, np.uint8)
    cv2.polylines(off_line, [(np.vstack([points[:1], points]) - sheet[:2]).astype(np.int32)], False, (0,))
    covered = cv2.distanceTransform(off_line, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[extent.within(sheet).slices] <= radius
    return Hints(extent, covered.view(np.int8) * np.int8(KEEP if hint.adds else DROP))


def overlaid(hints: Sequence[Hint], frame: Box, level: int = 0) -> Hints | None:
    """The pixels of several hints, where the later overrule the earlier."""
    return Hints.overlaid([stroke_pixels(hint, frame, level) for hint in hints]) if hints else None
