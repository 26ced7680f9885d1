"""Soft edges: alpha along a mask's outline, and the figure's own colour where it is partly transparent."""

from typing import Any

import cv2
import numpy as np

from figureground import models
from figureground.core.arrays import RGB, Array, Mask
from figureground.core.geometry import Box
from figureground.core.resampling import resize
from figureground.core.tiles import busy_cells, ladder, on_tiles, pyramid
from figureground.cutting.detail.upsampling import redraw

FIRST_SIDE = 1200  # Hair is first looked for at no more than this size, where it lies within the network's reach.
REACH, FINE_REACH = 20, 2  # Pixels from the rough edge within which alpha may change: at that size, and above it.
HALO = 16
SNAP = 0.03  # Probabilities this near to 0 or 1 become exactly clear or solid.


def opacity_of(probability: Any) -> Any:
    return (probability * (1 + 2 * SNAP) - SNAP).clip(0, 1)


def _soften(rgb: RGB, alpha: Array, reach: int) -> None:
    """Redraw alpha, in place, within `reach` of where it is neither clear nor solid."""
    square = np.ones((2 * reach + 1,) * 2, np.uint8)

    def near(part: Array) -> Mask:
        return (cv2.dilate(part, square) > 0) & (cv2.erode(part, square) < 255)

    def softened(tile: Box) -> Array:
        context = tile.with_halo(reach, alpha.shape)
        soft = opacity_of(redraw(models.ModelSpec("matte.onnx", tiled=True), rgb, alpha, tile, HALO)) * np.float32(
            255
        ) + np.float32(0.5)
        free = near(alpha[context.slices])[tile.within(context).slices]
        return np.where(free, soft.astype(np.uint8), alpha[tile.slices])

    cells = busy_cells(near(alpha) * np.uint8(128) if reach == REACH else alpha, 0)
    for tile, values in on_tiles(softened, cells, alpha.shape, HALO):
        alpha[tile.slices] = values


def matte(rgb: RGB, mask: Mask) -> Array:
    """8-bit alpha for a mask."""
    levels = pyramid(rgb, ladder((FIRST_SIDE, FIRST_SIDE), mask.shape, 1))
    alpha: Array = (resize(mask * np.uint8(255), levels[0].shape[:2]) > 127) * np.uint8(255)
    for index, level in enumerate(levels):
        alpha = cv2.resize(alpha, level.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        _soften(level, alpha, FINE_REACH if index else REACH)
    return alpha
