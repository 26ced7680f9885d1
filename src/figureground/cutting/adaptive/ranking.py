"""Past the paper: smooth labellings from its trials and other cues, scored and put to a vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.cutting.adaptive.evidence import Evidence
from figureground.cutting.adaptive.voting import common_cells, pairwise_iou, representatives

# Every constant here is a round number, chosen on training photos.
# Mixtures of the cues, each with an offset, that give a patch's log odds of being figure. The first is balanced;
# the others trust the middle of the box, colour, and the paper's trials. The last three find small, scattered objects.
MIXTURES: tuple[tuple[dict[str, float], float], ...] = (
    ({"trials": 0.8, "barrier": 0.45, "colour": 0.55, "depth": 3, "prior": 4.4, "outside": -3.7, "frame": -1}, -3.7),
    ({"barrier": 0.3, "colour": 0.4, "depth": 4, "outside": -5}, -2.7),
    ({"trials": 0.3, "barrier": 0.3, "colour": 1, "outside": -2}, -2.5),
    ({"trials": 2, "prior": 2, "outside": -3}, -3),
    ({"wide trials": 2.5, "colour": 0.3, "outside": -2}, -7.25),
)
BIASES = -1.5, -0.3, 0.8, 2
SMOOTHNESS = 0.05, 0.3
COLOUR_ROUNDS, CUE_SHARE = 3, 0.4  # In each round a labelling's own colours count fully, and the cues this much.
USUAL_GAP = 0.08  # People leave up to about this share of a box free on each side.
SCORE_WEIGHTS = {
    "slack": -43,  # Room left in the box.
    "touching": -15,  # Sides of the box that it reaches.
    "severed": -85,  # The share of its outline that is the box's edge,
    "frame": -9,  # and that is the photo's.
    "weak outline": -9,  # Its length between similar patches, for its size.
    "entropy": -17,
    "ground colours": -11,  # The share of it whose colours are more usual in the known background.
}
ALTERNATIVE_DOUBT = 0.1  # Scores count this much when choosing alternatives, since the best may be wrong.
MAX_LABELLINGS = 24


@dataclass(frozen=True)
class Labelling:
    """A figure at working size, and its mean IoU with the labellings that voted."""

    figure: Mask
    agreement: float


def cue_odds(evidence: Evidence) -> list[Array]:
    """The log odds of each patch under each mixture."""
    return [offset + np.sum([evidence.cues[name] * mix[name] for name in mix], axis=0) for mix, offset in MIXTURES]


def smooth_labellings(evidence: Evidence) -> Mask:
    """A labelling for each mixture, bias and smoothness, refined under its own colours as in grabCut."""
    settings = list(product(cue_odds(evidence), BIASES, SMOOTHNESS))
    odds, smoothness = np.array([row + bias for row, bias, _ in settings]), np.array([each[2] for each in settings])
    figures = evidence.graph.smooth(odds, evidence.costs, smoothness)
    for _ in range(COLOUR_ROUNDS):
        own = CUE_SHARE * odds + evidence.colours.log_odds(figures)
        figures = evidence.graph.smooth(own, evidence.costs, smoothness)
    figures &= evidence.areas > 0
    return figures[figures.any(axis=1) & ~figures.all(axis=1)]


def qualities(evidence: Evidence, figures: Mask) -> dict[str, Array]:
    """What makes each labelling look like an object in a box."""
    areas, outlines, severed = figures @ evidence.areas, evidence.graph.outlines(figures), figures @ evidence.severed
    perimeters = outlines.sum(axis=1).clip(1)
    gaps = np.where(figures[:, None], evidence.gaps, 0.6).min(axis=2)
    return {
        "slack": (gaps - USUAL_GAP).clip(0).sum(axis=1),
        "touching": (0.2 - 10 * gaps).clip(0).sum(axis=1),
        "severed": severed / (perimeters + severed),
        "frame": figures @ (evidence.cues["frame"] * np.sqrt(evidence.graph.areas)) / perimeters,
        "weak outline": np.log(outlines @ (1 / evidence.divergences) / np.sqrt(areas) + 0.1),
        "entropy": evidence.colours.entropy(figures),
        "ground colours": figures @ (evidence.areas * (evidence.cues["colour"] < 0)) / areas,
    }


def _softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def rank(evidence: Sequence[Evidence], unknown: Mask, boxed: bool) -> list[Labelling]:
    """The winner of a vote over all sets of patches, then the labellings most likely to be better if it is wrong.

    How a labelling fits the `unknown` part of the picture counts only if that is a box round the figure.
    """
    cells, under = common_cells([each.patches for each in evidence])
    areas, found = cells.sums(unknown), [(each, smooth_labellings(each)) for each in evidence]
    figures = np.vstack([own[:, under[each.patches]] for each, own in found])
    if not len(figures):
        return []
    parts = [qualities(each, own) for each, own in found]
    values = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    used = [name for name in values if boxed or name not in ("slack", "touching")]
    scores = np.sum([SCORE_WEIGHTS[name] * values[name] for name in used], axis=0)
    votes, chances = _softmax(scores) @ figures, _softmax(ALTERNATIVE_DOUBT * scores)
    options = np.vstack([votes > votes.max() / 2, figures])
    overlaps = pairwise_iou(options, figures, areas)
    return [
        Labelling(options[index][cells.labels] & unknown, float(overlaps[index] @ chances))
        for index in representatives(overlaps, chances, MAX_LABELLINGS, first=0)
    ]
