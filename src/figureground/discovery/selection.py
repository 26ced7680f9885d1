"""Which candidate masks are whole objects, and not ground, parts, groups or repeats."""

import numpy as np

from figureground.core.arrays import Floats, Mask
from figureground.core.morphology import largest_part
from figureground.discovery.proposals import Proposals

# All were chosen on COCO's training photos.
FULL_SIZE, SIZE_POWER = 0.02, 0.2  # A mask under this share of the photo is less often a whole object.
EDGE_WEIGHT = 1.6  # Against the share of the photo's edge that a mask holds: ground holds much of it.
INSIDE, PART_WEIGHT = 0.85, 0.5  # A mask that lies this far inside a much larger, good one may be a part of it.
MAX_IOU = 0.5  # With a surer mask.
MAX_COVERED = 0.9  # By all surer masks together.
MIN_CONFIDENCE = 0.35
TILED = 0.93  # A mask that two surer ones fill this far is a group of those two.


def _edge_share(masks: Mask) -> Floats:
    return np.hstack([masks[:, 0], masks[:, -1], masks[:, :, 0], masks[:, :, -1]]).mean(axis=1)


def _groups(common: Floats, confidences: Floats) -> Mask:
    """Which masks are only two surer ones side by side. `common` holds the areas that pairs of masks share."""
    areas, groups = np.diag(common), np.zeros(len(common), bool)
    for index, area in enumerate(areas):
        inside = (common[index] > INSIDE * areas) & (areas < INSIDE * area) & (confidences > confidences[index])
        shares = common[index, inside]
        groups[index] = (shares + shares[:, None] - 2 * common[np.ix_(inside, inside)]).max(initial=0) > TILED * area
    return groups


def select(proposals: Proposals) -> list[tuple[int, float]]:
    """The index and the confidence of each object, the surest first."""
    masks = proposals.logits > 0
    if not len(masks):
        return []
    areas = np.count_nonzero(masks, axis=(1, 2))
    connected = np.array([np.count_nonzero(largest_part(mask)) for mask in masks]) / areas
    confidences = np.sqrt(proposals.qualities) * proposals.stabilities * connected
    confidences *= np.maximum(1 - EDGE_WEIGHT * _edge_share(masks), 0)
    flat = masks.reshape(len(masks), -1).astype(np.float32)
    common = flat @ flat.T
    ious = common / (areas + areas[:, None] - common)
    holders = (common > INSIDE * areas[:, None]) & (ious < MAX_IOU)
    confidences *= 1 - PART_WEIGHT * _groups(common, confidences)
    confidences *= 1 - PART_WEIGHT * (holders * confidences**2).max(axis=1)
    confidences *= np.minimum(areas / (FULL_SIZE * masks[0].size), 1) ** SIZE_POWER
    kept, covered = list[int](), np.zeros(masks.shape[1:], bool)
    for index in np.argsort(-confidences, kind="stable")[: np.count_nonzero(confidences >= MIN_CONFIDENCE)]:
        if ious[index, kept].max(initial=0) <= MAX_IOU and covered[masks[index]].mean() <= MAX_COVERED:
            kept.append(int(index))
            covered |= masks[index]
    return [(index, float(confidences[index])) for index in kept]
