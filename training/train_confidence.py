"""Fitting the confidence of a cut, on the photos that were held out from the cutting network."""

import io

import numpy as np
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression

from benchmarks.scoring import box_with_slack
from figureground.cutting.confidence import signs
from figureground.cutting.network import planes_of, predict
from figureground.cutting.planes import window_round
from figureground.files import write_atomically
from figureground.geometry import Box, reframe
from figureground.images.resampling import resize
from figureground.models import WEIGHTS
from training.photos import SETS, split


def train_confidence() -> None:
    rng, rows, overlaps = np.random.default_rng(0), [], []
    for example in (example for name in SETS for example in split(name, validation=True)):
        rgb = example.rgb()
        frame = Box.of(rgb.shape)
        for box in (example.box, box_with_slack(example, rng.uniform(-0.02, 0.12, 4))):
            window = window_round(box, frame)
            planes = planes_of(rgb[window.slices], box.within(window))
            probabilities, qualities = predict(planes)
            probability = probabilities[0] * (planes[3] > 0)
            rows.append(signs(probability, qualities[0], planes[3], window.area))
            overlaps.append(example.score(reframe(resize(probability, window.shape) > 0.5, window, frame))[1])
    # Each row counts as a success by its IoU, and as a failure by the rest.
    shares = np.concatenate([overlaps, np.subtract(1, overlaps)])
    fit = LogisticRegression(C=10, fit_intercept=False).fit(rows * 2, np.repeat([1, 0], len(rows)), shares)
    print(f"confidence: rank correlation {spearmanr(fit.decision_function(rows), overlaps)[0]:.3f} on {len(rows)} cuts")
    np.save(buffer := io.BytesIO(), fit.coef_[0])
    write_atomically(WEIGHTS / "confidence.npy", buffer.getvalue())
