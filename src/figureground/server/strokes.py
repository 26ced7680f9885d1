"""From the points of a click or a brush stroke to its pixels."""

import math
from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.errors import InputError
from figureground.core.geometry import Box, reframe
from figureground.cutting.hints import DROP, KEEP, Hints
from figureground.server.schemas import Hint

BAND_ROWS = 128


def _outline(hint: Hint, frame: Box, level: int) -> tuple[Array, float, Box, Box]:
    """On a level: the hint's points and radius, the bounds of its line, and those of its pixels."""
    points, radius = np.floor(np.divide(hint.points, 2**level)).astype(np.int32), hint.radius / 2**level
    if level and hint.radius >= 1:
        radius = max(radius, 1)  # A stroke must not shrink to a click, which means more.
    line = Box(*points.min(axis=0).tolist(), *(points.max(axis=0) + 1).tolist())
    extent = line.with_halo(math.floor(radius), frame.shape)
    if not extent.area:
        raise InputError(f"a {hint.kind} hint lies outside the photo")
    return points, radius, line, extent


def _thickened(line: Array, radius: float) -> Mask:
    """The pixels within `radius` of a drawn line. It goes in bands, so a slanting line does not cost its whole box."""
    reach, covered = math.floor(radius), np.zeros(line.shape, bool)
    rows = max(BAND_ROWS, 4 * reach)
    for top in range(0, len(line), rows):
        x, y, width, height = cv2.boundingRect(line[top : top + rows])
        if width:
            piece = Box(x, y, x + width, y + height).moved(0, top)
            near = piece.with_halo(reach, line.shape)
            off_line = 1 - reframe(line[piece.slices], piece, near)
            covered[near.slices] |= cv2.distanceTransform(off_line, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= radius
    return covered


def stroke_pixels(hint: Hint, frame: Box, level: int = 0) -> Hints:
    """The pixels of a level, of size `frame`, whose centres lie within the hint's radius of its line."""
    points, radius, line, extent = _outline(hint, frame, level)
    # A line that runs just outside the photo still paints its edge.
    sheet = extent.union(line.intersection(frame.grown(math.floor(radius), math.floor(radius))))
    drawn = np.zeros(sheet.shape, np.uint8)
    cv2.polylines(drawn, [(np.vstack([points[:1], points]) - sheet[:2]).astype(np.int32)], False, (1,))
    covered = _thickened(drawn, radius)[extent.within(sheet).slices]
    return Hints(extent, covered.view(np.int8) * np.int8(KEEP if hint.adds else DROP))


def overlaid(hints: Sequence[Hint], frame: Box, level: int = 0) -> Hints:
    """The pixels of one or more hints, where the later overrule the earlier. One is held at a time."""
    extent = reduce(Box.union, (_outline(hint, frame, level)[-1] for hint in hints))
    return Hints.overlaid((stroke_pixels(hint, frame, level) for hint in hints), extent)
