"""The figure's own colour where it is partly transparent."""

import cv2
import numpy as np

from figureground.core.arrays import Array
from figureground.core.geometry import Box
from figureground.core.tiles import busy_cells, on_tiles

COLOUR_RADII = 22, 3  # Of the two passes of Forte and Pitie's blur fusion, scaled down from their 90 and 6.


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
