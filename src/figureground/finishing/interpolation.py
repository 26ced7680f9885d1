"""Values between pixels, and across holes."""

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.resampling import sample_at

ALIKE = 80  # Of 255: two ends that differ by this much count as much as the smooth fill.
_ROW = 1024  # OpenCV is quick only on long rows of positions.


def sample_points(image: Floats, x: Array, y: Array) -> Floats:
    """N x channels: the image at N positions."""
    xs, ys = (np.pad(values.astype(np.float32), (0, -len(values) % _ROW)).reshape(-1, _ROW) for values in (x, y))
    return sample_at(image, xs, ys).reshape(-1, image.shape[2])[: len(x)]


def fill_smoothly(image: Array, known: Mask) -> Floats:
    """The image with its unknown pixels interpolated from the known ones (the pull-push of Gortler and others)."""

    def filled(weighted: Floats, weight: Floats) -> Floats:
        rows, columns, _ = weighted.shape
        if rows * columns == 1:
            return weighted / np.maximum(weight, 1e-12)
        coarse = filled(
            *(np.atleast_3d(cv2.pyrDown(each, borderType=cv2.BORDER_REFLECT)) for each in (weighted, weight))
        )
        wider = np.atleast_3d(cv2.pyrUp(coarse, dstsize=(columns, rows)))
        trust = np.minimum(2 * weight, 1)
        return weighted * (trust / np.maximum(weight, 1e-12)) + wider * (1 - trust)

    weight = known[..., None].astype(np.float32)
    return filled(image * weight, weight)


def _across_rows(image: Floats, hole: Mask) -> tuple[Floats, Floats]:
    """Each run of a hole interpolated between its two ends, and how far those differ; infinitely, if one is missing."""
    columns, width, rows = np.arange(hole.shape[1]), hole.shape[1], np.arange(len(hole))[:, None]
    left = np.maximum.accumulate(np.where(hole, -1, columns), axis=1)
    right = np.minimum.accumulate(np.where(hole, width, columns)[:, ::-1], axis=1)[:, ::-1]
    first, second = image[rows, left.clip(0)], image[rows, right.clip(0, width - 1)]
    share = np.divide(columns - left, np.maximum(right - left, 1), dtype=np.float32)[..., None]
    mismatch = cv2.blur(np.square(first - second).mean(axis=2), (1, 3))
    return first + share * (second - first), np.where((left < 0) | (right == width), np.inf, mismatch)


def fill_along_lines(image: Array, hole: Mask) -> Floats:
    """An 8-bit image's hole filled smoothly, but along rows or columns where those are alike at both sides of it.

    That carries a horizon, a kerb or a post through the hole.
    """
    total, weights = fill_smoothly(image, ~hole), np.ones((*hole.shape, 1), np.float32)
    samples = image.astype(np.float32)
    for turn in (np.asarray, lambda each: each.swapaxes(0, 1)):
        values, mismatch = map(turn, _across_rows(turn(samples), turn(hole)))
        weight = np.square(ALIKE**2 / (mismatch[..., None] + ALIKE))
        total += weight * values
        weights += weight
    return total / weights
