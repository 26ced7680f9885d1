"""From the regions that users have to one integer label image."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from figureground import images
from figureground.core.arrays import Array
from figureground.core.errors import InputError, TooLargeError
from figureground.core.geometry import Box
from figureground.core.instance import Instance, by_size, label_image

MAX_BORDER_POINTS = 10_000_000  # 2,000 regions at 18 megapixels have about half a million.
RegionsLike = Array | str | os.PathLike[str] | bytes | Image.Image | Sequence[Array]


def _from_colours(colours: Array) -> Array:
    """Grey stays grey; a colour becomes the number 0xRRGGBB; clear pixels become 0."""
    wide = colours.astype(np.int32)
    if colours.shape[2] in (2, 4):
        wide = wide[..., :-1] * (wide[..., -1:] > 0)
    return wide[..., 0] if (wide == wide[..., :1]).all() else wide[..., 0] << 16 | wide[..., 1] << 8 | wide[..., 2]


def _check_shape(shape: tuple[int, ...], frame: Box, what: str) -> None:
    if shape != frame.shape:
        size = " x ".join(map(str, shape[::-1]))
        raise InputError(f"{what} is {size}, but the photo is {frame.width} x {frame.height}")


def _region(number: int, mask: Any, frame: Box) -> Instance:
    """A mask or a cut, kept only as far as it reaches: there may be hundreds."""
    array = np.asarray(getattr(mask, "mask", mask))
    _check_shape(array.shape, frame, f"mask {number}")
    return Instance.trimmed(array.astype(bool, copy=False), frame)


def _from_masks(masks: Iterable[Array], frame: Box) -> Array:
    """Mask i becomes label i + 1. The smaller mask takes an overlap, so that a nested one survives."""
    regions = [_region(number, mask, frame) for number, mask in enumerate(masks, 1)]
    return label_image(regions, by_size(regions), frame).astype(np.int32)


def parse_regions(regions: RegionsLike, frame: Box) -> Array:
    """An integer label image of the photo's size."""
    if isinstance(regions, str | os.PathLike | bytes):
        regions = images.read_picture(regions)
        if "jfif" in regions.info:
            raise InputError("the label image is a JPEG, whose compression blurs labels; save it as PNG")
    if isinstance(regions, Image.Image):
        regions = np.asarray(ImageOps.exif_transpose(regions))
    if not isinstance(regions, Iterable):
        raise InputError(f"regions must be a label image, its path, or a list of masks, not {regions!r}")
    if not isinstance(regions, np.ndarray) or regions.shape[1:] == frame.shape != regions.shape[:2]:
        labels = _from_masks(regions, frame)
    elif regions.dtype.kind not in "buif" or (regions.dtype.kind == "f" and not (regions % 1 == 0).all()):
        raise InputError("a label image must hold whole numbers")
    else:
        labels = _from_colours(regions) if regions.ndim == 3 and regions.shape[2] <= 4 else regions
    _check_shape(labels.shape, frame, "the label image")
    if (
        np.count_nonzero(labels[1:] != labels[:-1]) + np.count_nonzero(labels[:, 1:] != labels[:, :-1])
        > MAX_BORDER_POINTS
    ):
        raise TooLargeError(f"the regions have more than {MAX_BORDER_POINTS:,} border points; is this a label image?")
    return labels if labels.dtype.kind in "ui" else labels.astype(np.int32)
