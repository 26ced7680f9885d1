"""Where regions meet. After one pass over the label image, all work follows the borders' length."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from figureground.core.arrays import Array

WORKING_SIDE = 481  # Photos are scaled so that their longer side is this, the size of the training photos.
SPACING = 7  # Working pixels between the sites, at which a border's cues are measured.
NORMAL_RADII = 3, 6  # Of the rings that give a border's direction.


def ring(radius: float, count: int) -> Array:
    """(x, y) offsets, evenly round a circle."""
    angles = (np.arange(count) + 0.5) * (2 * np.pi / count)
    return (radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)).astype(np.float32)


@dataclass(frozen=True)
class Contours:
    """The borders of a label image. Regions are numbered from 0, in the order of their `names`.

    Attributes
    ----------
    labels, names : the label image, and its sorted values
    pairs : P x 2, the regions that touch, the lower number first
    points, pair_of_point : N x 2 (x, y), each midway between two neighbouring pixels, and each one's pair
    sites, pair_of_site : S x 2, the points at which cues are measured, and each one's pair
    lengths : how many points each site stands for
    crossings : S x 2, the summed unit steps from the first region to the second at those points
    working_side : the photo's longer side in working pixels
    """

    labels: Array
    names: Array
    pairs: Array
    points: Array
    pair_of_point: Array
    sites: Array
    pair_of_site: Array
    lengths: Array
    crossings: Array
    working_side: int = WORKING_SIDE

    @property
    def scale(self) -> float:
        """Pixels to a working pixel."""
        return max(self.labels.shape) / self.working_side

    @property
    def sides(self) -> Array:
        """S x 2, the two regions at each site."""
        return self.pairs[self.pair_of_site]

    def labels_round(self, centres: Array, offsets: Array) -> Array:
        """The labels at `offsets`, in working pixels, from each centre. The photo's edge continues outwards."""
        x, y = (
            (centres[:, axis, None].astype(np.float32) + (offsets[..., axis] * self.scale + 0.5))
            .astype(np.intp)
            .clip(0, size - 1)
            for axis, size in enumerate(self.labels.shape[::-1])
        )
        return self.labels.ravel().take(y * self.labels.shape[1] + x)

    def memberships(self, offsets: Array) -> Array:
        """2 x S x offsets: whether each offset from each site lies in its first region, and in its second."""
        return self.labels_round(self.sites, offsets) == self.names[self.sides].T[..., None]

    @cached_property
    def normals(self) -> Array:
        """S x 2 unit vectors, from the first region into the second."""
        offsets = np.vstack([ring(radius, 24) for radius in NORMAL_RADII])
        first, second = self.memberships(offsets)
        pull = (second.astype(np.float32) - first) @ offsets + self.crossings / self.lengths[:, None] + (0, 1e-6)
        return (pull / np.hypot(*pull.T)[:, None]).astype(np.float32)

    def pooled(self, values: Array) -> Array:
        """The mean of a value at the sites along each pair's border."""
        return np.bincount(self.pair_of_site, values * self.lengths) / self.pair_lengths

    @cached_property
    def pair_lengths(self) -> Array:
        return np.bincount(self.pair_of_site, self.lengths)


def trace(labels: Array, working_side: int = WORKING_SIDE) -> Contours:
    """Find every border of an integer label image."""
    labels = np.ascontiguousarray(labels)
    columns = labels.shape[1]
    across = np.divmod(np.flatnonzero(labels[:, 1:] != labels[:, :-1]), max(columns - 1, 1))
    down = np.divmod(np.flatnonzero(labels[1:] != labels[:-1]), columns)
    y, x = np.concatenate([across, down], axis=1)
    steps = np.repeat([[1, 0], [0, 1]], [len(across[0]), len(down[0])], axis=0)
    before, after = labels[y, x], labels[y + steps[:, 1], x + steps[:, 0]]
    names = np.unique(np.concatenate([before, after, labels[0, :1]]))
    before, after = np.searchsorted(names, before), np.searchsorted(names, after)
    keys, pair_of_point = np.unique(
        np.minimum(before, after) * len(names) + np.maximum(before, after), return_inverse=True
    )
    points = np.stack([x, y], axis=1) + steps / 2

    cell = max(1.0, SPACING * max(labels.shape) / working_side)
    grid = (points / cell).astype(np.int64)
    side = int(max(labels.shape) / cell) + 1
    _, site_of_point, lengths = np.unique(
        (pair_of_point * side + grid[:, 1]) * side + grid[:, 0], return_inverse=True, return_counts=True
    )
    # The site is the point nearest to the middle of its cell's points, whichever way the border runs.
    middles = np.stack([np.bincount(site_of_point, along, len(lengths)) / lengths for along in points.T], axis=1)
    order = np.lexsort((np.square(points - middles[site_of_point]).sum(axis=1), site_of_point))
    chosen = order[np.cumsum(lengths) - lengths]
    signed = steps * np.sign(after - before)[:, None]
    crossings = np.stack([np.bincount(site_of_point, along, len(lengths)) for along in signed.T], axis=1)
    pairs = np.stack(np.divmod(keys, len(names)), axis=1)
    return Contours(
        labels,
        names,
        pairs,
        points,
        pair_of_point,
        points[chosen],
        pair_of_point[chosen],
        lengths,
        crossings,
        working_side,
    )
