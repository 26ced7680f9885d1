"""An object's colours and alpha, apart from its photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import cv2
import numpy as np

from figureground.core.arrays import Array
from figureground.core.geometry import Box, bounding_box, reframe
from figureground.core.instance import Instance
from figureground.finishing.colours import clean_colours
from figureground.images import Photo
from figureground.images.pixels import composite, full_scale, in_depth_of, on_strips

CONTEXT = 16  # Pixels round the object, from which the background's colour is learnt.
ALIASING_FROM = 1.3  # Shrinking by more than this needs a filter that averages.


@dataclass(frozen=True, eq=False)
class Cutout:
    """RGB `colours` and straight `alpha`, of one depth, that cover a `box` of a photo or of a canvas."""

    box: Box
    colours: Array
    alpha: Array

    def part(self, box: Box) -> "Cutout":
        """As much of it as lies in a box."""
        box = box.intersection(self.box)
        slices = box.within(self.box).slices
        return Cutout(box, self.colours[slices], self.alpha[slices])

    def moved(self, dx: int, dy: int) -> "Cutout":
        return replace(self, box=self.box.moved(dx, dy))

    def paste(self, canvas: Array) -> None:
        """Lay it over an RGB or RGBA canvas, in place."""
        part = self.part(Box.of(canvas.shape))
        under = canvas[part.box.slices]
        if part.box.area:
            on_strips(lambda rows: composite(under[rows], part.colours[rows], part.alpha[rows]), under.shape)

    def resized(self, box: Box) -> "Cutout":
        """Resampled to cover another box, with premultiplied alpha, so that hidden colours leave no fringe."""
        result = self
        while result.box.height >= 2 * box.height and result.box.width >= 2 * box.width:
            result = _resampled(result, Box(0, 0, result.box.width // 2, result.box.height // 2), cv2.INTER_LINEAR)
        if result.box.shape == box.shape:
            return replace(result, box=box)
        return _resampled(
            result, box, cv2.INTER_AREA if result.box.width > ALIASING_FROM * box.width else cv2.INTER_CUBIC
        )


def _taps(at: Array, old: int, new: int) -> list[tuple[Array, Array]]:
    """Along one axis, the two old pixels between which each new one lies, with their weights."""
    position = ((at + 0.5) * (old / new) - 0.5).clip(0, old - 1)
    first = position.astype(np.intp)
    weight = (position - first).astype(np.float32)
    return [(first, 1 - weight), (np.minimum(first + 1, old - 1), weight)]


def _resampled(cutout: Cutout, box: Box, interpolation: int) -> Cutout:
    """Among solid pixels, premultiplying changes nothing, so it is done along the edge alone."""
    colours = cutout.colours
    if interpolation == cv2.INTER_AREA:  # OpenCV vectorises this filter only for halving.
        colours = cv2.resize(colours, (2 * box.width, 2 * box.height), interpolation=cv2.INTER_LINEAR)
    colours = cv2.resize(colours, box.shape[::-1], interpolation=interpolation)
    alpha = cv2.resize(cutout.alpha, box.shape[::-1], interpolation=cv2.INTER_LINEAR)
    inside = alpha
    if interpolation != cv2.INTER_LINEAR:  # The other filters reach a pixel further.
        inside = cv2.resize(cv2.erode(cutout.alpha, None), box.shape[::-1], interpolation=cv2.INTER_LINEAR)  # type: ignore[call-overload]

    def redo_edge(rows: slice) -> None:
        edge = (alpha[rows] > 0) & (inside[rows] < full_scale(alpha))
        y, x = np.divmod(np.flatnonzero(edge), box.width)
        total, weights = np.zeros((len(y), 3), np.float32), np.full(len(y), 1e-9, np.float32)
        for row, down in _taps(y + rows.start, cutout.box.height, box.height):
            for column, across in _taps(x, cutout.box.width, box.width):
                weight = down * across * cutout.alpha[row, column]
                total += weight[:, None] * cutout.colours[row, column]
                weights += weight
        colours[rows][y, x] = total / weights[:, None] + 0.5

    on_strips(redo_edge, box.shape)
    return Cutout(box, colours, alpha)


def cut_out(photo: Photo, instance: Instance) -> Cutout:
    """An instance in the photo's depth, as far as it is visible, with the background's colour taken out of its edge."""
    opacity, extent = instance.opacity, instance.extent
    visible = (bounding_box(opacity) or Box(0, 0, 0, 0)).moved(extent.x0, extent.y0)
    box = visible.with_halo(CONTEXT, photo.frame.shape)
    colours, alpha = photo.pixels[box.slices], in_depth_of(photo.pixels, reframe(opacity, extent, box))
    if photo.opacity is not None:
        alpha = cv2.multiply(alpha, photo.opacity[box.slices], scale=1 / full_scale(alpha))
        visible = (bounding_box(alpha > 0) or Box(0, 0, 0, 0)).moved(box.x0, box.y0)
    elif instance.alpha is not None and visible.area:
        colours = clean_colours(colours, alpha)
    return Cutout(box, colours, alpha).part(visible)


def combine(instances: Sequence[Instance]) -> Instance:
    """One or more instances as one, to be finished together."""
    extent = reduce(Box.union, (instance.extent for instance in instances))
    mask, alpha = np.zeros(extent.shape, bool), np.zeros(extent.shape, np.uint8)
    for instance in instances:
        slices = instance.extent.within(extent).slices
        mask[slices] |= instance.mask
        # Neighbours share the pixels of their border, so their alphas add up to a solid seam.
        alpha[slices] += np.minimum(instance.opacity, 255 - alpha[slices])
    return Instance(extent, mask, alpha)
