"""For researchers: the spectral ownership features, and the classifier to train on one's own labels."""

from figureground.borders.spectral.estimator import SpectralClassifier
from figureground.borders.spectral.examples import figure_patches, plot_spectra
from figureground.borders.spectral.features import BEST, PAPER, Variant, cut_patches, energies, oriented_spectra
from figureground.borders.spectral.model import SpectralModel
from figureground.dataset import read_labels

__all__ = [
    "BEST",
    "PAPER",
    "SpectralClassifier",
    "SpectralModel",
    "Variant",
    "cut_patches",
    "energies",
    "figure_patches",
    "oriented_spectra",
    "plot_spectra",
    "read_labels",
]
