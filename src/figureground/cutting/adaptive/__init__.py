"""Adaptive figure-ground classification (Chen, Cui and Chan). Each step can be used alone."""

from figureground.cutting.adaptive.analysis import Analysis, analyse
from figureground.cutting.adaptive.distances import (
    distance_between_sets,
    distance_to_set,
    min_kl_divergence,
    min_mahalanobis,
)
from figureground.cutting.adaptive.gaussians import Gaussians, fit_gaussians
from figureground.cutting.adaptive.labelling import Candidate, label_gradually, selected
from figureground.cutting.adaptive.mean_shift import find_modes
from figureground.cutting.adaptive.patches import Patches, adaptive_patches, mean_shift_patches, to_lab

__all__ = [
    "Analysis",
    "Candidate",
    "Gaussians",
    "Patches",
    "adaptive_patches",
    "analyse",
    "distance_between_sets",
    "distance_to_set",
    "find_modes",
    "fit_gaussians",
    "label_gradually",
    "mean_shift_patches",
    "min_kl_divergence",
    "min_mahalanobis",
    "selected",
    "to_lab",
]
