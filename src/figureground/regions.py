"""Masks that are stored only as far as their boxes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from figureground.arrays import Array, Mask
from figureground.geometry import Box, bounding_box, reframe
from figureground.images.resampling import resize


def widened(mask: Mask, radius: int) -> Mask:
    """The mask, grown by a square that reaches `radius` pixels."""
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)).view(bool)


def opened(mask: Mask, radius: int) -> Mask:
    """The mask less its parts that are too thin to hold that square."""
    return widened(~widened(~mask, radius), radius)


def largest_part(mask: Mask) -> Mask:
    """The mask's largest connected part."""
    count, parts, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax() if count > 2 else mask


@dataclass(frozen=True, eq=False)
class Region:
    """`mask` covers `box`; everything else is outside the region."""

    box: Box
    mask: Mask

    @classmethod
    def trimmed(cls, mask: Mask, box: Box) -> "Region":
        """The region of a mask that covers `box`, in its tight box."""
        tight = bounding_box(mask) or Box(0, 0, 0, 0)
        return cls(tight.moved(box.x0, box.y0), mask[tight.slices].copy())

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    def on(self, box: Box) -> Mask:
        return reframe(self.mask, self.box, box)

    def resized(self, frame: Box, new: Box) -> "Region":
        """This region of a photo of size `frame`, on a copy of size `new`."""
        box = self.box.scaled(new.width / frame.width, new.height / frame.height).intersection(new)
        mask = resize(self.mask * np.uint8(255), box.shape) > 127 if self.box.area else np.zeros(box.shape, bool)
        return Region(box, mask)

    def paint(self, image: Array, value: int) -> None:
        image[self.box.slices][self.mask] = value


def label_image(regions: Sequence[Region], order: Iterable[int], frame: Box) -> Array:
    """Region i as label i + 1, painted in `order` over 0."""
    labels = np.zeros(frame.shape, np.uint16 if len(regions) < 2**16 else np.int32)
    for index in order:
        regions[index].paint(labels, index + 1)
    return labels


def by_size(regions: Sequence[Region]) -> list[int]:
    """The regions' indices, the largest first."""
    return sorted(range(len(regions)), key=lambda index: -regions[index].area)
