"""Regions for a photo that comes without any."""

import cv2
import numpy as np

from figureground.borders.view import View
from figureground.core.arrays import Array
from figureground.core.resampling import resize
from figureground.images.watershed import flood

CLUSTERS, ROUNDS = 6, 8
CELL = 6  # Working pixels to a side of the cells that are clustered.
COLOUR_UNIT = 22.0  # A colour difference that counts as much as one deviation of a learned feature.
SMALLEST = 0.008  # Of the photo's area.


def _clusters(points: Array) -> Array:
    """k-means, started by halving the most spread-out cluster along its main axis, so that nothing is random."""
    member = np.zeros(len(points), int)
    for new in range(1, CLUSTERS):
        widest = np.flatnonzero(
            member == np.argmax([points[member == k].var(0).sum() * (member == k).sum() for k in range(new)])
        )
        centred = points[widest] - points[widest].mean(axis=0)
        half = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
        if half.all() or not half.any():
            break
        member[widest[half]] = new
    for _ in range(ROUNDS):
        centres = np.array([points[member == k].mean(axis=0) for k in np.unique(member)])
        member = (points @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)
    return member


def find_regions(view: View) -> Array:
    """Labels from 1, at the photo's size: parts alike in learned features and colour, bounded by the photo's edges."""
    rows, columns = (max(1, size // CELL) for size in view.rgb.shape[:2])
    features = cv2.resize(np.ascontiguousarray(view.learned[0]), (columns, rows))
    cells = np.dstack([features, resize(view.rgb, (rows, columns)) / np.float32(2 * COLOUR_UNIT)])
    member = _clusters(cells.reshape(rows * columns, -1)).reshape(rows, columns)
    seeds = np.zeros((rows, columns), np.int32)
    for cluster in np.unique(member):
        core = cv2.erode((member == cluster).view(np.uint8), np.ones((3, 3), np.uint8))
        count, parts, stats, _ = cv2.connectedComponentsWithStats(core)
        for part in range(1, count):
            if stats[part, cv2.CC_STAT_AREA] >= SMALLEST * member.size:
                seeds[parts == part] = seeds.max() + 1
    if seeds.max() < 2 or np.ptp(view.rgb, axis=(0, 1)).max() < 3:
        return np.ones(view.shape, np.uint8)
    markers = cv2.resize(seeds, view.rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    labels = cv2.medianBlur(flood(cv2.GaussianBlur(view.rgb, (5, 5), 0), markers).astype(np.uint8), 5)
    return cv2.resize(labels, view.shape[::-1], interpolation=cv2.INTER_NEAREST)
