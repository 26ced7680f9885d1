"""Gradual labelling and score optimisation (Chen, Cui and Chan, section 2.3)."""

from dataclasses import dataclass

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.compiling import kernel
from figureground.cutting.adaptive.distances import distance_between_sets, distance_to_set

THRESHOLD_RANGE = 5.0, 50.0  # Chen and Chan (2015).
TRIALS = 12  # For each distance. Neighbouring thresholds mostly give the same labelling.


@dataclass(frozen=True)
class Candidate:
    """One of the paper's labellings of the patches.

    Attributes
    ----------
    distance : "D_K" or "D_M"
    threshold : patches farther than this from the background prior were the first figure
    figure : whether each patch is figure
    soft : how much nearer each patch is to the figure than to the prior, from 0 to 1
    score : the mean over the figure's area of its distance to the ground (equation 5)
    margin : the distance between figure and ground (equation 6)
    """

    distance: str
    threshold: float
    figure: Mask
    soft: Array
    score: float
    margin: float


def thresholds(to_prior: Array) -> Array:
    """Midpoints between the sorted distances to the prior, spread evenly over the range on a log scale."""
    levels = np.unique(np.append(to_prior[np.isfinite(to_prior)], 0))
    midpoints = (levels[1:] + levels[:-1]) / 2
    if not len(midpoints):
        return midpoints
    wanted = np.geomspace(*THRESHOLD_RANGE, TRIALS)
    return np.unique(midpoints[np.clip(np.searchsorted(levels, wanted) - 1, 0, len(midpoints) - 1)])


@kernel
def _grow(distances: Array, order: Array, to_prior: Array, figure: Mask, to_figure: Array) -> None:
    """Visit the patches in `order`; each joins the figure if it is nearer to that than to the prior."""
    for patch in order:
        if figure[patch] or to_figure[patch] < to_prior[patch]:
            figure[patch] = True
            for other in range(len(figure)):
                if other != patch:
                    to_figure[other] = min(to_figure[other], distances[patch, other])


def label_gradually(name: str, distances: Array, prior: Mask, areas: Array) -> list[Candidate]:
    """One trial for each threshold, from the patches of the background `prior`."""
    to_prior = np.where(prior, 0, distance_to_set(distances, prior))
    order = np.argsort(-to_prior, kind="stable")
    candidates = []
    for threshold in thresholds(to_prior):
        seeds = to_prior > threshold
        figure, to_figure = seeds.copy(), np.full(len(prior), 1e9)
        _grow(distances, order, to_prior, figure, to_figure)
        np.minimum(to_figure, threshold, out=to_figure, where=seeds)
        candidates.append(
            Candidate(
                name,
                float(threshold),
                figure,
                soft=to_prior / (to_prior + to_figure + 1e-9),
                score=float(np.average(distance_to_set(distances, ~figure)[figure], weights=areas[figure])),
                margin=distance_between_sets(distances, figure, ~figure),
            )
        )
    return candidates


def selected(candidates: list[Candidate]) -> list[Candidate]:
    """The paper's output: for each distance, the trials that maximise equation 6 and equation 5."""
    groups = [[c for c in candidates if c.distance == name] for name in dict.fromkeys(c.distance for c in candidates)]
    return [max(group, key=lambda c: getattr(c, score)) for score in ("margin", "score") for group in groups]
