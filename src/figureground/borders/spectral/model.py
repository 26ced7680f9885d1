"""A fitted spectral classifier as plain arrays. Using one needs no scikit-learn."""

import io
import os
import zipfile
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from figureground.borders.contours import WORKING_SIDE, Contours
from figureground.borders.spectral.features import SIZE, Variant, swapped
from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.core.files import PathLike, write_atomically
from figureground.models import WEIGHTS

FORMAT_VERSION = 2
ODDS_PER_MARGIN = 1.7  # Log odds for each unit of a border's mean SVM margin, fitted on training photos.
MAX_WORKING_SIDE = 10_000
_BLOCK = 512  # Rows of the kernel matrix held at once.


def check_working_side(side: int | None) -> None:
    if side is not None and not (isinstance(side, int | np.integer) and SIZE <= side <= MAX_WORKING_SIDE):
        raise InputError(f"working_side must be None or a whole number from {SIZE} to {MAX_WORKING_SIDE}, not {side!r}")


@dataclass(frozen=True)
class SpectralModel:
    """An RBF support vector machine on standardised energies (equations 7 and 11).

    `working_side` is the longer side to which photos are scaled before patches are cut; None for their own pixels.
    """

    variant: Variant
    mean: Array
    deviation: Array
    support: Array
    coefficients: Array
    intercept: float
    gamma: float
    working_side: int | None = None

    def margin(self, features: Array) -> Array:
        """Positive where the bottom half of a patch is the figure."""
        precision = np.result_type(features, np.float32)
        points = ((features - self.mean) / self.deviation).astype(precision)
        support, coefficients = self.support.astype(precision), self.coefficients.astype(precision)
        margins = np.empty(len(points))
        for at in range(0, len(points), _BLOCK):
            block = points[at : at + _BLOCK]
            gaps = np.square(block).sum(axis=1)[:, None] - 2 * block @ support.T + np.square(support).sum(axis=1)
            margins[at : at + _BLOCK] = np.exp(-float(self.gamma) * gaps) @ coefficients
        return margins + self.intercept

    def balanced_margin(self, features: Array) -> Array:
        """The margin less that of the swapped patch, halved, so that swapping the sides negates it."""
        return (self.margin(features) - self.margin(swapped(features))) / 2

    def pooled_odds(self, contours: Contours, features: Array) -> Array:
        """The log odds that the first region of each pair is in front, from the patches along its border."""
        return ODDS_PER_MARGIN * contours.pooled(self.balanced_margin(features))

    def save(self, path: PathLike) -> Path:
        """Write a NumPy .npz file."""
        arrays, buffer = asdict(self), io.BytesIO()
        arrays["working_side"] = self.working_side or 0
        np.savez(buffer, version=FORMAT_VERSION, **arrays.pop("variant"), **arrays)
        return write_atomically(path, buffer.getvalue())

    @classmethod
    def load(cls, path: PathLike) -> "SpectralModel":
        """Read a file that `save` wrote, in this or an earlier version. Nothing is unpickled."""
        try:
            with np.load(path, allow_pickle=False) as file:
                saved = {name: array if array.ndim else array.item() for name, array in file.items()}
            if (version := saved.pop("version")) not in (1, FORMAT_VERSION):
                raise ValueError(f"its format version is {version}; upgrade figureground")
            # Version 1 scaled every photo.
            saved["working_side"] = WORKING_SIDE if version == 1 else saved["working_side"] or None
            check_working_side(saved["working_side"])
            options = {name: saved.pop(name) for name in asdict(Variant())}
            return cls(Variant(band=tuple(options.pop("band").tolist()), **options), **saved)
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is not a spectral model: {error}") from error

    @staticmethod
    @cache
    def shipped() -> "SpectralModel":
        return SpectralModel.load(WEIGHTS / "spectral.npz")


class Fitted(Protocol):
    model_: SpectralModel


ModelLike = SpectralModel | Fitted | PathLike


def as_model(model: ModelLike) -> SpectralModel:
    """The model of a fitted classifier, of a file, or itself."""
    found = SpectralModel.load(model) if isinstance(model, str | os.PathLike) else getattr(model, "model_", model)
    if not isinstance(found, SpectralModel):
        raise InputError(f"model must be a fitted SpectralClassifier, a SpectralModel or its file, not {model!r}")
    if np.shape(found.support)[1:] != (4,):
        raise InputError("the model was trained on features of your own, not on patches or their four energies")
    return found
