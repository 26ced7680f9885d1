"""Gradual labelling and the choice among its trials (Chen, Cui and Chan, section 2.3)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.cutting.adaptive.distances import distance_to_set
from figureground.cutting.adaptive.patches import Patches
from figureground.cutting.adaptive.voting import common_cells, pairwise_iou, representatives

THRESHOLDS = np.geomspace(0.7, 150, 100)  # Above a patch's distance from itself. Chosen on training photos.
MAX_SELECTED = 12


@dataclass(frozen=True, eq=False)
class Candidate:
    """The labelling that one or more trials gave.

    Attributes
    ----------
    distance : str
        "D_K" or "D_M".
    threshold : float
        Patches farther than this from the background prior were the first figure.
    patches : Patches
        What was labelled.
    figure : array
        Whether each patch is figure.
    score : float
        The mean over the figure's area of its distance to the ground (equation 5).
    margin : float
        The distance between figure and ground (equation 6).
    stability : float
        The share of this distance's trials that gave this labelling.
    agreement : float or None
        After `selected`: its mean IoU with all candidates, weighted as in the vote.
    """

    distance: str
    threshold: float
    patches: Patches
    figure: Mask
    score: float
    margin: float
    stability: float
    agreement: float | None = None


def _nearest_first(distances: Array, to_prior: Array) -> tuple[Array, Array]:
    """The order in which patches join a group that grows nearest first (Prim's), and the distance of each step."""
    order, steps = np.empty(len(to_prior), np.intp), np.empty(len(to_prior))
    to_group, taken = to_prior.copy(), np.zeros_like(to_prior)
    for turn in range(len(order)):
        order[turn] = patch = to_group.argmin()
        steps[turn], taken[patch] = to_group[patch], np.inf
        np.minimum(to_group, distances[patch], out=to_group)
        to_group += taken
    return order, steps


def figure_limits(distances: Array, prior: Mask) -> Array:
    """For each patch, the threshold below which a trial labels it figure; 0 for the `prior`.

    In a trial both groups grow, always by the unlabelled patch that is nearest to either. That is single linkage,
    so one pass answers for all thresholds. Patches that are nearer to each other than to the prior's cluster
    share a label. It is figure if one of them is a seed, and otherwise that of the patch they are attached to.
    """
    limits, to_prior, free = np.zeros(len(prior)), distance_to_set(distances, prior), np.flatnonzero(~prior)
    order, steps = _nearest_first(distances[np.ix_(free, free)], to_prior[free])
    order = free[order]
    for start, end in pairwise([*np.flatnonzero(steps >= np.maximum.accumulate(steps)), len(order)]):
        entry, cluster, earlier = order[start], order[start:end], order[:start]
        attached = limits[earlier[distances[entry, earlier].argmin()]] if steps[start] < to_prior[entry] else 0
        limits[cluster] = max(to_prior[cluster].max(), attached)
    return limits


def label_gradually(
    name: str, distances: Array, prior: Mask, patches: Patches, thresholds: Sequence[float] | Array | None = None
) -> list[Candidate]:
    """One trial for each threshold. Trials that agree make one candidate, and those without a seed make none.

    Parameters
    ----------
    name : str
        Of the distance.
    distances : array
        N x N, between the patches.
    prior : array
        N booleans: the patches that are known to be background.
    patches : Patches
    thresholds : sequence of float, optional
        By default 100, from 0.7 to 150 above a patch's distance from itself, evenly spread on a log scale.
    """
    if prior.all() or not prior.any():
        return []
    limits, areas = figure_limits(distances, prior), patches.sums()
    tried = THRESHOLDS + distances[0, 0] if thresholds is None else np.sort(thresholds)
    order = np.argsort(limits)
    to_ground = np.minimum.accumulate(distances[order])  # Row i is for a ground of the first i + 1 patches.
    grounds, starts, counts = np.unique(np.searchsorted(limits[order], tried, "right"), True, return_counts=True)
    candidates = []
    for ground, start, count in zip(grounds, starts, counts, strict=True):
        if (figure := limits > tried[start]).any():
            apart = to_ground[ground - 1, figure]
            scores = float(np.average(apart, weights=areas[figure])), float(apart.min()), count / len(tried)
            candidates.append(Candidate(name, float(tried[start + count // 2]), patches, figure, *scores))
    return candidates


def selected(candidates: Sequence[Candidate], count: int = MAX_SELECTED) -> list[Candidate]:
    """The method's output: up to `count` candidates, chosen by a similarity vote, the winner first.

    A candidate's vote counts by its stability times its distance from the ground (equation 6).
    """
    if not candidates:
        return []
    cells, under = common_cells(list(dict.fromkeys(each.patches for each in candidates)))
    figures, areas = np.array([each.figure[under[each.patches]] for each in candidates]), cells.sums()
    weights = np.array([each.stability * each.margin for each in candidates]) + 1e-12
    overlaps = pairwise_iou(figures, figures, areas)
    return [
        replace(candidates[index], agreement=float(np.average(overlaps[index], weights=weights)))
        for index in representatives(overlaps, weights, count)
    ]
