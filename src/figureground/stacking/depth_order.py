"""Which of several objects is in front, and so takes the pixels that they contest."""

from collections.abc import Sequence

import numpy as np

from figureground.borders import WORKING_SIDE, depth_order, ownership
from figureground.core.arrays import RGB, Array
from figureground.core.geometry import Box
from figureground.core.instance import Instance, by_size, label_image
from figureground.core.morphology import dilate, opening
from figureground.core.resampling import resize
from figureground.images import Photo
from figureground.images.pixels import fitted
from figureground.images.watershed import flood
from figureground.stacking.occlusion import convexity_odds, neighbours, outline_odds

MIN_VISIBLE = 0.3  # An object that would keep less of itself than this is nested, like a tie on a person.
SEAM = 4  # Working pixels: masks twice this near each other count as touching.
APART_WEIGHT = 0.2  # Of the log odds of masks that do not touch, most of which hide nothing of each other.
OWNERSHIP_WEIGHT = 0.5  # Of ownership's log odds, beside the outlines'. Both read shape, so they are not independent.


def at_working_scale(photo: Photo, regions: Sequence[Instance]) -> tuple[RGB, list[Instance]]:
    frame = Box.of(fitted(photo.frame.shape, WORKING_SIDE))
    resized = (region.resized(photo.frame, frame) for region in regions)
    return resize(photo.brightened, frame.shape), [Instance.trimmed(region.mask, region.extent) for region in resized]


def visible_parts(rgb: RGB, regions: Sequence[Instance]) -> Array:
    """A label image of regions at working scale.

    Where masks overlap or leave a seam, the border is moved onto the photo's strongest edge. Painting one over
    the other would make the one painted last look whole, and so in front.
    """
    frame = Box.of(rgb.shape)
    claims = np.zeros(frame.shape, np.int32)
    for region in regions:
        around = region.extent.with_halo(SEAM, frame.shape)
        claims[around.slices] += dilate(region.on(around), SEAM)
    painted = label_image(regions, by_size(regions), frame).astype(np.int32)
    if claims.max() < 2:
        return painted
    seeds = np.where(claims > 1, 0, painted)
    for index in by_size(regions):
        region = regions[index]
        if np.count_nonzero(seeds[region.extent.slices] == index + 1) < MIN_VISIBLE * region.area:
            core = ~dilate(~np.pad(region.mask, 1), SEAM)[1:-1, 1:-1]
            Instance(region.extent, core if core.any() else region.mask).paint(seeds, index + 1)
    covered = (painted > 0) | (~opening(painted == 0, SEAM) & (claims > 1))
    # The watershed takes no mask. A chequerboard is all edges, so it floods the background last.
    chequers = (np.indices(frame.shape).sum(axis=0) % 2 * 255).astype(np.uint8)
    grown = flood(np.where(covered[..., None], rgb, chequers[..., None]), seeds)
    return np.where(covered & (grown > 0), grown, painted)


def pair_odds(rgb: RGB, regions: Sequence[Instance], learned: bool = True) -> tuple[Array, Array]:
    """The pairs of indices whose regions lie near each other, and the log odds that the first of each is in front."""
    labels = visible_parts(rgb, regions)
    pairs = neighbours(labels) - 1
    if not learned:
        return pairs, convexity_odds(regions, pairs)
    odds = outline_odds(regions, pairs, Instance(Box.of(rgb.shape), labels > 0))
    rows = {(first + 1, second + 1): row for row, (first, second) in enumerate(pairs.tolist())}
    combined = APART_WEIGHT * odds
    for front, back, confidence, _ in ownership(rgb, labels).pairs.tolist() if rows else []:
        if front and back:
            row, lead = rows[min(front, back), max(front, back)], np.log(confidence / (1 + 1e-9 - confidence))
            combined[row] = odds[row] + OWNERSHIP_WEIGHT * (lead if front < back else -lead)
    return pairs, combined


def stack_order(photo: Photo, regions: Sequence[Instance], *, learned: bool = True) -> list[int]:
    """The regions' indices from back to front. A nested object is in front of what it lies in.

    Without `learned`, no weights are used, and the order comes from the convexity of the outlines.
    """
    ranked = by_size(regions)
    if len(regions) < 2:
        return ranked
    # Sorted by size, so that the order in which they were given has no say.
    pairs, odds = pair_odds(*at_working_scale(photo, [regions[index] for index in ranked]), learned)
    front, back = np.where(odds[:, None] >= 0, pairs, pairs[:, ::-1]).T
    order = [ranked[place] for place in depth_order(len(regions), front, back, np.abs(odds))]
    labels = label_image(regions, order, photo.frame)
    for index in ranked:
        region = regions[index]
        if np.count_nonzero(labels[region.extent.slices] == index + 1) < MIN_VISIBLE * region.area:
            order.append(order.pop(order.index(index)))
            region.paint(labels, index + 1)
    return order
