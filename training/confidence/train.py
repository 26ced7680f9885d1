"""Fitting the confidence of a cut, and the doubt about its outline."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression

from figureground.core.arrays import Array
from figureground.core.files import write_atomically
from figureground.core.geometry import Box, bounding_box
from figureground.core.metrics import iou, outline_scores
from figureground.core.parallel import parallel_map
from figureground.core.resampling import resize
from figureground.cutting.network.confidence import CONFIDENCE, signs
from figureground.cutting.network.planes import planes_of, shape_for, with_hints
from figureground.cutting.network.segmenter import THRESHOLDS, Outputs, shifted
from figureground.cutting.prompt import window_round
from training.data import composites, scenes
from training.data.camera import drawn_box
from training.data.clicks import error_depths
from training.data.photos import SETS, Labelled, split
from training.data.scenes import Scene
from training.data.stock import Stock

SEEN_ONE_IN = 5
COMPOSITES = 250
FALSE_ALARMS = 0.3  # The share that is flagged of the clean outlines among the composites and finely labelled photos.


@dataclass(frozen=True)
class Trial:
    """The signs of one mask, its true IoU, and whether its outline is clean; None if the truth is too coarse to say."""

    signs: Array
    iou: float
    clean: bool | None
    weight: float


def trials(rng: Generator, scene: Scene) -> list[Trial]:
    """A first answer, one of its alternatives, and sometimes the answer after a click."""
    frame = Box.of(scene.rgb.shape)
    box = drawn_box(rng, bounding_box(scene.auto > 127), frame, crowded=True)
    window = window_round(box, frame)
    truth = scene.auto[window.slices] > 127
    counted = np.ones_like(truth) if scene.counted is None else scene.counted[window.slices] > 127

    def trial(outputs: Outputs, index: int, threshold: float = 0.5, weight: float = 1) -> Trial:
        probability = shifted(outputs.probabilities[index], threshold)
        mask = (resize(probability, window.shape) > 0.5) & counted
        clean = outline_scores(mask, truth).clean if scene.slack < 1 and weight == 1 else None
        return Trial(
            signs(probability, outputs.predicted[index], outputs.planes, window.area), iou(mask, truth), clean, weight
        )

    shape = shape_for(window, "fast" if rng.random() < 0.15 else "fine")
    first = Outputs.of(planes_of(scene.rgb[window.slices], box.within(window), shape))
    found = [trial(first, rng.integers(2)), trial(first, 0, rng.choice(list(THRESHOLDS.values())), weight=0.1)]
    if rng.random() < 0.3:
        previous = first.probabilities[0] > 0.5
        depths = error_depths(
            previous, *(resize(each.astype(np.float32), previous.shape) > 0.5 for each in (truth, counted))
        )
        found.append(
            trial(Outputs.of(with_hints(first.planes, *((depths == depths.max()) & (depths > 0)), previous)), 0)
        )
    return found


def _logistic(rows: Array, successes: Array, weights: Array) -> Array:
    """Each row counts as a success by its share of `successes`, and as a failure by the rest."""
    fit = LogisticRegression(C=10, fit_intercept=False, max_iter=3000)
    shares = np.concatenate([successes * weights, (1 - successes) * weights])
    return fit.fit(np.vstack([rows, rows]), np.repeat([1, 0], len(rows)), shares).coef_[0]


def train_confidence(seed: int = 3) -> None:
    """The held-out photos are too few alone. Seen photos and composites join them, with offsets of their own."""
    slacks = dict.fromkeys(SETS, 3) | {"ecssd": 0.7, "davis": 0.7}
    sources = [(name, row, 0) for name in slacks for row in split(name, validation=True) * 2]
    sources += [(name, row, 1) for name in slacks for row in split(name)[::SEEN_ONE_IN]]
    sources += [("composite", None, 2)] * COMPOSITES

    def run(number: int) -> list[Trial]:
        rng, (name, row, _) = np.random.default_rng([seed, number]), sources[number]
        if row is None:
            mix = {composites.product: 6, composites.furry: 2, composites.intricate: 1, composites.crowd: 1}
            return trials(rng, Stock(rng).scene(mix, int(rng.uniform(400, 1300))))
        photo = Labelled.of(row)
        return trials(rng, scenes.of_masks(photo, *[photo.mask] * 3, slack=slacks[name]))

    each_source = zip(parallel_map(run, range(len(sources))), sources, strict=True)
    found, kinds = zip(*((trial, kind) for own, (_, _, kind) in each_source for trial in own), strict=True)
    evidence, kind = np.array([trial.signs for trial in found]), np.array(kinds)
    overlaps, weights = np.array([(trial.iou, trial.weight) for trial in found]).T
    for_iou = _logistic(np.column_stack([evidence, kind == 1, kind == 2]), overlaps, weights)[:-2]
    judged = np.array([trial.clean is not None for trial in found])
    flawed = np.array([not trial.clean for trial in found])[judged]
    for_flaw = _logistic(evidence[judged], flawed.astype(float), weights[judged])
    for_flaw[-1] -= np.quantile((evidence[judged] @ for_flaw)[~flawed], 1 - FALSE_ALARMS)
    flagged = evidence[judged] @ for_flaw > 0
    print(f"confidence: rank correlation {spearmanr((evidence @ for_iou)[kind == 0], overlaps[kind == 0])[0]:.3f}")
    print(f"outlines: {flagged[flawed].mean():.0%} of {flawed.sum()} flawed ones are flagged")
    np.savez(buffer := io.BytesIO(), iou=for_iou, flaw=for_flaw)
    write_atomically(CONFIDENCE.path, buffer.getvalue())
