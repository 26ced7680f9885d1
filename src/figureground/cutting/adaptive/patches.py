"""Patches from adaptive mean shift (Chen, Cui and Chan, section 2.1)."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Floats
from figureground.cutting.adaptive.gaussians import VARIANCE_FLOOR, fit_gaussians
from figureground.cutting.adaptive.mean_shift import find_modes

INITIAL_BANDWIDTHS = 7.0, 6.0  # (hs, hr), from the paper's Figure 1.
# The next four are from Chen and Chan (2015).
LARGEST_BANDWIDTHS = 15.0, 10.8
CLUTTERED_BANDWIDTHS = 14.0, 12.0
FLAT_BANDWIDTHS = 5.0, 3.0
CLUTTERED_COUNT = 300
CLUTTERED_PATCH_SHARE = 1 / 800  # Only patches this large count towards clutter, as at the authors' coarser minimum.
MIN_PATCH_PIXELS = 20
SAME_MODE, SAME_PATCH = 0.25, 0.5  # Of hr: colour steps under these join neighbouring pixels, and then their groups.


@dataclass(frozen=True, eq=False)
class Patches:
    """A patch number from 0 for each pixel, and the bandwidths that gave them, if mean shift did."""

    labels: Array
    hs: float | None = None
    hr: float | None = None

    @cached_property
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


def _connected_modes(modes: Floats, step: float) -> Array:
    """Number the groups of pixels that are connected by colour steps under `step`."""
    # Pixels lie on the even places of a grid twice as fine, and their links between them.
    grid = np.zeros((2 * modes.shape[0] - 1, 2 * modes.shape[1] - 1), np.uint8)
    grid[::2, ::2] = 1
    for links, axis in ((grid[::2, 1::2], 1), (grid[1::2, ::2], 0)):
        links[:] = np.square(np.diff(modes, axis=axis)) @ np.ones(3, np.float32) < step**2
    return cv2.connectedComponents(grid, connectivity=4)[1][::2, ::2].astype(np.intp) - 1


def _nearest_neighbours(colours: Array, first: Array, second: Array) -> tuple[Array, Array]:
    """For each group, the neighbour of the most similar colour, and the colour step to it."""
    unit, bits = 64, 32  # A squared step and a group's number share one integer, so one minimum finds both.
    steps = (unit * np.square(colours.take(first, 1) - colours.take(second, 1)).sum(axis=0)).astype(np.int64) << bits
    best = np.full(colours.shape[1], np.iinfo(np.int64).max)
    np.minimum.at(best, first, steps | second)
    np.minimum.at(best, second, steps | first)
    return best & (1 << bits) - 1, np.sqrt((best >> bits) / unit)


def _tree_numbers(parents: Array) -> Array:
    """Number the trees of a forest. A root is its own parent, or two nodes are each other's."""
    nodes = np.arange(len(parents))
    parents = np.where((parents[parents] == nodes) & (nodes < parents), nodes, parents)
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return (np.cumsum(parents == nodes) - 1)[parents]


def _merged(labels: Array, modes: Floats, step: float, min_size: int) -> Array:
    """Merge each group into its most similar neighbour: first those within `step` of it, then the small ones."""
    first = np.concatenate([labels[:, 1:].ravel(), labels[1:].ravel()])
    second = np.concatenate([labels[:, :-1].ravel(), labels[:-1].ravel()])
    totals = np.stack([np.bincount(labels.ravel(), values) for values in (*modes.reshape(-1, 3).T, None)])
    numbers = np.arange(totals.shape[1])
    # The tiniest go first, so that they can add up to a patch of their own.
    for max_step, size in ((step, 0), (0, min_size // 4), (0, min_size)):
        while len(apart := np.flatnonzero(first != second)):
            first, second = first[apart], second[apart]
            neighbours, steps = _nearest_neighbours((totals[:3] / totals[3]).astype(np.float32), first, second)
            if not (merging := (steps < max_step) | (totals[3] < size)).any():
                break
            new = _tree_numbers(np.where(merging, neighbours, np.arange(len(merging))))
            first, second, numbers = new[first], new[second], new[numbers]
            totals = np.stack([np.bincount(new, total) for total in totals])
    return numbers[labels]


def mean_shift_patches(lab: Floats, hs: float, hr: float, *, min_size: int | None = None) -> Patches:
    """Connected groups of pixels whose modes have nearly one colour.

    Parameters
    ----------
    lab : array
        Height x width x 3, from `to_lab`.
    hs, hr : float
        The spatial bandwidth in pixels, and the range bandwidth in Lab units.
    min_size : int, optional
        The pixels of the smallest patch: by default 20, or fewer on a tiny picture.
    """
    if min_size is None:
        min_size = min(MIN_PATCH_PIXELS, lab[..., 0].size // 200)
    modes = find_modes(lab, hs, hr)
    return Patches(_merged(_connected_modes(modes, SAME_MODE * hr), modes, SAME_PATCH * hr, min_size), hs, hr)


def adapted_bandwidths(lab: Floats, initial: Patches) -> tuple[float, float]:
    """(hs, hr) from the covariances of the initial patches."""
    if np.count_nonzero(initial.sums() > CLUTTERED_PATCH_SHARE * initial.labels.size) >= CLUTTERED_COUNT:
        return CLUTTERED_BANDWIDTHS
    variances = np.diagonal(fit_gaussians(lab, initial.labels).covariances, axis1=1, axis2=2) - VARIANCE_FLOOR
    measured = np.sqrt(np.clip([variances[:, 3:].mean(), variances[:, :3].max(axis=1).mean()], 0, None))
    hs, hr = np.clip(measured, FLAT_BANDWIDTHS, LARGEST_BANDWIDTHS)
    return float(hs), float(hr)


def adaptive_patches(
    lab: Floats, bandwidths: tuple[float, float] = INITIAL_BANDWIDTHS, *, min_size: int | None = None
) -> tuple[Patches, Patches]:
    """The patches under the initial `bandwidths` (hs, hr), and those under the bandwidths adapted from them."""
    initial = mean_shift_patches(lab, *bandwidths, min_size=min_size)
    return initial, mean_shift_patches(lab, *adapted_bandwidths(lab, initial), min_size=min_size)
