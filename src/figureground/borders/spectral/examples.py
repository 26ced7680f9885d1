"""Training patches from a researcher's own labels, and a plot of their spectra."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from figureground import images
from figureground.borders.contours import trace
from figureground.borders.labels import RegionsLike, parse_regions
from figureground.borders.spectral.features import BEST, HALF, Variant, cut_patches, oriented_spectra
from figureground.borders.view import View
from figureground.core.arrays import Array
from figureground.core.errors import InputError, needs_extra
from figureground.images import ImageLike


def figure_patches(
    image: ImageLike,
    regions: RegionsLike,
    *,
    order: Sequence[int] | None = None,
    count: int | None = None,
    shift: int = 0,
    random_state: int = 0,
) -> Array:
    """N x 33 x 33 grey patches along the regions' borders, each with the figure at the bottom.

    Parameters
    ----------
    regions : a mask, a list of masks, or a label image or its path; see also `read_labels`
    order : the labels from back to front; by default a higher label is in front, so the inside of a mask is figure
    count : how many patches to draw at random; by default one about every 7 working pixels
    shift : how many pixels to move each half away from the border
    """
    photo = images.open(image)
    contours, view = trace(parse_regions(regions, photo.frame)), View.of(photo.rgb)
    places = {name: place for place, name in enumerate(contours.names.tolist() if order is None else order)}
    if missing := set(contours.names.tolist()) - set(places):
        raise InputError(f"order lacks the labels {sorted(missing)[:10]}")
    first, second = np.array([places[name] for name in contours.names.tolist()])[contours.sides.T]
    normals = contours.normals * np.sign(first - second)[:, None]
    chosen = np.random.default_rng(random_state).permutation(len(normals))[:count]
    return cut_patches(view.grey, view.locate(contours.sites[chosen]), normals[chosen], shift=shift)


def plot_spectra(patches: Array, variant: Variant = BEST) -> Any:
    """A Matplotlib figure of the mean spectra of figure and ground, across and along the border."""
    with needs_extra("research"):
        from matplotlib.figure import Figure

    if not len(patches):
        raise InputError("there are no patches to plot")

    class Shown(Figure):
        def _repr_png_(self) -> bytes:
            self.savefig(buffer := io.BytesIO(), format="png")
            return buffer.getvalue()

    figure = Shown(figsize=(9, 3.5), layout="constrained")
    for column, (axes, name) in enumerate(zip(figure.subplots(1, 2, sharey=True), ("across", "along"), strict=True)):
        frequencies = np.arange(1, (HALF if column or variant.zero_pad else HALF // 2) + 1)
        spectra = np.exp(np.log1p(oriented_spectra(patches, frequencies, variant)).mean(axis=0))
        axes.semilogy(frequencies, spectra[column], label="figure")
        axes.semilogy(frequencies, spectra[column + 2], label="ground")
        axes.axvspan(*variant.band, color="0.92", zorder=0)
        axes.set(title=f"{name} the border", xlabel="frequency (cycles)", ylabel="geometric mean energy")
        axes.legend()
    return figure
