"""Which of several objects is in front, and so takes the pixels that they contest."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from figureground.arrays import Array
from figureground.borders import depth_order, ownership
from figureground.geometry import Box
from figureground.images import Photo
from figureground.regions import Region

MIN_VISIBLE = 0.3  # An object that would keep less of itself than this is nested, like a tie on a person.
SEAM = 0.006  # Of the photo's longer side: masks this near each other count as touching.


def label_image(regions: Sequence[Region], order: Iterable[int], frame: Box) -> Array:
    """Region i as label i + 1, painted in `order` over 0."""
    labels = np.zeros(frame.shape, np.uint16 if len(regions) < 2**16 else np.int32)
    for index in order:
        regions[index].paint(labels, index + 1)
    return labels


def _any_near(regions: Sequence[Region], reach: int) -> bool:
    x0, y0, x1, y1 = np.array([region.box for region in regions]).reshape(-1, 4).T
    before = (x0[:, None] < x1 + reach) & (y0[:, None] < y1 + reach)
    return bool(np.triu(before & before.T, 1).any())


def _close_seams(labels: Array, reach: int) -> Array:
    """Give the thin strips of background between two objects to one of them, so that the two share a border."""
    square = np.ones((reach | 1,) * 2, np.uint8)
    highest = cv2.dilate(labels.astype(np.float32), square)
    lowest = cv2.erode(np.where(labels, labels, np.float32(np.inf)), square)
    return np.where((labels == 0) & (lowest < highest), highest.astype(labels.dtype), labels)


def stack_order(photo: Photo, regions: Sequence[Region]) -> list[int]:
    """The regions' indices from back to front. A nested object comes before what it lies in."""
    areas = [region.area for region in regions]
    by_size = sorted(range(len(regions)), key=lambda index: -areas[index])
    reach = 2 + round(SEAM * max(photo.frame.shape))
    if not _any_near(regions, reach):
        return by_size
    pairs = ownership(photo, _close_seams(label_image(regions, by_size, photo.frame), reach)).pairs
    pairs = pairs[(pairs.front > 0) & (pairs.back > 0)]
    order = depth_order(len(regions), pairs.front - 1, pairs.back - 1, pairs.length * (2 * pairs.confidence - 1))
    labels = label_image(regions, order, photo.frame)
    for index in by_size:
        region = regions[index]
        if np.count_nonzero(labels[region.box.slices] == index + 1) < MIN_VISIBLE * areas[index]:
            order.append(order.pop(order.index(index)))
            region.paint(labels, index + 1)
    return order
