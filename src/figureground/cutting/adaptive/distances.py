"""Statistical distances between patches (Chen, Cui and Chan, section 2.2)."""

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.cutting.adaptive.gaussians import Gaussians


def _expected_square(gaussians: Gaussians, spread: Array | float) -> Array:
    """Entry (i, j) is the mean squared Mahalanobis distance from Gaussian j of points round mean i."""
    means, precisions = gaussians.means, np.linalg.inv(gaussians.covariances)
    pulled = np.einsum("nij,nj->ni", precisions, means)
    second = means[:, :, None] * means[:, None] + spread
    # One product of flattened matrices, in place of N x N quadratic forms.
    rows = np.hstack([second.reshape(-1, 25), -2 * means])
    columns = np.hstack([precisions.reshape(-1, 25), pulled])
    return np.maximum(rows @ columns.T + (pulled * means).sum(axis=1), 0)


def min_kl_divergence(gaussians: Gaussians) -> Array:
    """D_K between all pairs (equations 2 and 3). As printed there, it is the true divergence plus 2.5."""
    log_volume = np.linalg.slogdet(gaussians.covariances)[1]
    divergence = (log_volume - log_volume[:, None] + _expected_square(gaussians, gaussians.covariances)) / 2
    return np.minimum(divergence, divergence.T)


def min_mahalanobis(gaussians: Gaussians) -> Array:
    """D_M between all pairs (equation 4)."""
    distance = _expected_square(gaussians, 0)
    return np.minimum(distance, distance.T)


DISTANCES = {"D_K": min_kl_divergence, "D_M": min_mahalanobis}


def distance_to_set(distances: Array, members: Mask) -> Array:
    """D(p, R) for every patch p (equation 5)."""
    return distances[members].min(axis=0, initial=np.inf)


def distance_between_sets(distances: Array, first: Mask, second: Mask) -> float:
    """D(R1, R2) (equation 6)."""
    return float(distance_to_set(distances, second)[first].min(initial=np.inf))
