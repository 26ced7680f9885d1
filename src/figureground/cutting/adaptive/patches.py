"""Patches from adaptive mean shift (Chen, Cui and Chan, section 2.1)."""

from dataclasses import dataclass

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Floats
from figureground.core.compiling import kernel
from figureground.cutting.adaptive.gaussians import fit_gaussians
from figureground.cutting.adaptive.mean_shift import find_modes

INITIAL_BANDWIDTHS = 7.0, 6.0  # (hs, hr), from the paper's Figure 1.
# The next four are from Chen and Chan (2015).
LARGEST_BANDWIDTHS = 15.0, 10.8
CLUTTERED_BANDWIDTHS = 14.0, 12.0
FLAT_BANDWIDTHS = 5.0, 3.0
CLUTTERED_COUNT = 300
CLUTTERED_PATCH_SHARE = 1 / 800  # Only patches this large count towards clutter, as at the authors' coarser minimum.
MIN_PATCH_PIXELS = 20


@dataclass(frozen=True)
class Patches:
    """A patch number for each pixel, and the bandwidths that gave them."""

    labels: Array
    hs: float
    hr: float

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    def sums(self, values: Array | None = None) -> Array:
        """The sum of `values` over each patch, or each patch's area."""
        return np.bincount(self.labels.ravel(), None if values is None else values.ravel())


def to_lab(rgb: RGB) -> Floats:
    """CIE Lab under D65, with L from 0 to 100."""
    # OpenCV's own conversion spends 0.1 s on look-up tables the first time.
    srgb = np.arange(256, dtype=np.float32) / 255
    linear = cv2.LUT(rgb, np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92))
    to_xyz = np.array([[0.412453, 0.35758, 0.180423], [0.212671, 0.71516, 0.072169], [0.019334, 0.119193, 0.950227]])
    xyz = cv2.transform(linear, to_xyz / to_xyz.sum(axis=1, keepdims=True))
    root = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.asarray(cv2.transform(root, np.array([[0, 116, 0, -16], [500, -500, 0, 0], [0, 200, -200, 0.0]])))


@kernel
def _root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _join(order: Array, near: int, colours: Array, columns: int, hr: float, min_size: int) -> Array:
    """Join pixels along the links in `order`. Link 2p goes right from pixel p, and link 2p + 1 down.

    The first `near` links join patches whose mean modes lie within `hr`. Then patches under
    `min_size` join a neighbour, by the weakest link first.
    """
    parents, sizes = np.empty(len(colours), np.int64), np.empty(len(colours), np.int64)
    for pixel in range(len(colours)):
        parents[pixel], sizes[pixel] = pixel, 1
    for turn in range(near + len(order)):
        link = order[turn if turn < near else turn - near]
        one = _root(parents, link // 2)
        other = _root(parents, link // 2 + (columns if link % 2 else 1))
        if one == other:
            continue
        gap = 0.0
        for c in range(3):
            gap += (colours[one, c] / sizes[one] - colours[other, c] / sizes[other]) ** 2
        if gap < hr * hr if turn < near else min(sizes[one], sizes[other]) < min_size:
            one, other = min(one, other), max(one, other)
            parents[other] = one
            sizes[one] += sizes[other]
            for c in range(3):
                colours[one, c] += colours[other, c]
    labels, count = np.empty(len(colours), np.int64), 0
    for pixel in range(len(colours)):
        root = _root(parents, pixel)
        labels[pixel] = count if root == pixel else labels[root]
        count += root == pixel
    return labels


def mean_shift_patches(lab: Floats, hs: float, hr: float) -> Patches:
    """Connected groups of pixels whose modes have nearly one colour."""
    colours = np.ascontiguousarray(find_modes(lab, hs, hr)[..., :3])
    unit, none = 16, np.iinfo(np.uint16).max  # Whole numbers sort in linear time.
    gaps = np.full((*lab.shape[:2], 2), none, np.uint16)
    for side, axis in ((gaps[:, :-1, 0], 1), (gaps[:-1, :, 1], 0)):
        side[:] = unit * np.sqrt(np.square(np.diff(colours, axis=axis)) @ np.ones(3, np.float32))
    order = np.argsort(gaps.ravel(), kind="stable")[: np.count_nonzero(gaps != none)]
    near = int(np.count_nonzero(gaps < unit * hr / 2))
    min_size = min(MIN_PATCH_PIXELS, lab[..., 0].size // 200)
    labels = _join(order, near, colours.reshape(-1, 3), lab.shape[1], float(hr), min_size)
    return Patches(labels.reshape(lab.shape[:2]), hs, hr)


def adapted_bandwidths(lab: Floats, initial: Patches) -> tuple[float, float]:
    """(hs, hr) from the covariances of the initial patches."""
    if np.count_nonzero(initial.sums() > CLUTTERED_PATCH_SHARE * initial.labels.size) >= CLUTTERED_COUNT:
        return CLUTTERED_BANDWIDTHS
    variances = np.diagonal(fit_gaussians(lab, initial.labels).covariances, axis1=1, axis2=2)
    measured = np.sqrt([variances[:, 3:].mean(), variances[:, :3].max(axis=1).mean()])
    hs, hr = np.clip(measured, FLAT_BANDWIDTHS, LARGEST_BANDWIDTHS)
    return float(hs), float(hr)


def adaptive_patches(lab: Floats) -> tuple[Patches, Patches]:
    """The patches under the initial bandwidths, and those under the bandwidths adapted from them."""
    initial = mean_shift_patches(lab, *INITIAL_BANDWIDTHS)
    return initial, mean_shift_patches(lab, *adapted_bandwidths(lab, initial))
