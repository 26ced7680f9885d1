"""Patches as normal distributions in (L, a, b, x, y) (Chen, Cui and Chan, equation 1)."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from figureground.core.arrays import Array, Floats, Mask

# Added to each variance, so that flat and thin patches are not singular. Chosen on training photos: with less
# in position, small patches lie far from all others, and seed the figure wherever there is fine texture.
VARIANCE_FLOOR = np.array([0.25, 0.25, 0.25, 100, 100])
# Under the first, a patch resembles only patches near it; under the second, also those across the box.
POSITION_FLOORS = 50.0, 1000.0
MIN_CORE_PIXELS = 6  # A covariance in five dimensions needs six points; thinner patches are not eroded.


@dataclass(frozen=True)
class Gaussians:
    """`means` is N x 5 and `covariances` is N x 5 x 5, always positive definite."""

    means: Array
    covariances: Array

    def with_position_floor(self, floor: float) -> "Gaussians":
        """The Gaussians of `fit_gaussians`, with this added to the variances of x and y in place of 100."""
        return Gaussians(self.means, self.covariances + np.diag([0, 0, 0, *(floor - VARIANCE_FLOOR[3:])]))


def eroded(labels: Array) -> Mask:
    """The pixels that stay when each patch is eroded by a disc of radius 1."""
    padded = np.pad(labels, 1, mode="edge")
    neighbours = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    return np.logical_and.reduce([labels == neighbour for neighbour in neighbours])


def fit_gaussians(lab: Floats, labels: Array) -> Gaussians:
    """One Gaussian for each patch, from its pixels away from its border.

    Parameters
    ----------
    lab : array
        Height x width x 3, from `to_lab`.
    labels : array
        Height x width patch numbers, from 0.
    """
    count = int(labels.max()) + 1
    core = eroded(labels)
    thin = np.bincount(labels[core], minlength=count) < MIN_CORE_PIXELS
    used = np.flatnonzero(core | thin[labels])
    patch = labels.take(used).astype(np.intp)
    features = np.vstack([lab.reshape(-1, 3).take(used, axis=0).T, *np.divmod(used, labels.shape[1])[::-1]])
    sizes = np.bincount(patch, minlength=count).clip(1)
    means = np.stack([np.bincount(patch, feature, count) / sizes for feature in features])
    features -= means.take(patch, axis=1)
    covariances = np.empty((count, 5, 5))
    for i, j in combinations_with_replacement(range(5), 2):
        covariances[:, i, j] = covariances[:, j, i] = np.bincount(patch, features[i] * features[j], count) / sizes
    return Gaussians(means.T, covariances + np.diag(VARIANCE_FLOOR))
