"""Which of two touching objects hides the other, by their outlines alone.

The one behind looks bitten into, and its outline stops at the other's in a T.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from figureground import models
from figureground.core.arrays import Array, Floats
from figureground.core.geometry import Box, bounding_box
from figureground.core.instance import Instance
from figureground.core.morphology import dilate
from figureground.core.resampling import resize

OCCLUSION = models.ModelSpec("occlusion.onnx", ("first", "second", "others"))
SIDE = 64
GAP = 24  # Working pixels. Masks this far apart may still be of objects that overlap.
NEAR = 0.05  # Of the smaller object's length: outlines this near each other meet.
CONTEXT = 0.3  # Of that length: what is shown on each side of where they meet.
HULL_FLOOR = 0.002  # Of that window: a smaller overlap with a hull is noise.


def neighbours(labels: Array) -> Array:
    """P x 2: the positive labels that touch or face each other across a narrow gap, the lower first."""
    if not labels.any():
        return np.zeros((0, 2), int)
    distance, nearest = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    owners = np.zeros(labels.size + 1, labels.dtype)
    owners[nearest[labels > 0]] = labels[labels > 0]
    spread = owners[nearest] * (distance <= GAP / 2)
    sides = (spread[1:], spread[:-1]), (spread[:, 1:], spread[:, :-1])
    pairs = np.sort(np.vstack([np.stack([a[a != b], b[a != b]], axis=1) for a, b in sides]), axis=1)
    return np.unique(pairs[pairs[:, 0] > 0], axis=0)


def meeting(first: Instance, second: Instance) -> Box:
    """A square round the place where two objects meet."""
    length = min(max(first.extent.shape), max(second.extent.shape))
    reach = 2 + round(NEAR * length)
    both = first.extent.grown(reach, reach).intersection(second.extent.grown(reach, reach))
    around = both.grown(reach, reach)
    near = [dilate(region.on(around), reach) for region in (first, second)]
    place = (bounding_box(near[0] & near[1]) or Box.of(around.shape)).moved(around.x0, around.y0)
    side = max(place.shape) + 2 * round(CONTEXT * length)
    return Box(0, 0, side, side).moved((place.x0 + place.x1 - side) // 2, (place.y0 + place.y1 - side) // 2)


def outline_planes(first: Instance, second: Instance, covered: Instance) -> Floats:
    """The network's input: each of the two, and what else may hide them. `covered` is all objects, on the photo."""
    window = meeting(first, second)
    own = first.on(window), second.on(window)
    others = ~Instance(covered.extent, ~covered.mask).on(window) & ~own[0] & ~own[1]
    return resize(np.dstack([*own, others]) * np.uint8(255), (SIDE, SIDE)).transpose(2, 0, 1) / np.float32(255)


def outline_odds(regions: Sequence[Instance], pairs: Array, covered: Instance) -> Array:
    """For each pair of indices, the log odds that the first is in front."""
    planes = (outline_planes(regions[first], regions[second], covered) for first, second in pairs)
    return np.array([models.run(OCCLUSION, each[None])[0].item() for each in planes])


def _share_in_hull(inner: Array, outer: Array) -> float:
    """The share of a window that one mask has inside the convex hull of another."""
    if (points := cv2.findNonZero(outer.view(np.uint8))) is None:
        return 0.0
    hull = cv2.fillConvexPoly(np.zeros(outer.shape, np.uint8), cv2.convexHull(points), (1,))
    return float(np.mean(hull.view(bool) & inner & ~outer))


def convexity_odds(regions: Sequence[Instance], pairs: Array) -> Array:
    """Like `outline_odds`, without weights: where two objects meet, the one in front reaches into the other's hull."""
    odds = np.zeros(len(pairs))
    for row, pair in enumerate(pairs):
        window = meeting(*(regions[index] for index in pair))
        first, second = (regions[index].on(window) for index in pair)
        odds[row] = np.log((_share_in_hull(first, second) + HULL_FLOOR) / (_share_in_hull(second, first) + HULL_FLOOR))
    return odds
