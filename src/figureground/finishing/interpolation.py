"""Values between pixels, and across holes."""

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.resampling import sample_at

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
