"""Which of several objects is in front, and so takes the pixels that they contest."""

from collections.abc import Sequence

import cv2
import numpy as np

from figureground.arrays import RGB, Array
from figureground.borders import WORKING_SIDE, depth_order, ownership
from figureground.geometry import Box
from figureground.images import Photo
from figureground.images.drawing import fitted
from figureground.images.resampling import resize
from figureground.regions import Region, by_size, label_image

MIN_VISIBLE = 0.3  # An object that would keep less of itself than this is nested, like a tie on a person.
SEAM = 4  # Working pixels: masks twice this near each other count as touching.


def visible_parts(photo: Photo, regions: Sequence[Region]) -> tuple[RGB, Array] | None:
    """The photo and a label image at working scale, or None if no two regions touch.

    Where masks overlap or leave a seam, the border is moved onto the photo's strongest edge. Painting one over
    the other would make the one painted last look whole, and so in front.
    """
    frame = Box.of(fitted(photo.frame.shape, WORKING_SIDE))
    small, square = [region.resized(photo.frame, frame) for region in regions], np.ones((2 * SEAM + 1,) * 2, np.uint8)
    claims = np.zeros(frame.shape, np.int32)
    for region in small:
        around = region.box.with_halo(SEAM, frame.shape)
        claims[around.slices] += cv2.dilate(region.on(around).view(np.uint8), square) > 0
    if claims.max() < 2:
        return None
    painted = label_image(small, by_size(small), frame).astype(np.int32)
    seeds = np.where(claims > 1, 0, painted)
    for index in by_size(small):
        region = small[index]
        if np.count_nonzero(seeds[region.box.slices] == index + 1) < MIN_VISIBLE * region.area:
            core = cv2.erode(region.mask.view(np.uint8), square, borderValue=(0,)) > 0
            Region(region.box, core if core.any() else region.mask).paint(seeds, index + 1)
    covered = cv2.morphologyEx((painted > 0).view(np.uint8), cv2.MORPH_CLOSE, square) > 0
    covered = (painted > 0) | (covered & (claims > 1))
    rgb = resize(photo.rgb, frame.shape)
    # The watershed takes no mask. A chequerboard is all edges, so it floods the background last.
    walls = np.where(
        covered[..., None], rgb, (np.indices(frame.shape).sum(axis=0) % 2 * 255).astype(np.uint8)[..., None]
    )
    grown = cv2.watershed(np.pad(walls, ((1, 1), (1, 1), (0, 0))), np.pad(seeds, 1))[1:-1, 1:-1].astype(np.float32)
    grown = np.where(grown > 0, grown, cv2.dilate(grown, np.ones((3, 3), np.uint8)))
    return rgb, np.where(covered & (grown > 0), grown, painted).astype(np.int32)


def stack_order(photo: Photo, regions: Sequence[Region]) -> list[int]:
    """The regions' indices from back to front. A nested object is in front of what it lies in."""
    if len(regions) < 2 or (parts := visible_parts(photo, regions)) is None:
        return by_size(regions)
    pairs = ownership(*parts).pairs
    pairs = pairs[(pairs.front > 0) & (pairs.back > 0)]
    order = depth_order(len(regions), pairs.front - 1, pairs.back - 1, pairs.length * (2 * pairs.confidence - 1))
    labels = label_image(regions, order, photo.frame)
    for index in by_size(regions):
        region = regions[index]
        if np.count_nonzero(labels[region.box.slices] == index + 1) < MIN_VISIBLE * region.area:
            order.append(order.pop(order.index(index)))
            region.paint(labels, index + 1)
    return order
