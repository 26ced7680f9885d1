"""What the network sees: the window round a box, as colour planes and prompt planes."""

import cv2
import numpy as np

from figureground.core.arrays import RGB, Floats, Mask
from figureground.core.geometry import Box
from figureground.core.resampling import resize

FAST_SIDE, LARGEST_SIDE = 160, 576  # The window is stretched to a square between these: time grows with its area.
GROWTH = 0.62  # The side grows as this power of the window's size. On held-out photos, more is better and slower.
HINT_RADIUS = 3  # A click becomes a disc this many network pixels wide, enough to survive a stride of 8.
COLOUR_LEVELS = 16  # Histogram bins for each of R, G and B.
PLANES = ("red", "green", "blue", "box", "novelty", "keep", "drop", "previous")


def side_for(window: Box, quality: str) -> int:
    """The side of the network's input. With "fine" it follows the window's own size."""
    if quality == "fast":
        return FAST_SIDE
    return int(np.clip(round(FAST_SIDE * (window.area**0.5 / FAST_SIDE) ** GROWTH / 32) * 32, FAST_SIDE, LARGEST_SIDE))


def coverage(box: Box, window: Box, side: int) -> Floats:
    """The share of each network pixel that lies in the box."""
    edges = np.arange(side, dtype=np.float32)

    def along(start: int, stop: int, size: int) -> Floats:
        return np.clip(np.minimum(edges + 1, stop * side / size) - np.maximum(edges, start * side / size), 0, 1)

    x0, y0, x1, y1 = box.within(window)
    return np.outer(along(y0, y1, window.height), along(x0, x1, window.width))


def colour_evidence(rgb: RGB, figure: Mask, ground: Mask) -> Floats:
    """How much more each pixel's colour belongs to `figure` than to `ground`, from -1 to 1."""
    if not figure.any() or not ground.any():
        return np.zeros(figure.shape, np.float32)
    levels = rgb // (256 // COLOUR_LEVELS)
    bins = (levels[..., 0].astype(np.intp) * COLOUR_LEVELS + levels[..., 1]) * COLOUR_LEVELS + levels[..., 2]
    inside, outside = (
        np.bincount(bins[part], minlength=COLOUR_LEVELS**3) / np.count_nonzero(part) for part in (figure, ground)
    )
    return ((inside - outside) / (inside + outside + 1e-4)).astype(np.float32)[bins]


def box_planes(rgb: RGB, box: Floats) -> Floats:
    """All planes for a square of colours and the coverage of its box (zero for no box), without hints."""
    planes = np.zeros((len(PLANES), *box.shape), np.float32)
    planes[:3] = rgb.transpose(2, 0, 1)
    planes[3] = box
    planes[4] = colour_evidence(rgb, box > 0.5, box == 0)
    return planes


def planes_of(rgb: RGB, box: Box | None, side: int) -> Floats:
    """The network's input for a picture, with a box in the picture's own coordinates."""
    covered = coverage(box, Box.of(rgb.shape), side) if box else np.zeros((side, side), np.float32)
    return box_planes(resize(rgb, (side, side)), covered)


def with_hints(planes: Floats, keep: Mask, drop: Mask, previous: Floats) -> Floats:
    """The planes for correcting `previous`, a probability. All arguments have the planes' size."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * HINT_RADIUS + 1,) * 2)
    kept, dropped = (cv2.dilate(hint.astype(np.uint8), disc) for hint in (keep, drop))
    return np.concatenate([planes[:5], np.stack([kept, dropped, 2 * previous - 1])], dtype=np.float32)
