"""A scene's pixels, as the layered file formats are written from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from figureground.core.arrays import Array
from figureground.core.geometry import Box, reframe
from figureground.core.instance import Instance
from figureground.finishing.colours import clean_colours
from figureground.finishing.cutout import Cutout
from figureground.finishing.erasing import filled, hole_round
from figureground.images import Photo
from figureground.images.pixels import full_scale, in_depth_of, strips

SPARE = 0.1  # A layer holds this share of its size more of the photo on each side, for its mask to reveal.


@dataclass(frozen=True)
class Raster:
    """One layer: the `colours` and `opacity` of a `box` of the photo, and the `mask` that shows the object alone."""

    name: str
    box: Box
    colours: Array
    opacity: Array | None = None
    mask: Array | None = None

    @classmethod
    def of(cls, name: str, photo: Photo, box: Box, mask: Array | None = None) -> "Raster":
        return cls(
            name, box, photo.pixels[box.slices], None if photo.opacity is None else photo.opacity[box.slices], mask
        )

    def cleaned(self) -> "Raster":
        """With the background's colour taken out of the soft edge, as an object that will be moved needs."""
        if self.mask is None or self.opacity is not None:
            return self
        return replace(self, colours=clean_colours(self.colours, self.mask))

    def rgba(self) -> Array:
        """The layer with its mask applied, and nothing under what that hides."""
        rgba = cv2.cvtColor(self.colours, cv2.COLOR_RGB2RGBA)
        if self.opacity is not None:
            rgba[..., 3] = self.opacity
        for rows in strips(rgba.shape) if (mask := self.mask) is not None else []:
            rgba[rows, :, 3] = np.minimum(rgba[rows, :, 3], mask[rows])  # type: ignore[index]
            rgba[rows] = cv2.copyTo(rgba[rows], (rgba[rows, :, 3] > 0).view(np.uint8))
        return rgba


def object_raster(name: str, photo: Photo, instance: Instance, labels: Array, label: int, in_front: Array) -> Raster:
    """The layer of the object with a label. `in_front` says of each label whether it hides this one."""
    extent = instance.extent
    box = extent.with_halo(round(SPARE * max(extent.shape)), photo.frame.shape)
    mask, owners = in_depth_of(photo.pixels, reframe(instance.opacity, extent, box)), labels[box.slices]
    for rows in strips(mask.shape):
        mask[rows] *= ~in_front.take(owners[rows])
    if photo.opacity is not None:
        # Where the photo is itself translucent, two layers would add up, so one alone takes the pixel.
        sheer = photo.opacity[box.slices] < full_scale(mask)
        mask[sheer] = (owners[sheer] == label) * full_scale(mask)
    return Raster.of(name, photo, box, mask)


def background_raster(photo: Photo, objects: Sequence[Raster], erased: Sequence[Instance]) -> Raster:
    """The photo with the `erased` objects filled in, but only under the layers, so that the flattened stack stays."""
    background, cover = Raster.of("Background", photo, photo.frame), np.zeros(photo.frame.shape, photo.pixels.dtype)
    for each in objects:
        assert each.mask is not None
        cv2.add(cover[each.box.slices], each.mask, cover[each.box.slices])
    if (hole := hole_round(erased, photo.frame)).any() and not hole.all():
        # Through a soft edge the real background shows, so it is kept there, less the object's colour.
        colours = clean_colours(photo.pixels, ~cover)
        Cutout(photo.frame, filled(photo, hole)[..., :3], cover).paste(colours)
        background = replace(background, colours=colours)
    if photo.opacity is not None:
        taken = (cover > 0) & (photo.opacity < full_scale(photo.opacity))
        background = replace(background, opacity=photo.opacity * ~taken, colours=background.colours * ~taken[..., None])
    return background
