"""Patches as normal distributions in (L, a, b, x, y) (Chen, Cui and Chan, equation 1)."""

from dataclasses import dataclass

import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.compiling import kernel

# Added to each variance, so that flat and one-pixel-wide patches are not singular:
# about one just-noticeable difference in colour, and one pixel in position.
VARIANCE_FLOOR = np.array([1.0, 1.0, 1.0, 1.0, 1.0])
MIN_CORE_PIXELS = 6  # A covariance in five dimensions needs six points; thinner patches are not eroded.


@dataclass(frozen=True)
class Gaussians:
    """`means` is N x 5 and `covariances` is N x 5 x 5, always positive definite."""

    means: Array
    covariances: Array


def eroded(labels: Array) -> Mask:
    """The pixels that stay when each patch is eroded by a disc of radius 1."""
    padded = np.pad(labels, 1, mode="edge")
    neighbours = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    return np.logical_and.reduce([labels == neighbour for neighbour in neighbours])


@kernel
def _add_moments(lab: Floats, labels: Array, used: Mask, moments: Array) -> None:
    """Add the outer product of (L, a, b, x, y, 1) with itself to the patch of each used pixel."""
    feature = np.empty(6)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if used[y, x]:
                feature[0], feature[1], feature[2] = lab[y, x, 0], lab[y, x, 1], lab[y, x, 2]
                feature[3], feature[4], feature[5] = x, y, 1
                for i in range(6):
                    for j in range(6):
                        moments[labels[y, x], i, j] += feature[i] * feature[j]


def fit_gaussians(lab: Floats, labels: Array) -> Gaussians:
    """One Gaussian for each patch number, from its pixels away from its border."""
    count = int(labels.max()) + 1
    core = eroded(labels)
    thin = np.bincount(labels[core], minlength=count) < MIN_CORE_PIXELS
    moments = np.zeros((count, 6, 6))
    _add_moments(np.ascontiguousarray(lab, np.float32), labels.astype(np.int64), core | thin[labels], moments)
    moments /= np.maximum(moments[:, 5:, 5:], 1)
    means = moments[:, 5, :5]
    return Gaussians(means, moments[:, :5, :5] - means[:, :, None] * means[:, None] + np.diag(VARIANCE_FLOOR))
