"""The object's own colour where it is partly transparent.

A pixel is alpha * F + (1 - alpha) * B. Where alpha varies, a least-squares fit of that equation to a neighbourhood
gives F and B. Where it does not, as inside a veil, they come from a wider one: the fit runs from coarse to fine.
"""

import math

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats
from figureground.finishing.interpolation import sample_points
from figureground.images.pixels import full_scale, on_strips, partial_pixels

MAX_SAMPLES = 80_000  # Pixels that the fit looks at. F and B are smooth, so a larger photo needs no more.
MAX_GRID_SIDE = 30_000  # OpenCV samples from no longer picture.
# The pull of the coarser level on F and on B, chosen on composites of portraits and veils.
FIGURE_PRIOR, GROUND_PRIOR = 0.005, 0.2


def _fit(moments: list[Floats], coarser: list[Floats]) -> list[Floats]:
    """F and B as six planes, from local means of alpha, its square, the colour, and the colour times alpha."""
    mean, square, *colours = moments
    both = mean - square
    figure, ground = square + np.float32(FIGURE_PRIOR), 1 - mean - both + np.float32(GROUND_PRIOR)
    inverse = 1 / (figure * ground - both * both)
    figure, ground, both = figure * inverse, ground * inverse, both * inverse
    firsts = [colours[3 + channel] + FIGURE_PRIOR * coarser[channel] for channel in range(3)]
    seconds = [colours[channel] - colours[3 + channel] + GROUND_PRIOR * coarser[3 + channel] for channel in range(3)]
    pairs = list(zip(firsts, seconds, strict=True))
    return [ground * a - both * b for a, b in pairs] + [figure * b - both * a for a, b in pairs]


def smooth_colours(pixels: Array, alpha: Array) -> tuple[Floats, Floats]:
    """F and B on a coarse grid over the picture."""
    scale = min(1, math.sqrt(MAX_SAMPLES / alpha.size), MAX_GRID_SIDE / max(alpha.shape))
    size = [2 * math.ceil(side * scale / 2) for side in alpha.shape[::-1]]
    share = cv2.resize(alpha, size, interpolation=cv2.INTER_LINEAR) / np.float32(full_scale(alpha))
    colours = [each.astype(np.float32) for each in cv2.split(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR))]
    levels: list[list[Floats]] = [[share, share * share, *colours, *(colour * share for colour in colours)]]
    while len(levels) == 1 or max(size) > 2:
        size = [(side + 1) // 2 for side in size]
        levels.append([cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR) for plane in levels[-1]])
    planes = levels[-1][2:5] * 2
    for moments in levels[:0:-1]:
        coarser = [cv2.resize(plane, moments[0].shape[::-1], interpolation=cv2.INTER_LINEAR) for plane in planes]
        planes = _fit([cv2.GaussianBlur(plane, (3, 3), 0) for plane in moments], coarser)
    return cv2.merge(planes[:3]), cv2.merge(planes[3:])


def clean_colours(pixels: Array, alpha: Array) -> Array:
    """A copy of the pixels in which the partly transparent ones have lost the background's colour."""
    (figures, grounds), full = smooth_colours(pixels, alpha), full_scale(alpha)
    scale_y, scale_x = np.divide(figures.shape[:2], alpha.shape)
    cleaned = np.empty(pixels.shape, pixels.dtype)

    def clean(rows: slice) -> None:
        cleaned[rows] = pixels[rows]
        y, x = partial = partial_pixels(alpha[rows])
        at = (x + 0.5) * scale_x - 0.5, (y + rows.start + 0.5) * scale_y - 0.5
        figure, ground = (sample_points(planes, *at).clip(0, full) for planes in (figures, grounds))
        share = alpha[rows][partial][:, None] / np.float32(full)
        # The least change to both colours that explains the pixel exactly.
        gain = share / (share * share + FIGURE_PRIOR / GROUND_PRIOR * np.square(1 - share))
        figure += gain * (cleaned[rows][partial] - ground - share * (figure - ground))
        cleaned[rows][partial] = (figure + 0.5).clip(0, full)

    on_strips(clean, alpha.shape)
    return cleaned
