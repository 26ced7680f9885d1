"""Removing objects from a photo."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

import cv2
import numpy as np

from figureground import images
from figureground.core.arrays import Array, Mask
from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.masks import as_array, parse_mask
from figureground.finishing.synthesis import fill_hole
from figureground.images import ImageLike, Photo
from figureground.images.photo import from_array

# The hole is wider than the object, whose colour reaches past its outline by blur, glow and the mask's errors.
MARGIN, MIN_MARGIN = 0.015, 3  # Of the square root of its area, and in pixels.


class CutLike(Protocol):
    """What is needed of a `Cut`."""

    @property
    def photo(self) -> Photo: ...
    @property
    def matted(self) -> Instance: ...


Erasable = CutLike | Instance | Array


def _as_instance(item: object, frame: Box) -> Instance:
    if isinstance(item, Instance):
        return item
    if (array := as_array(item)) is not None:
        return Instance.trimmed(parse_mask(array, frame, "a mask"), frame)
    if not isinstance(photo := getattr(item, "photo", None), Photo):
        raise InputError(f"erase takes cuts or masks, not {type(item).__name__}; for a box, pass cut(image, box)")
    if photo.frame != frame:
        raise InputError(f"a cut is {photo.width} x {photo.height}, but the photo is {frame.width} x {frame.height}")
    return item.matted  # type: ignore[attr-defined]


def hole_round(instances: Sequence[Instance], frame: Box) -> Mask:
    """The pixels in which the objects show, and a margin round them."""
    hole = np.zeros(frame.shape, bool)
    for instance in filter(lambda each: each.area, instances):
        margin = max(MIN_MARGIN, round(MARGIN * math.sqrt(instance.area)))
        box = instance.extent.with_halo(margin, frame.shape)
        clear = Instance(instance.extent, instance.mask | (instance.opacity > 0)).on(box) == 0
        hole[box.slices] |= cv2.distanceTransform(clear.view(np.uint8), cv2.DIST_L2, 3) <= margin
    return hole


def filled(photo: Photo, hole: Mask) -> Array:
    """The photo's RGB or RGBA samples, with those of a hole made up from the rest."""
    samples = np.array(photo)
    fill_hole(samples, photo.brightened, hole)
    return samples


def erase(image: ImageLike, cuts: Erasable | Iterable[Erasable]) -> Photo:
    """Remove objects from a photo, and fill their place with texture that continues its surroundings.

    Parameters
    ----------
    image : path, bytes, binary file, Pillow image, array or Photo
        The photo.
    cuts : Cut or array, or a list of them
        Cuts of this photo, or boolean masks of its size.

    Returns
    -------
    Photo
        With the same depth, profile and resolution. Only the objects change, and a margin round each of 1.5% of its
        size, and at least 3 pixels.

    Raises
    ------
    InputError
        If a cut is of another size, or if nothing would be left to fill from.
    """
    photo = images.open(image)
    array = as_array(cuts)
    several = isinstance(cuts, Iterable) and (
        array is None or (array.ndim > 2 and array.shape[:2] != photo.frame.shape)
    )
    hole = hole_round([_as_instance(item, photo.frame) for item in (cuts if several else [cuts])], photo.frame)  # type: ignore[union-attr]
    if hole.all():
        raise InputError("the objects cover the whole photo, so there is nothing to fill their place from")
    result = from_array(filled(photo, hole))
    return replace(photo, pixels=result.pixels, opacity=result.opacity)
