"""Patches on the Berkeley borders."""

import cv2
import numpy as np

from figureground.borders.spectral.sampling import Places, choose_places
from figureground.core.arrays import Array
from figureground.evaluation.spectral_tables import owned_borders
from training.data.borders import labelled_photos


def berkeley(per_photo: int | None, part: str = "train", *, straddle: float = 0, seed: int = 0) -> list[Places]:
    """Random places on each photo's labelled borders; with None, one about every 7 pixels."""
    rng = np.random.default_rng(seed)
    return [
        choose_places(*owned_borders(photo), count=per_photo, straddle=straddle, rng=rng)
        for photo in labelled_photos(part)
    ]


def patches_of(places: list[Places], *, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return np.vstack([each.patches(interpolation=interpolation) for each in places])
