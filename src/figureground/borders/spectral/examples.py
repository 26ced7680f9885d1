"""Training patches from a researcher's own labels, and a plot of their spectra."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from figureground import images
from figureground.borders.contours import trace
from figureground.borders.labels import RegionsLike, parse_regions
from figureground.borders.spectral.features import HALF, VARIANTS, Variant, as_variant, oriented_spectra
from figureground.borders.spectral.model import check_working_side
from figureground.borders.spectral.sampling import choose_places
from figureground.core.arrays import Array
from figureground.core.errors import InputError, needs_extra
from figureground.images import ImageLike


def figure_patches(
    image: ImageLike,
    regions: RegionsLike,
    *,
    order: Sequence[int] | None = None,
    count: int | None = None,
    straddle: float = 0,
    shift: int = 0,
    working_side: int | None = None,
    random_state: int = 0,
) -> Array:
    """N x 33 x 33 grey patches along the regions' borders, each with the figure at the bottom.

    Parameters
    ----------
    image : path, bytes, binary file, Pillow image, array or Photo
    regions : array, list of masks or path
        A mask, masks, or a label image; see also `read_labels`.
    order : sequence of int, optional
        The labels from back to front. By default a higher label is in front, so the inside of a mask is figure.
    count : int, optional
        How many border points to draw at random. By default there is a patch about every 7 pixels.
    straddle : float
        Take only patches of which at least this share shows the right region in each half, such as 0.9.
    shift : int
        How many pixels to move each half away from the border.
    working_side : int, optional
        Scale the photo first, so that its longer side is this. By default patches are of its own pixels.
        Give `SpectralClassifier` the same value.
    random_state : int
        Seeds the draw.
    """
    photo = images.open(image)
    check_working_side(working_side)
    if not 0 <= straddle <= 1 or (count or 0) < 0:
        raise InputError(f"straddle must be from 0 to 1 and count not negative, not {straddle} and {count}")
    contours = trace(parse_regions(regions, photo.frame), working_side or max(photo.frame.shape))
    ranks = {name: rank for rank, name in enumerate(contours.names.tolist() if order is None else order)}
    if missing := set(contours.names.tolist()) - set(ranks):
        raise InputError(f"order lacks the labels {sorted(missing)[:10]}")
    first, second = np.array([ranks[name] for name in contours.names.tolist()])[contours.pairs.T]
    rng = np.random.default_rng(random_state)
    return choose_places(photo.rgb, contours, first - second, count=count, straddle=straddle, rng=rng).patches(
        shift=shift
    )


def plot_spectra(patches: Array, variant: str | Variant = "best") -> Any:
    """A Matplotlib figure of the mean spectra of figure and ground, across and along the border.

    Parameters
    ----------
    patches : array
        N x 33 x 33, with the figure at the bottom.
    variant : {"best", "paper"} or Variant
        How the spectra are computed. The title names it.
    """
    variant = as_variant(variant)
    with needs_extra("research"):
        from matplotlib.figure import Figure

    if not len(patches):
        raise InputError("there are no patches to plot")

    class Shown(Figure):
        def _repr_png_(self) -> bytes:
            self.savefig(buffer := io.BytesIO(), format="png")
            return buffer.getvalue()

    figure = Shown(figsize=(9, 3.5), layout="constrained")
    title = next((f'variant "{name}"' for name, known in VARIANTS.items() if known == variant), repr(variant))
    figure.suptitle(f"{len(patches):,} patches, {title}")
    for column, (axes, name) in enumerate(zip(figure.subplots(1, 2, sharey=True), ("across", "along"), strict=True)):
        frequencies = np.arange(1, (HALF if column or variant.zero_pad else HALF // 2) + 1)
        spectra = np.exp(np.log1p(oriented_spectra(patches, frequencies, variant)).mean(axis=0))
        axes.semilogy(frequencies, spectra[column], label="figure")
        axes.semilogy(frequencies, spectra[column + 2], label="ground")
        axes.axvspan(*variant.band, color="0.92", zorder=0)
        axes.set(title=f"{name} the border", xlabel="frequency (cycles)", ylabel="geometric mean energy")
        axes.legend()
    return figure
