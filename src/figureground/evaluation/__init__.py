"""Measuring the methods on one's own labels."""

from figureground.evaluation.borders import LabelledBorders
from figureground.evaluation.cutting import evaluate, evaluate_photos
from figureground.evaluation.grabcut import grabcut
from figureground.evaluation.intervals import Interval, mean_interval, share_interval
from figureground.evaluation.result import Evaluation
from figureground.evaluation.scores import MaskScores, score_mask
from figureground.evaluation.spectral_tables import SpectralTables, evaluate_spectral, spectral_row
from figureground.evaluation.truth import Truth

__all__ = [
    "Evaluation",
    "Interval",
    "LabelledBorders",
    "MaskScores",
    "SpectralTables",
    "Truth",
    "evaluate",
    "evaluate_photos",
    "evaluate_spectral",
    "grabcut",
    "mean_interval",
    "score_mask",
    "share_interval",
    "spectral_row",
]
