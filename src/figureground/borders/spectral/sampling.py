"""Where on the borders patches are cut (Ramenahalli, Mihalas and Niebur, section IV)."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from figureground.borders.contours import Contours
from figureground.borders.spectral.features import HALF, cut_patches
from figureground.borders.view import View
from figureground.core.arrays import RGB, Array

_PROBES = np.stack(np.meshgrid(np.arange(-HALF, HALF + 1, 4), [-15, -11, -7, -3, 3, 7, 11, 15])).reshape(2, -1)
_BLOCK = 2048  # Border points tried at a time, until enough of them straddle.


@dataclass(frozen=True)
class Places:
    """Where patches lie in one grey picture. `normals` point to the ground, and `pairs` number their borders."""

    grey: Array
    centres: Array
    normals: Array
    pairs: Array

    def patches(self, *, shift: int = 0, interpolation: int = cv2.INTER_LINEAR) -> Array:
        """N x 33 x 33, with the figure at the bottom. The options are those of `cut_patches`."""
        return cut_patches(self.grey, self.centres, self.normals, shift=shift, interpolation=interpolation)


def straddling(contours: Contours) -> Array:
    """For each site, the share of its patch in which each half shows its own region. Past the photo's edge is none."""
    along, down = _PROBES[..., None]
    offsets = contours.normals[:, None, ::-1] * (-1, 1) * along - contours.normals[:, None] * down
    first, second = contours.memberships(offsets)
    probes = contours.sites[:, None] + offsets * contours.scale
    on_photo = ((probes > -0.5) & (probes < np.subtract(contours.labels.shape[::-1], 0.5))).all(axis=2)
    return (np.where(down[:, 0] > 0, first, second) & on_photo).mean(axis=1)


def choose_places(
    rgb: RGB, contours: Contours, leads: Array, *, count: int | None, straddle: float, rng: np.random.Generator
) -> Places:
    """`count` border points drawn without replacement, or else all sites, at the contours' working scale.

    `leads` is positive for the pairs whose first region is figure, and 0 for those without a label.
    Only places whose patch is `straddling` to at least that share are taken.
    """
    points, pairs = (
        (contours.sites, contours.pair_of_site) if count is None else (contours.points, contours.pair_of_point)
    )
    crossings = contours.crossings / contours.lengths[:, None] if count is None else np.zeros_like(points)

    def at(chosen: Array) -> Contours:
        ones = np.ones(len(chosen))
        return replace(
            contours, sites=points[chosen], pair_of_site=pairs[chosen], lengths=ones, crossings=crossings[chosen]
        )

    order = rng.permutation(np.flatnonzero(leads[pairs]))
    if straddle:
        kept = order[:0]
        for block in np.split(order, range(_BLOCK, len(order), _BLOCK)):
            kept = np.append(kept, block[straddling(at(block)) >= straddle])
            if count is not None and len(kept) >= count:
                break
        order = kept
    found, view = at(order[:count]), View.of(rgb, contours.working_side)
    normals = found.normals * np.sign(leads[found.pair_of_site])[:, None]
    return Places(view.grey, view.locate(found.sites), normals, found.pair_of_site)
