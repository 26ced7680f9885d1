"""The two databases of patches on which the spectral paper is reproduced."""

from dataclasses import dataclass

import cv2
import numpy as np

from figureground.borders.contours import Contours, trace
from figureground.borders.spectral.features import HALF, cut_patches
from figureground.borders.view import View
from figureground.core.arrays import RGB, Array
from training.data.borders import labelled_photos
from training.data.sets import examples


@dataclass(frozen=True)
class Places:
    """Where one photo's patches lie. `normals` point to the ground; `straightness` is 1 on a straight border."""

    grey: Array
    centres: Array
    normals: Array
    straightness: Array
    contour: Array


def _places(rgb: RGB, contours: Contours, lead: Array, count: int | None, rng: np.random.Generator) -> Places:
    """`lead` is positive for the pairs whose first region is figure, and 0 for those without a label."""
    sign, view = np.sign(lead)[contours.pair_of_site], View.of(rgb)
    chances = np.abs(sign) * contours.lengths
    size = min(count or len(sign), np.count_nonzero(chances))
    chosen = rng.choice(len(sign), size, replace=False, p=chances / chances.sum())
    along, down = (offset.ravel() for offset in np.meshgrid(np.arange(-HALF, HALF + 1, 4), [-14, -8, -2, 2, 8, 14]))
    normals = contours.normals[:, None]
    first, second = contours.memberships(normals[..., ::-1] * (-1, 1) * along[:, None] - normals * down[:, None])
    straightness = np.where(down > 0, first, second).mean(axis=1)
    oriented = contours.normals * sign[:, None]
    return Places(
        view.grey,
        view.locate(contours.sites[chosen]),
        oriented[chosen],
        straightness[chosen],
        contours.pair_of_site[chosen],
    )


def berkeley(per_photo: int | None, part: str = "train", seed: int = 0) -> list[Places]:
    """Random places on the labelled borders; with None, all of them."""
    rng = np.random.default_rng(seed)
    photos = [photo for photo in labelled_photos(part) if photo.votes().any()]
    return [_places(p.rgb, p.contours, np.subtract(*p.votes().T), per_photo, rng) for p in photos]


def outlines(photos: int = 587, per_photo: int = 3, seed: int = 0) -> list[Places]:
    """The stand-in for LabelMe: objects' outlines, with the inside as figure."""
    rng, rows = np.random.default_rng(seed), examples("train/ecssd") + examples("train/pascal_s")
    chosen = (rows[index] for index in rng.choice(len(rows), photos, replace=False))
    return [
        _places(row.rgb(), trace(row.truth()[0].astype(np.uint8)), np.array([-1]), per_photo, rng) for row in chosen
    ]


def patches_of(places: list[Places], *, shift: int = 0, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return np.vstack(
        [cut_patches(p.grey, p.centres, p.normals, shift=shift, interpolation=interpolation) for p in places]
    )


def photo_numbers(places: list[Places]) -> Array:
    return np.repeat(np.arange(len(places)), [len(p.centres) for p in places])
