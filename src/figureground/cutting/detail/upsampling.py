"""Enlarging a coarse mask in steps, with its edge redrawn at each."""

from collections.abc import Callable

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Floats, Mask
from figureground.core.geometry import Box
from figureground.core.resampling import resize
from figureground.core.tiles import busy_cells, ladder, on_tiles, pyramid
from figureground.cutting.detail.specks import without_specks

LARGEST_STEP = 2.6  # Redrawing moves an edge by a few pixels: enough for this enlargement.
ONE_PASS_PIXELS, ONE_PASS_STRETCH = 320 * 320, 2.0  # Windows up to this much larger get one pass at this size.
HALO = 8
SPECKS_UP_TO = 400 * 400  # Pixels. At larger sizes, an edge moves too little to make specks.
SURE = 40  # Of 255. Cells that are all this near to clear or to solid are left alone.
Redraw = Callable[[RGB, Array, Box], Floats]
"""From a picture and its rough 8-bit probability, a better probability for one tile."""


def _redraw_edge(rgb: RGB, rough: Array, redraw: Redraw) -> None:
    def redrawn(tile: Box) -> Array:
        return (redraw(rgb, rough, tile) * np.float32(255)).astype(np.uint8)

    for tile, values in on_tiles(redrawn, busy_cells(rough, SURE), rough.shape, HALO):
        rough[tile.slices] = values


def sharpen(rgb: RGB, rough: Array, redraw: Redraw) -> Mask:
    """Enlarge an 8-bit probability to the picture's size, doubling it and redrawing its edge each time."""
    shape = rgb.shape[0], rgb.shape[1]
    pixels = shape[0] * shape[1]
    if rough.size < ONE_PASS_PIXELS < pixels <= ONE_PASS_STRETCH**2 * ONE_PASS_PIXELS:
        scale = (ONE_PASS_PIXELS / pixels) ** 0.5
        levels = [resize(rgb, (max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))))]
    else:
        levels = pyramid(rgb, ladder(rough.shape, shape, LARGEST_STEP))
    for level in levels:
        rough = cv2.resize(rough, level.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        _redraw_edge(level, rough, redraw)
        if rough.size <= SPECKS_UP_TO:
            rough = without_specks(rough)
    return (rough if rough.shape == shape else resize(rough, shape)) > 127
