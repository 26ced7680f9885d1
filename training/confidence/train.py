"""Fitting the confidence of a cut."""

import io

import numpy as np
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression

from benchmarks.scoring import box_with_slack
from figureground.core.arrays import Array
from figureground.core.files import write_atomically
from figureground.core.geometry import Box, reframe
from figureground.core.parallel import parallel_map
from figureground.core.resampling import resize
from figureground.cutting.network import planes_of, predict
from figureground.cutting.network.confidence import signs
from figureground.cutting.network.planes import window_round
from figureground.models import WEIGHTS
from training.data.photos import SETS, split
from training.data.sets import Example

SEEN_ONE_IN = 2


def _trial(example: Example, box: Box) -> tuple[Array, float]:
    """The signs of a cut, and its true IoU."""
    rgb = example.rgb()
    frame = Box.of(rgb.shape)
    window = window_round(box, frame)
    planes = planes_of(rgb[window.slices], box.within(window))
    probabilities, qualities = predict(planes)
    probability = probabilities[0] * (planes[3] > 0)
    mask = reframe(resize(probability, window.shape) > 0.5, window, frame)
    return signs(probability, qualities[0], planes[3], window.area), example.score(mask)[1]


def train_confidence() -> None:
    """The held-out photos are too few alone. Those that the network has seen join them, with an offset of their own."""
    rng = np.random.default_rng(0)
    held_out = [example for name in SETS for example in split(name, validation=True)] * 2
    examples = held_out + [example for name in SETS for example in split(name)[::SEEN_ONE_IN]]
    boxes = [box_with_slack(each, rng.uniform(-0.02, 0.12, 4)) if rng.random() < 0.5 else each.box for each in examples]
    found, overlaps = map(
        np.array, zip(*parallel_map(lambda pair: _trial(*pair), zip(examples, boxes, strict=True)), strict=True)
    )
    rows = np.column_stack([found, np.arange(len(found)) >= len(held_out)])
    # Each row counts as a success by its IoU, and as a failure by the rest.
    fit = LogisticRegression(C=10, fit_intercept=False, max_iter=2000)
    fit.fit(np.vstack([rows, rows]), np.repeat([1, 0], len(rows)), np.concatenate([overlaps, 1 - overlaps]))
    print(f"confidence: rank correlation {spearmanr(fit.decision_function(rows), overlaps)[0]:.3f} on {len(rows)} cuts")
    np.save(buffer := io.BytesIO(), fit.coef_[0, :-1])
    write_atomically(WEIGHTS / "confidence.npy", buffer.getvalue())
