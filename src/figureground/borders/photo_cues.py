"""Cues from the photo. Each function gives 2 x S x features: what speaks for either side of each site."""

import cv2
import numpy as np

from figureground.borders.contours import Contours
from figureground.borders.spectral.features import BEST, Variant, cut_patches, energies
from figureground.borders.view import View
from figureground.core.arrays import Array
from figureground.core.resampling import resize_labels

PROFILE_STEPS = 1.5, 3, 5, 8, 13  # Working pixels from the border.
FEATURE_STEP = 10  # How far into each side the learned features are read.
_BLOCK = 256  # Patches at a time, which stay in the cache.


def _into_sides(contours: Contours, steps: tuple[float, ...]) -> Array:
    """(2 S) x steps x 2: points along the normal, first into the first region, then into the second."""
    offsets = contours.normals[:, None] * (np.array(steps)[:, None] * contours.scale)
    return np.vstack([contours.sites[:, None] - offsets, contours.sites[:, None] + offsets])


def extremal_edges(contours: Contours, view: View) -> Array:
    """Brightness and gradient towards the border. A surface that curves away shades gradually up to its edge."""
    grey = cv2.GaussianBlur(view.grey * np.float32(1 / 255), (3, 3), 0)
    gradient = cv2.blur(cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)), (3, 3))
    points = _into_sides(contours, PROFILE_STEPS)
    brightness, roughness = view.sample(grey, points), np.log(view.sample(gradient, points) + 0.02)
    features = np.hstack([brightness[:, -1:], np.tanh(10 * np.diff(brightness)), roughness])
    return features.reshape(2, len(contours.sites), -1)


def site_energies(contours: Contours, view: View, variant: Variant) -> Array:
    """The paper's four energies at each site, with the first region taken for the figure."""
    centres = view.locate(contours.sites)
    blocks = (slice(at, at + _BLOCK) for at in range(0, len(centres), _BLOCK))
    return np.vstack([energies(cut_patches(view.grey, centres[b], contours.normals[b]), variant) for b in blocks])


def spectra(contours: Contours, view: View) -> Array:
    """The side's log spectral energies, across and along the border."""
    return site_energies(contours, view, BEST).reshape(-1, 2, 2).transpose(1, 0, 2)


def side_features(contours: Contours, view: View, features: Array) -> Array:
    """A network's `features` of the photo, just inside the side and averaged over its whole region."""
    near = view.sample(features, _into_sides(contours, (FEATURE_STEP,))).reshape(2, len(contours.sites), -1)
    rows, columns = features.shape[:2]
    under = resize_labels(np.arange(rows * columns).reshape(rows, columns), (3 * rows, 3 * columns))
    region = np.searchsorted(contours.names, resize_labels(contours.labels, under.shape))
    cover = np.bincount((region * rows * columns + under).ravel(), minlength=len(contours.names) * rows * columns)
    cover = cover.reshape(len(contours.names), -1).astype(np.float32)
    totals, weights = cover @ features.reshape(rows * columns, -1), cover.sum(axis=1, keepdims=True)
    # A region too small to cover a cell takes the features at the site.
    sides = contours.sides.T
    return np.dstack([near, (totals[sides] + near) / (weights[sides] + 1)])


def learned(contours: Contours, view: View) -> Array:
    """The scene network's features of the side, and how far its outline vector points into it."""
    features, inward = view.learned
    towards_second = (view.sample(inward, contours.sites[:, None])[:, 0] * contours.normals).sum(axis=1)
    return np.dstack([side_features(contours, view, features), np.array([[-1], [1]]) * towards_second])
