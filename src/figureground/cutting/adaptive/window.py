"""A view at the size that the bandwidths suit, with its background prior."""

import numpy as np

from figureground.core.arrays import RGB, Array, Mask
from figureground.core.morphology import largest_part
from figureground.core.resampling import resize
from figureground.cutting.prompt import View

WORKING_PIXELS = 30_000  # Chosen on training photos: larger is slower and no better.
MAX_ENLARGEMENT = 2  # A small window is enlarged, so that its thin parts can be patches.
MIN_PRIOR_SHARE = 0.02  # With less known background than this, a thin frame joins it.


def shape_within(shape: tuple[int, ...], pixels: float, max_scale: float = 1) -> tuple[int, int]:
    """(rows, columns) in the proportion of `shape`, with about this many pixels, or `max_scale` times its sides."""
    scale = min(max_scale, (pixels / (shape[0] * shape[1])) ** 0.5)
    rows, columns = (max(1, round(min(size * scale, pixels))) for size in shape[:2])
    return rows, columns


def working_window(view: View) -> tuple[RGB, Mask]:
    """The view's pixels at working size, and those that are known to be background."""
    rows, columns = shape_within(view.window.shape, WORKING_PIXELS, MAX_ENLARGEMENT)
    background = np.full((rows, columns), view.figure_box is not None)
    if view.box:
        box = view.box.scaled(columns / view.window.width, rows / view.window.height)
        background[box.slices] = view.prompt.inverted
    if background.mean() < MIN_PRIOR_SHARE and not view.prompt.inverted:
        background[[0, -1]] = background[:, [0, -1]] = True
    return resize(view.rgb, (rows, columns)), background


def as_probability(view: View, figure: Mask) -> Array:
    """A figure as 0 and 255: only its largest part, if the prompt asks for one object."""
    return (largest_part(figure) if view.prompt.select == "one" else figure) * np.uint8(255)
