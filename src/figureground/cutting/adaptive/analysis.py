"""The paper's method from end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from figureground import images
from figureground.core.arrays import Array, Floats, Mask
from figureground.core.errors import InputError, TooLargeError, check_choice
from figureground.core.resampling import resize, resize_labels
from figureground.cutting.adaptive.distances import DISTANCES
from figureground.cutting.adaptive.gaussians import POSITION_FLOORS, fit_gaussians
from figureground.cutting.adaptive.labelling import Candidate, label_gradually
from figureground.cutting.adaptive.patches import (
    INITIAL_BANDWIDTHS,
    Patches,
    adaptive_patches,
    mean_shift_patches,
    to_lab,
)
from figureground.cutting.adaptive.window import shape_within
from figureground.images import ImageLike

MAX_PIXELS = 100_000
MAX_PATCHES = 5_000  # The distances between them are N x N.


@dataclass(frozen=True, eq=False)
class Analysis:
    """Each step of the method. The arrays are at working size.

    Attributes
    ----------
    lab : array
        The picture in Lab.
    background : array
        The pixels that were known to be background.
    initial, patches : Patches
        Before and after the bandwidths were adapted; one object if they were not.
    candidates : list of Candidate
        The trials on both.
    shape : tuple of int
        The image's own rows and columns.
    """

    lab: Floats
    background: Mask
    initial: Patches
    patches: Patches
    candidates: list[Candidate]
    shape: tuple[int, ...]

    def mask_of(self, candidate: Candidate) -> Mask:
        """A candidate's figure, at the image's own size."""
        return resize(candidate.figure[candidate.patches.labels] * np.uint8(255), self.shape) > 127


def _positive(name: str, values: Any, shape: tuple[int, ...] | None, wanted: str) -> Array:
    """Positive finite numbers of a given shape, or any row of them."""
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    fits = numbers.ndim == 1 and numbers.size if shape is None else numbers.shape == shape
    if not fits or not (np.isfinite(numbers) & (numbers > 0)).all():
        raise InputError(f"{name} must be {wanted}, not {str(values)[:60]!r}")
    return numbers


def _at_working_size(name: str, values: Any, own: tuple[int, ...], working: tuple[int, ...]) -> Array:
    array = np.asarray(values)
    if array.shape != own:
        raise InputError(f"{name} must have the image's shape, {own}, not {array.shape}")
    return resize_labels(array, working)


def analyse(
    image: ImageLike,
    background: Mask,
    *,
    distances: Sequence[str] = tuple(DISTANCES),
    bandwidths: tuple[float, float] = INITIAL_BANDWIDTHS,
    adapt: bool = True,
    min_size: int | None = None,
    thresholds: Sequence[float] | Array | None = None,
    position_floors: Sequence[float] = POSITION_FLOORS,
    patches: Patches | Array | None = None,
    max_pixels: int = MAX_PIXELS,
) -> Analysis:
    """Label an image's patches from a mask of known background (Chen, Cui and Chan, section 2).

    Parameters
    ----------
    image : path, bytes, binary file, Pillow image, array or Photo
    background : array
        True where the image is known to be background.
    distances : sequence of {"D_K", "D_M"}
    bandwidths : (hs, hr)
        The initial ones, in working pixels and Lab units.
    adapt : bool
        Whether to make patches again, with bandwidths measured from the first ones.
    min_size : int, optional
        The working pixels of the smallest patch; 20 by default.
    thresholds : sequence of float, optional
        One for each trial: see `label_gradually`.
    position_floors : sequence of float
        The trials run once with each of these added to the variances of x and y, in squared working pixels.
    patches : Patches or array, optional
        Your own, such as superpixels, in place of mean shift: a label image of the image's size.
    max_pixels : int
        A larger image is shrunk to this. The default bandwidths suit about 30,000.

    Raises
    ------
    InputError
        For an argument that cannot be used, or more than 5,000 patches.
    """
    names = [distances] if isinstance(distances, str) else distances
    for name in names:
        check_choice("a distance", name, DISTANCES)
    hs, hr = _positive("bandwidths", bandwidths, (2,), "two positive numbers, hs and hr").tolist()
    if min_size is not None:
        min_size = int(_positive("min_size", min_size, (), "a positive number"))
    if thresholds is not None:
        thresholds = _positive("thresholds", thresholds, None, "a list of positive numbers")
    floors = _positive("position_floors", position_floors, None, "a list of positive numbers")
    rgb = images.open(image).rgb
    own = rgb.shape[:2]
    working = shape_within(own, float(_positive("max_pixels", max_pixels, (), "a positive number")))
    background, lab = _at_working_size("background", background, own, working) != 0, to_lab(resize(rgb, working))
    if not background.any():
        raise InputError("background marks no pixel at the working size, so there is no prior to start from")

    if patches is not None:
        labels = _at_working_size("patches", getattr(patches, "labels", patches), own, working)
        initial = adapted = Patches(np.unique(labels, return_inverse=True)[1].reshape(working))
    elif adapt:
        initial, adapted = adaptive_patches(lab, (hs, hr), min_size=min_size)
    else:
        initial = adapted = mean_shift_patches(lab, hs, hr, min_size=min_size)

    candidates = []
    for each in dict.fromkeys([adapted, initial]):
        if each.count > MAX_PATCHES:
            raise TooLargeError(f"{each.count:,} patches are past the limit of {MAX_PATCHES:,}; raise min_size")
        gaussians, prior = fit_gaussians(lab, each.labels), each.sums(background) > 0
        for name, floor in product(names, floors):
            between = DISTANCES[name](gaussians.with_position_floor(floor))
            candidates += label_gradually(name, between, prior, each, thresholds)
    return Analysis(lab, background, initial, adapted, candidates, own)
