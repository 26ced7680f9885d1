"""One object in a photo: the value under cuts, layers, dataset records, tracks and editor objects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.geometry import Box, bounding_box, reframe
from figureground.core.resampling import resize


@dataclass(frozen=True, eq=False)
class Instance:
    """An object, stored only as far as its `extent`.

    Attributes
    ----------
    extent : the part of the photo that the arrays cover; all else is outside the object
    mask : true on the object
    alpha : its opacity from 0 to 255, or None if only the mask is known
    confidence : the expected IoU of the mask, or None for a mask that was given
    label, id : its class and its identity, where it has them
    """

    extent: Box
    mask: Mask
    alpha: Array | None = None
    confidence: float | None = None
    label: str | None = None
    id: int | str | None = None

    def __post_init__(self) -> None:
        if self.confidence is not None:  # What is computed from a NumPy number cannot be written as JSON.
            object.__setattr__(self, "confidence", float(self.confidence))

    @classmethod
    def trimmed(cls, mask: Mask, extent: Box) -> "Instance":
        """The instance of a mask that covers `extent`, stored as far as its bounds."""
        tight = bounding_box(mask) or Box(0, 0, 0, 0)
        return cls(tight.moved(extent.x0, extent.y0), mask[tight.slices].copy())

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def bounds(self) -> Box | None:
        """The tight box of the mask, or None if it is empty."""
        tight = bounding_box(self.mask)
        return tight.moved(self.extent.x0, self.extent.y0) if tight else None

    @property
    def opacity(self) -> Array:
        """Alpha, or the mask as 0 and 255 if there is none."""
        return self.mask * np.uint8(255) if self.alpha is None else self.alpha

    def on(self, extent: Box) -> Mask:
        """The mask over another part of the photo."""
        return reframe(self.mask, self.extent, extent)

    def resized(self, frame: Box, new: Box) -> "Instance":
        """This instance of a photo of size `frame`, on a copy of size `new`, without alpha."""
        extent = self.extent.scaled(new.width / frame.width, new.height / frame.height).intersection(new)
        mask = resize(self.mask * np.uint8(255), extent.shape) > 127 if self.mask.size else np.zeros(extent.shape, bool)
        return replace(self, extent=extent, mask=mask, alpha=None)

    def paint(self, image: Array, value: int) -> None:
        image[self.extent.slices][self.mask] = value


def label_image(instances: Sequence[Instance], order: Iterable[int], frame: Box) -> Array:
    """Instance i as label i + 1, painted in `order` over 0."""
    labels = np.zeros(frame.shape, np.uint16 if len(instances) < 2**16 else np.int32)
    for index in order:
        instances[index].paint(labels, index + 1)
    return labels


def by_size(instances: Sequence[Instance]) -> list[int]:
    """The instances' indices, the largest first."""
    return sorted(range(len(instances)), key=lambda index: -instances[index].area)
