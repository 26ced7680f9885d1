"""What the network sees: the window round a box, as colour planes and prompt planes."""

import cv2
import numpy as np

from figureground.core.arrays import RGB, Floats, Mask
from figureground.core.geometry import Box
from figureground.core.resampling import resize

Shape = tuple[int, int]
"""Rows and columns."""

STRIDE = 32  # The network takes sides that are multiples of this.
FAST_SIDE, LARGEST_SIDE = 160, 576  # The input has the area of a square with a side between these; time follows it.
GROWTH = 0.62  # The side grows as this power of the window's size. On held-out photos, more is better and slower.
WIDEST = 2.0  # A window that is longer than this for its width is squeezed, so that its short side keeps some detail.
HINT_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))  # A click is this large, to survive a stride of 8.
COLOUR_LEVELS = 16  # Histogram bins for each of R, G and B.
PLANES = ("red", "green", "blue", "box", "novelty", "keep", "drop", "previous")


def proportioned(side: float, aspect: float) -> Shape:
    """An input with about the area of a square, and about `aspect` columns for each row."""
    short = STRIDE * round(side / min(max(aspect, 1 / aspect), WIDEST) ** 0.5 / STRIDE)
    long = max(short, STRIDE * round(side**2 / short / STRIDE))
    return (short, long) if aspect > 1 else (long, short)


def shape_for(window: Box, quality: str) -> Shape:
    """The shape of the network's input. With "fine" its area follows the window's own."""
    side = STRIDE * round(FAST_SIDE * (window.area**0.5 / FAST_SIDE) ** GROWTH / STRIDE)
    side = min(max(side, FAST_SIDE), LARGEST_SIDE) if quality == "fine" else FAST_SIDE
    return proportioned(side, window.width / window.height)


def coverage(box: Box, window: Box, shape: Shape) -> Floats:
    """The share of each network pixel that lies in the box."""

    def along(start: int, stop: int, size: int, cells: int) -> Floats:
        edges = np.arange(cells, dtype=np.float32)
        return np.clip(np.minimum(edges + 1, stop * cells / size) - np.maximum(edges, start * cells / size), 0, 1)

    x0, y0, x1, y1 = box.within(window)
    return np.outer(along(y0, y1, window.height, shape[0]), along(x0, x1, window.width, shape[1]))


def colour_evidence(rgb: RGB, figure: Mask, ground: Mask) -> Floats:
    """How much more each pixel's colour belongs to `figure` than to `ground`, from -1 to 1."""
    if not figure.any() or not ground.any():
        return np.zeros(figure.shape, np.float32)
    levels = rgb // (256 // COLOUR_LEVELS)
    bins = (levels[..., 0].astype(np.uint16) * COLOUR_LEVELS + levels[..., 1]) * COLOUR_LEVELS + levels[..., 2]
    inside, outside = (
        np.bincount(bins[part], minlength=COLOUR_LEVELS**3) / np.count_nonzero(part) for part in (figure, ground)
    )
    return ((inside - outside) / (inside + outside + 1e-4)).astype(np.float32).take(bins)


def planes_of(rgb: RGB, box: Box | None, shape: Shape) -> Floats:
    """The network's input without hints, for a picture and a box in the picture's own coordinates."""
    planes, small = np.zeros((len(PLANES), *shape), np.float32), resize(rgb, shape)
    planes[:3] = small.transpose(2, 0, 1)
    if box:
        planes[3] = coverage(box, Box.of(rgb.shape), shape)
        planes[4] = colour_evidence(small, planes[3] > 0.5, planes[3] == 0)
    return planes


def with_hints(planes: Floats, keep: Mask, drop: Mask, previous: Floats) -> Floats:
    """The planes for correcting `previous`, a probability. All arguments have the planes' size."""
    kept, dropped = (cv2.dilate(hint.astype(np.uint8), HINT_DISC) for hint in (keep, drop))
    return np.concatenate([planes[:5], np.stack([kept, dropped, 2 * previous - 1])], dtype=np.float32)
