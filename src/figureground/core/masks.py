"""Masks as people and other libraries give them."""

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.errors import InputError
from figureground.core.geometry import Box


def as_array(item: object) -> Array | None:
    """The values of an array, a tensor or a Pillow image, without a last axis of one. None for anything else."""
    if not (hasattr(item, "__array__") or hasattr(item, "__array_interface__")):
        return None
    try:
        array = np.asarray(item)
    except (TypeError, RuntimeError) as error:  # A tensor on a GPU, or with a gradient.
        raise InputError(f"the {type(item).__name__} cannot be read as an array: {error}") from error
    return array[..., 0] if array.shape[2:] == (1,) else array


def parse_mask(array: Array, frame: Box, what: str) -> Mask:
    """The pixels that are not 0, of an array that must have the size of the photo's `frame`."""
    if array.ndim != 2:
        raise InputError(f"{what} must be height x width, with one value a pixel, not of shape {array.shape}")
    if array.shape != frame.shape:
        rows, columns = array.shape
        raise InputError(f"{what} is {columns} x {rows}, but the photo is {frame.width} x {frame.height}")
    # Scores are nowhere exactly 0, so they would mark the whole photo.
    if array.dtype.kind == "f" and array.min() != 0 and not (array == 1).all():
        raise InputError(f"{what} holds probabilities, logits or NaN; compare it with a threshold, as in mask > 0.5")
    return array if array.dtype == bool else array != 0
