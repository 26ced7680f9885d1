"""The adaptive method as a way to answer a view."""

from collections.abc import Iterator, Sequence

import numpy as np

from figureground.core.arrays import RGB, Mask
from figureground.core.morphology import largest_part
from figureground.core.resampling import resize
from figureground.cutting.adaptive.analysis import Analysis, analyse
from figureground.cutting.adaptive.distances import DISTANCES
from figureground.cutting.adaptive.evidence import gather
from figureground.cutting.adaptive.labelling import selected
from figureground.cutting.adaptive.ranking import rank
from figureground.cutting.hints import DROP, KEEP, shrunk
from figureground.cutting.prompt import View
from figureground.cutting.segmenter import Prediction, Segmenter

WORKING_PIXELS = 50_000  # The window is shrunk to this; the paper's bandwidths suit it.
MIN_PRIOR_SHARE = 0.02  # With less known background than this, a thin frame joins it.
USUAL_RANGE, MAX_GAIN = 60, 4  # Of 8-bit values. More gain would make patches of noise.
HINT_PULL, INERTIA, HINT_SMOOTHNESS = (4.0, 0.7, 4)  # In log odds: at a hint, of the present mask, and along borders.


def _stretched(rgb: RGB) -> RGB:
    """A faint picture, such as white on white, with its contrast raised to suit the range bandwidth."""
    low, high = np.percentile(rgb[::2, ::2], (0.1, 99.9), axis=(0, 1))
    gain = min(MAX_GAIN, USUAL_RANGE / max((high - low).max(), 1))
    return rgb if gain <= 1 else ((rgb - (low + high) / 2) * gain + 128).clip(0, 255).astype(np.uint8)


def analysis_of(view: View, *, distances: Sequence[str] = tuple(DISTANCES), adapt: bool = True) -> Analysis:
    """The paper's steps on a view's window, at working size."""
    scale = min(1, (WORKING_PIXELS / view.window.area) ** 0.5)
    rows, columns = (max(1, round(size * scale)) for size in view.window.shape)
    background = np.full((rows, columns), view.box is not None and not view.prompt.inverted)
    if view.box:
        box = view.box.scaled(columns / view.window.width, rows / view.window.height)
        background[box.slices] = view.prompt.inverted
    if background.mean() < MIN_PRIOR_SHARE and not view.prompt.inverted:
        background[[0, -1]] = background[:, [0, -1]] = True
    return analyse(_stretched(resize(view.rgb, (rows, columns))), background, distances=distances, adapt=adapt)


class AdaptiveSegmenter(Segmenter):
    def predict(self, view: View) -> Iterator[Prediction]:
        """Ranked hypotheses, each to be finished at pixel level."""
        analysis = analysis_of(view)
        if analysis.background.all() or analysis.initial.count < 2:
            return
        cells = analysis.initial
        papers = [cells.sums(analysis.mask_of(c)) > cells.sums() / 2 for c in selected(analysis.candidates)]
        boxed = view.box is not None and not view.prompt.inverted
        for labelling in rank(gather(analysis), np.array(papers, bool).reshape(-1, cells.count), boxed):
            mask = labelling.figure[cells.labels] & ~analysis.background
            sketch = (largest_part(mask) if view.prompt.select == "one" else mask) * np.uint8(255)
            yield Prediction(sketch, labelling.agreement, "adaptive")

    def correct(self, view: View, previous: Mask, confidence: float) -> Prediction:
        """A whole new mask: hints spread until they meet a colour edge, and the rest tends to stay."""
        assert view.marks is not None
        analysis = analysis_of(view)
        cells = analysis.initial
        if analysis.background.all() or cells.count < 2:
            return Prediction(previous * np.uint8(255), confidence, "adaptive, corrected")
        evidence, marks = gather(analysis), shrunk(view.marks, cells.labels.shape)
        graph, areas = evidence.graph, cells.sums()
        odds = INERTIA * (2 * cells.sums(resize(previous * np.uint8(255), marks.shape) > 127) / areas - 1)
        odds -= 2 * HINT_PULL * evidence.outside
        for mark in (KEEP, DROP):
            odds += mark * HINT_PULL * np.exp(-graph.reach(cells.sums(marks == mark) > 0, -np.log(graph.weakness)))
        gains = odds * areas + np.sign(cells.sums(marks)) * 10 * areas.sum()
        figure = graph.best_labelling(gains, HINT_SMOOTHNESS * evidence.costs)[cells.labels]
        return Prediction(figure * np.uint8(255), confidence, "adaptive, corrected")
