"""Spectral anisotropy beside a border (Ramenahalli, Mihalas and Niebur, section II)."""

from dataclasses import dataclass

import cv2
import numpy as np

from figureground.core.arrays import Array
from figureground.core.errors import check_choice
from figureground.core.resampling import sample_at

SIZE = 33
HALF = SIZE // 2


@dataclass(frozen=True)
class Variant:
    """The choices that the paper makes or leaves open. The defaults are the paper, read literally.

    Attributes
    ----------
    band : the first and last frequency summed, in cycles over the transform's length
    hamming : whether each line is windowed
    remove_mean : whether each line loses its mean first
    zero_pad : whether the 16 samples across the border are padded to 33, to match the frequencies along it
    log : whether energies are replaced by their logarithms
    """

    band: tuple[int, int] = (3, 8)
    hamming: bool = True
    remove_mean: bool = False
    zero_pad: bool = False
    log: bool = False


PAPER = Variant()
BEST = Variant(hamming=False, log=True)  # By cross-validation on the training photos.
VARIANTS = {"paper": PAPER, "best": BEST}


def as_variant(variant: str | Variant) -> Variant:
    """The variant of that name, or itself."""
    if isinstance(variant, Variant):
        return variant
    check_choice("variant", variant, VARIANTS)
    return VARIANTS[variant]


def cut_patches(
    grey: Array, centres: Array, normals: Array, *, shift: int = 0, interpolation: int = cv2.INTER_LINEAR
) -> Array:
    """N x 33 x 33 patches of an 8-bit grey picture, each turned so that its unit normal points up.

    The middle row lies on the border. `shift` moves each half that many pixels away from it.
    """
    along = np.arange(-HALF, HALF + 1, dtype=np.float32)
    down = along + np.sign(along) * shift
    grid = np.stack([np.tile(along, SIZE), np.repeat(down, SIZE), np.ones(SIZE * SIZE, np.float32)])
    (nx, ny), (x, y) = normals.T, centres.T
    map_x, map_y = (np.stack(row, axis=1).astype(np.float32) @ grid for row in ((-ny, -nx, x), (nx, -ny, y)))
    return sample_at(grey, map_x, map_y, interpolation).reshape(-1, SIZE, SIZE)


def _transform(samples: int, length: int, frequencies: Array, variant: Variant) -> Array:
    """The windowed Fourier transform as a real matrix: samples x (cosine parts, sine parts)."""
    angles = 2 * np.pi * np.outer(np.arange(samples), frequencies) / length
    matrix = np.hstack([np.cos(angles), np.sin(angles)]) * (np.hamming(samples)[:, None] if variant.hamming else 1)
    return (matrix - matrix.mean(axis=0) * variant.remove_mean).astype(np.float32)


def oriented_spectra(patches: Array, frequencies: Array, variant: Variant = PAPER) -> Array:
    """N x 4 x frequencies: mean energy of the bottom half across and along the border, then of the top (eq. 3)."""
    across = _transform(HALF, SIZE if variant.zero_pad else HALF, frequencies, variant)
    along = _transform(SIZE, SIZE, frequencies, variant)
    spectra = []
    for half in (patches[:, HALF + 1 :], patches[:, :HALF]):
        values = half.astype(np.float32)
        columns, rows = (
            across.T @ values,
            (values.reshape(-1, SIZE) @ along).reshape(len(values), HALF, along.shape[1]),
        )
        spectra += [np.einsum("nfx,nfx->nf", columns, columns) / SIZE, np.einsum("nyf,nyf->nf", rows, rows) / HALF]
    return np.stack(spectra, axis=1).reshape(len(patches), 4, 2, len(frequencies)).sum(axis=2)


def energies(patches: Array, variant: Variant = PAPER) -> Array:
    """N x 4: the feature vector of equation 5, where the bottom half is taken for the figure."""
    totals = oriented_spectra(patches, np.arange(variant.band[0], variant.band[1] + 1), variant).sum(axis=2)
    return np.log1p(totals) if variant.log else totals


def swapped(features: Array) -> Array:
    """The features with figure and ground exchanged."""
    return features[:, [2, 3, 0, 1]]
