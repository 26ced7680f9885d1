"""Soft edges: alpha along a mask's outline, and the figure's own colour where it is partly transparent."""

from typing import Any

import cv2
import numpy as np

from figureground.arrays import RGB, Array, Mask
from figureground.cutting.tiles import busy_cells, ladder, on_tiles, pyramid, redraw
from figureground.geometry import Box
from figureground.images.resampling import resize

FIRST_SIDE = 1200  # Hair is first looked for at no more than this size, where it lies within the network's reach.
REACH, FINE_REACH = 20, 2  # Pixels from the rough edge within which alpha may change: at that size, and above it.
HALO = 16
SNAP = 0.03  # Probabilities this near to 0 or 1 become exactly clear or solid.
COLOUR_RADII = 22, 3  # Of the two passes of Forte and Pitie's blur fusion, scaled down from their 90 and 6.


def opacity_of(probability: Any) -> Any:
    return (probability * (1 + 2 * SNAP) - SNAP).clip(0, 1)


def _soften(rgb: RGB, alpha: Array, reach: int) -> None:
    """Redraw alpha, in place, within `reach` of where it is neither clear nor solid."""
    square = np.ones((2 * reach + 1,) * 2, np.uint8)

    def near(part: Array) -> Mask:
        return (cv2.dilate(part, square) > 0) & (cv2.erode(part, square) < 255)

    def softened(tile: Box) -> Array:
        context = tile.with_halo(reach, alpha.shape)
        soft = opacity_of(redraw("matte", rgb, alpha, tile, HALO)) * np.float32(255) + np.float32(0.5)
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


def clean_colours(pixels: Array, alpha: Array) -> list[tuple[Box, Array]]:
    """Tiles in which partly transparent pixels have lost the ground's colour (Forte and Pitie, 2021)."""

    def cleaned(tile: Box) -> Array:
        context = tile.with_halo(COLOUR_RADII[0], alpha.shape)
        image = figure = ground = pixels[context.slices].astype(np.float32)
        share = cv2.cvtColor(alpha[context.slices], cv2.COLOR_GRAY2RGB) * np.float32(1 / 255)
        for radius in COLOUR_RADII:
            size = (2 * radius + 1,) * 2
            near_figure, near_ground = (
                cv2.blur(colour * weight, size) / (cv2.blur(weight, size) + np.float32(1e-5))
                for colour, weight in ((figure, share * share), (ground, np.square(1 - share)))
            )
            # The least change to both colours that explains the pixel exactly.
            rest = (image - share * near_figure - (1 - share) * near_ground) / (share * share + np.square(1 - share))
            figure, ground = near_figure + share * rest, near_ground + (1 - share) * rest
        inner = tile.within(context).slices
        colours = np.clip(figure[inner] + 0.5, 0, np.iinfo(pixels.dtype).max).astype(pixels.dtype)
        return np.where((share[inner] > 0) & (share[inner] < 1), colours, pixels[tile.slices])

    return on_tiles(cleaned, busy_cells(alpha, 0), alpha.shape, COLOUR_RADII[0])
