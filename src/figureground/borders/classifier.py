"""The default ownership model: all cues, weighed by a small network, then made consistent."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from figureground.borders import photo_cues, shape_cues
from figureground.borders.contours import Contours
from figureground.borders.view import View
from figureground.core.arrays import Array
from figureground.models import WEIGHTS

CONSISTENCY = 0.3  # The share of a pair's odds that comes from the depths that fit all borders best.
DEPTH_ROUNDS = 20


def cues(contours: Contours, view: View) -> dict[str, Array]:
    """For each kind of cue, 2 x S x features."""
    return {
        "convexity": shape_cues.convexity(contours),
        "T-junctions": shape_cues.junctions(contours),
        "position": shape_cues.position(contours),
        "extremal edges": photo_cues.extremal_edges(contours, view),
        "spectral": photo_cues.spectra(contours, view),
        "learned": photo_cues.learned(contours, view),
    }


def site_odds(features: Any, weights: Mapping[str, Any]) -> Any:
    """The log odds that the first region owns each site. Swapping the sides negates them exactly.

    Works on NumPy arrays and on PyTorch tensors, so that training uses this same definition.
    """
    standard = ((features - weights["mean"]) / weights["deviation"]).clip(-4, 4)
    own, other = standard @ weights["own"], standard @ weights["other"]
    first, second = ((own[side] + other[1 - side] + weights["bias"]).clip(0) for side in (0, 1))
    return (first - second) @ weights["out"] + (standard[0] - standard[1]) @ weights["direct"]


def consistent(pairs: Array, odds: Array, lengths: Array) -> Array:
    """Pull each pair's odds towards what its neighbours imply: round a junction, depth cannot only rise."""
    (first, second), trust = pairs.T, np.sqrt(lengths / lengths.mean())
    count = pairs.max() + 1
    depths, totals = np.zeros(count), np.bincount(pairs.ravel(), np.repeat(trust, 2))
    for _ in range(DEPTH_ROUNDS):
        misfit = trust * (odds - depths[first] + depths[second])
        depths += 0.6 * (np.bincount(first, misfit, count) - np.bincount(second, misfit, count)) / totals
    return (1 - CONSISTENCY) * odds + CONSISTENCY * (depths[first] - depths[second])


@cache
def _weights() -> dict[str, Array]:
    return dict(np.load(WEIGHTS / "ownership.npz"))


def pooled_odds(contours: Contours, features: Array, weights: Mapping[str, Array]) -> Array:
    """The classifier's odds, averaged along each border and made consistent."""
    return consistent(contours.pairs, contours.pooled(site_odds(features, weights)), contours.pair_lengths)


def pair_odds(contours: Contours, view: View) -> Array:
    """The log odds that the first region of each pair is in front."""
    features = np.concatenate(list(cues(contours, view).values()), axis=2, dtype=np.float32)
    return pooled_odds(contours, features, _weights())
