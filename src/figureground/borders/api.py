"""`ownership`: the user's arguments are checked here, and trusted below."""

from dataclasses import replace

import numpy as np

from figureground import images
from figureground.borders import classifier
from figureground.borders.contours import Contours, trace
from figureground.borders.labels import RegionsLike, parse_regions
from figureground.borders.photo_cues import site_energies
from figureground.borders.regions import find_regions
from figureground.borders.result import Borders
from figureground.borders.spectral.model import ModelLike, SpectralModel, as_model
from figureground.borders.view import View
from figureground.core.errors import InputError, TooLargeError, check_choice
from figureground.images import ImageLike

METHODS = ("combined", "spectral")
MAX_REGIONS, MAX_SITES = 20_000, 200_000  # 2,000 compact regions have about 10,000 sites.


def _checked(contours: Contours) -> Contours:
    if len(contours.names) > MAX_REGIONS or len(contours.sites) > MAX_SITES:
        raise TooLargeError(
            f"{len(contours.names):,} regions with {len(contours.sites):,} stretches of border are past the limit "
            f"of {MAX_REGIONS:,} and {MAX_SITES:,}; is this a label image?"
        )
    return contours


def ownership(
    image: ImageLike,
    regions: RegionsLike | None = None,
    *,
    method: str = "combined",
    model: ModelLike | None = None,
) -> Borders:
    """Decide which side of each border between regions is in front.

    Parameters
    ----------
    image : path, bytes, binary file, Pillow image, array or Photo
        The photo.
    regions : array, path or list of masks, optional
        An integer label image; or masks, which get the labels 1, 2, ... and leave 0 for the rest.
        Without it, regions are found in the photo.
    method : {"combined", "spectral"}
        All cues, or that of Ramenahalli, Mihalas and Niebur alone.
    model : SpectralClassifier, SpectralModel or path, optional
        For "spectral": your own, in place of the one that ships.
    """
    check_choice("method", method, METHODS)
    if model is not None and method != "spectral":
        raise InputError('a model goes with method="spectral"')
    photo = images.open(image)
    view = View.of(photo.rgb)
    contours = _checked(trace(find_regions(view) if regions is None else parse_regions(regions, photo.frame)))
    if not len(contours.pairs):
        return Borders(contours, view, np.zeros(0))
    if method == "combined":
        return Borders(contours, view, classifier.pair_odds(contours, view))
    chosen = SpectralModel.shipped() if model is None else as_model(model)
    side = chosen.working_side or max(photo.frame.shape)
    scaled = view if side == contours.working_side else View.of(photo.rgb, side)
    features = site_energies(replace(contours, working_side=side), scaled, chosen.variant)
    return Borders(contours, view, chosen.pooled_odds(contours, features))
