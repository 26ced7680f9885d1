"""Soft edges: alpha along a mask's outline, and the figure's own colour where it is partly transparent."""

from typing import Any

import cv2
import numpy as np

from figureground.arrays import RGB, Array, Mask
from figureground.cutting.tiles import busy_cells, ladder, pyramid, redraw, tiles_over
from figureground.geometry import Box
from figureground.images.resampling import resize

FIRST_SIDE = 1200  # Hair is first looked for at no more than this size, where it lies within the network's reach.
REACH = 20  # Pixels from the rough edge within which alpha may change.
HALO = 16
SNAP = 0.03  # Probabilities this near to 0 or 1 become exactly clear or solid.
COLOUR_RADII = 22, 3  # Of the two passes of Forte and Pitie's blur fusion, scaled down from their 90 and 6.


def opacity_of(probability: Any) -> Any:
    return (probability * (1 + 2 * SNAP) - SNAP).clip(0, 1)


def matte(rgb: RGB, mask: Mask) -> Array:
    """8-bit alpha for a mask."""
    levels = pyramid(rgb, ladder((FIRST_SIDE, FIRST_SIDE), mask.shape, 1))
    alpha: Array = (resize(mask * np.uint8(255), levels[0].shape[:2]) > 127) * np.uint8(255)
    for index, level in enumerate(levels):
        frame = Box(0, 0, level.shape[1], level.shape[0])
        rough = cv2.resize(alpha, frame[2:], interpolation=cv2.INTER_LINEAR)
        square = np.ones((2 * (2 if index else REACH) + 1,) * 2, np.uint8)
        near = (cv2.dilate(rough, square) > 0) & (cv2.erode(rough, square) < 255)
        alpha = rough.copy()
        for tile in tiles_over(busy_cells(near * np.uint8(128), 0), frame):
            soft = opacity_of(redraw("matte", level, rough, tile, HALO)) * np.float32(255) + np.float32(0.5)
            np.copyto(alpha[tile.slices], soft, where=near[tile.slices], casting="unsafe")
    return alpha


def clean_colours(pixels: Array, alpha: Array) -> Array:
    """Take the ground's colour out of partly transparent pixels (Forte and Pitie, 2021). Others stay exact."""
    cleaned, frame = pixels.copy(), Box(0, 0, alpha.shape[1], alpha.shape[0])
    for tile in tiles_over(busy_cells(alpha, 0), frame):
        context = tile.grown(COLOUR_RADII[0], COLOUR_RADII[0]).intersection(frame)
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
        partial = (share[inner] > 0) & (share[inner] < 1)
        colours = np.clip(figure[inner] + 0.5, 0, np.iinfo(pixels.dtype).max)
        np.copyto(cleaned[tile.slices], colours, where=partial, casting="unsafe")
    return cleaned
