"""Cues from the regions alone. Each function gives 2 x S x features: what speaks for either side of each site."""

import numpy as np

from figureground.borders.contours import WORKING_SIDE, Contours, ring
from figureground.core.arrays import Array

CONVEXITY_RADII = 4, 8, 16, 32, 64, 128
RING_POINTS = 24
JUNCTION_RADII = 5, 12


def convexity(contours: Contours) -> Array:
    """The share of rings round the site that the side fills. The convex side, usually figure, fills less."""
    inside = contours.memberships(np.vstack([ring(radius, RING_POINTS) for radius in CONVEXITY_RADII]))
    return inside.reshape(2, -1, len(CONVEXITY_RADII), RING_POINTS).sum(axis=3, dtype=np.float32) / RING_POINTS


def junctions(contours: Contours) -> Array:
    """The angle that the side takes where its border ends on a third region. The top of a T takes half a turn."""
    points, labels, count = contours.points, contours.labels, len(contours.pairs)
    # Three regions meet at a pixel corner where border points of different pairs end.
    along = np.where(points[:, :1] % 1 > 0, (0, 0.5), (0.5, 0))
    corners, pair = np.vstack([points - along, points + along]), np.tile(contours.pair_of_point, 2)
    keys = (corners + 0.5).astype(np.int64) @ (1, labels.shape[1] + 1)
    order = np.argsort(keys * count + pair)
    meets = np.flatnonzero((np.diff(keys[order]) == 0) & (np.diff(pair[order]) != 0))
    ends = order[np.union1d(meets, meets + 1)]
    around = contours.labels_round(corners[ends], np.vstack([ring(radius, RING_POINTS) for radius in JUNCTION_RADII]))
    inside = around == contours.names[contours.pairs[pair[ends]]].T[..., None]
    angles = inside.reshape(2, len(ends), len(JUNCTION_RADII), RING_POINTS).mean(axis=3)
    totals = np.zeros((2, count, 2 * len(JUNCTION_RADII)))
    np.add.at(
        totals.swapaxes(0, 1), pair[ends], np.dstack([angles - 1 / 3, np.abs(angles - 0.5) < 0.09]).swapaxes(0, 1)
    )
    return (totals / (np.bincount(pair[ends], minlength=count) + 0.5)[:, None])[:, contours.pair_of_site]


def _region_table(contours: Contours) -> Array:
    """For each region, from its runs along the rows: area, mean x and y, top, bottom, and length on the frame."""
    labels, count = contours.labels, len(contours.names)
    rows, columns = labels.shape
    x, y = contours.points[contours.points[:, 0] % 1 > 0].T
    starts = np.sort(np.concatenate([np.arange(rows) * columns, (y * columns + x + 0.5).astype(np.int64)]))
    lengths, (y, x) = np.diff(starts, append=labels.size), np.divmod(starts, columns)
    region = np.searchsorted(contours.names, labels[y, x])
    area = np.bincount(region, lengths)
    top, bottom = np.full(count, rows), np.zeros(count, int)
    np.minimum.at(top, region, y)
    np.maximum.at(bottom, region, y + 1)
    on_frame = (x == 0) * 1 + (x + lengths == columns) + lengths * ((y == 0) * 1 + (y == rows - 1))
    means = [np.bincount(region, lengths * at) / area for at in ((x + lengths / 2) / columns, (y + 0.5) / rows)]
    return np.stack([area, *means, top / rows, bottom / rows, np.bincount(region, on_frame)])


def position(contours: Contours) -> Array:
    """Whether the side is the lower one here, and its region's size, place, compactness and enclosure."""
    area, x, y, top, bottom, on_frame = _region_table(contours)
    perimeter = np.bincount(contours.pairs.ravel(), np.repeat(contours.pair_lengths, 2)) + on_frame
    size = np.log(area / contours.scale**2 / WORKING_SIDE + 0.01)
    of_region = [size, np.abs(x - 0.5), y, top, bottom, on_frame / perimeter, np.log(perimeter / np.sqrt(area))]
    sides, (rows, columns) = contours.sides.T, contours.labels.shape
    upward = np.array([[-1], [1]]) * contours.normals[:, 1]
    inward = np.array([[1], [-1]]) * (contours.normals * (contours.sites / (columns, rows) - 0.5)).sum(axis=1)
    shared = contours.pair_lengths[contours.pair_of_site] / perimeter[sides]
    below = y[sides] - contours.sites[:, 1] / rows
    return np.dstack([np.stack(of_region, axis=1)[sides], upward, inward, shared, below])
