"""Past the paper: smooth labellings from its soft labels and other cues, ranked and put to a vote."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.cutting.adaptive.evidence import Evidence

# Three opinions of what is figure: weights on `Evidence.cues`, and an offset. The first trusts D_K
# and colour, the second D_M and enclosure, the third the middle of the box.
OPINIONS = np.array([[2, 0, 0.7, 1, 1.5, -3.5], [0, 2, 1.5, 0.3, 2, -4], [0, 0, 0.3, 0.3, 4, -2.5]])
OUTSIDE_PENALTY = 5
BIASES = -0.7, 0.4, 1.4, 2.7
SMOOTHNESS = 6, 28
COLOUR_ROUNDS = 2
USUAL_GAP = 0.08  # People leave up to about this share of a box free on each side.
# Round weights for `merits`, chosen on training photos.
MERIT_WEIGHTS = {
    "slack": -12,
    "touching": -6,
    "weak edge": -3,
    "severed": -20,
    "ragged": -3.5,
    "mixed": -9,
    "consensus": 5,
    "cues": 3,
}
ALTERNATIVE_DOUBT = 0.25  # Merits count this much when choosing alternatives, since the best may be wrong.
MAX_ALTERNATIVES = 24


@dataclass(frozen=True)
class Labelling:
    """Which patches are figure, and the expected IoU of that under the vote."""

    figure: Mask
    agreement: float


def opinions(evidence: Evidence) -> Array:
    """The log odds of each patch under each opinion."""
    weighted = (OPINIONS[:, None, :-1] * evidence.cues).sum(axis=2)
    return weighted + OPINIONS[:, -1:] - OUTSIDE_PENALTY * np.sqrt(evidence.outside)


def smooth_labellings(evidence: Evidence, odds: Array, biases: tuple[float, ...]) -> Mask:
    """Minimum cuts for every row of `odds`, bias and smoothness; and each again, under its own colour model."""
    settings = list(product(odds, biases, SMOOTHNESS))
    priors = np.array([row + bias for row, bias, _ in settings])

    def cut_all(gains: Array) -> Mask:
        weights = (smoothness * evidence.costs for *_, smoothness in settings)
        return np.array(list(map(evidence.graph.best_labelling, gains * evidence.areas, weights)))

    first = last = cut_all(priors)
    for _ in range(COLOUR_ROUNDS):
        last = cut_all(priors / 2 + evidence.colours.log_odds(last))
    return np.concatenate([first, last])


def similarity(evidence: Evidence, first: Mask, second: Mask) -> Array:
    """The IoU of each row of `first` with each row of `second`."""
    common = (first * evidence.areas) @ second.T
    return common / ((first @ evidence.areas)[:, None] + second @ evidence.areas - common).clip(1)


def qualities(evidence: Evidence, figures: Mask) -> dict[str, Array]:
    """What makes each labelling look like an object in a box."""
    graph, areas = evidence.graph, figures @ evidence.areas
    outlines = graph.crossing(figures) * graph.lengths
    perimeters = outlines.sum(axis=1).clip(1)
    gaps = np.where(figures[..., None], evidence.gaps, 0.6).min(axis=1)
    figure_colours, ground_colours = evidence.colours.histograms(figures)
    return {
        "slack": (gaps - USUAL_GAP).clip(0).sum(axis=1),
        "touching": (0.2 - 10 * gaps).clip(0).sum(axis=1),
        "weak edge": (outlines * graph.weakness**2).sum(axis=1) / perimeters,
        "severed": figures @ evidence.severed / (perimeters + figures @ evidence.severed),
        "ragged": np.log(perimeters / np.sqrt(areas) + 1),
        "mixed": np.sqrt(figure_colours * ground_colours).sum(axis=1),
        "consensus": similarity(evidence, figures, figures).mean(axis=1),
        "cues": (figures * evidence.areas * np.tanh(opinions(evidence)[0] / 2)).sum(axis=1) / areas,
    }


def merits(evidence: Evidence, figures: Mask, boxed: bool) -> Array:
    """The score of each labelling. How it fits the box counts only if the box is round the figure."""
    scores = qualities(evidence, figures)
    used = [name for name in scores if boxed or name not in ("slack", "touching")]
    return np.sum([MERIT_WEIGHTS[name] * scores[name] for name in used], axis=0)


def _chances(scores: Array) -> Array:
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def rank(evidence: Evidence, extra: Mask, boxed: bool) -> list[Labelling]:
    """The winner of a vote, then the labellings most likely to be better if it is wrong. `extra` also stand."""
    figures = np.concatenate([smooth_labellings(evidence, opinions(evidence), BIASES), extra]) & (evidence.areas > 0)
    figures = figures[figures.any(axis=1) & ~figures.all(axis=1)]
    if not len(figures):
        return []
    scores = merits(evidence, figures, boxed)
    votes = (_chances(scores)[:, None] * figures).sum(axis=0)
    winner = votes > min(0.48, votes.max() / 2)
    chances = _chances(ALTERNATIVE_DOUBT * scores)
    options = np.vstack([winner, figures])
    overlaps = similarity(evidence, options, figures)
    chosen, covered = [0], overlaps[0]
    for _ in range(MAX_ALTERNATIVES):
        gains = ((overlaps - covered).clip(0) * chances).sum(axis=1)
        if gains.max() <= 0:
            break
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, overlaps[chosen[-1]])
    return [Labelling(options[index], float((overlaps[index] * chances).sum())) for index in chosen]
