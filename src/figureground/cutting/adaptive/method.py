"""`method="adaptive"`: the paper's patches and trials, with further cues, a ranking and a finished outline."""

from collections.abc import Iterator

import numpy as np

from figureground.core.arrays import RGB, Mask
from figureground.core.resampling import resize
from figureground.cutting.adaptive.evidence import Evidence, gather
from figureground.cutting.adaptive.patches import INITIAL_BANDWIDTHS, adaptive_patches, mean_shift_patches, to_lab
from figureground.cutting.adaptive.ranking import rank
from figureground.cutting.adaptive.window import as_probability, working_window
from figureground.cutting.hints import DROP, KEEP, shrunk
from figureground.cutting.prompt import View
from figureground.cutting.segmenter import Prediction, Segmenter

USUAL_RANGE, MAX_GAIN = 60, 4  # Of 8-bit values. More gain would make patches of noise.
HINT_PULL, INERTIA = 4.0, 0.7  # In log odds: at a hint, and of the present mask.
HINT_SMOOTHNESS = 0.03
IOU_BY_AGREEMENT = 0.0, 0.95  # At an agreement of 0 and of 1: a line fitted on training photos.


def _stretched(rgb: RGB) -> RGB:
    """A faint picture, such as white on white, with its contrast raised to suit the range bandwidth."""
    low, high = np.percentile(rgb[::2, ::2], (0.1, 99.9), axis=(0, 1))
    gain = min(MAX_GAIN, USUAL_RANGE / max((high - low).max(), 1))
    return rgb if gain <= 1 else ((rgb - (low + high) / 2) * gain + 128).clip(0, 255).astype(np.uint8)


def _evidence(view: View, *, adapt: bool) -> tuple[list[Evidence], Mask]:
    """The evidence on each set of patches that divides the view, and the pixels that may be figure."""
    rgb, background = working_window(view)
    if background.all():
        return [], ~background
    lab = to_lab(_stretched(rgb))
    patch_sets = adaptive_patches(lab) if adapt else [mean_shift_patches(lab, *INITIAL_BANDWIDTHS)]
    return [gather(lab, background, patches) for patches in patch_sets if patches.count > 1], ~background


class AdaptiveSegmenter(Segmenter):
    """Cuts without weights. With "fine", labellings of the initial and the adapted patches vote together."""

    def predict(self, view: View) -> Iterator[Prediction]:
        """Ranked hypotheses, each to be finished at pixel level."""
        evidence, unknown = _evidence(view, adapt=self.quality == "fine")
        for labelling in rank(evidence, unknown, boxed=view.figure_box is not None) if evidence else []:
            confidence = float(np.interp(labelling.agreement, (0, 1), IOU_BY_AGREEMENT))
            yield Prediction(as_probability(view, labelling.figure), confidence, "adaptive")

    def correct(self, view: View, previous: Mask, confidence: float) -> Prediction:
        """A whole new mask: hints spread until they meet a colour edge, and the rest tends to stay."""
        assert view.marks is not None
        figure, (found, unknown) = previous, _evidence(view, adapt=False)
        for evidence in found:
            patches, graph, marks = evidence.patches, evidence.graph, shrunk(view.marks, unknown.shape)
            present = patches.sums(resize(previous * np.uint8(255), marks.shape) > 127) / graph.areas
            odds = INERTIA * (2 * present - 1) - 2 * HINT_PULL * (1 - evidence.areas / graph.areas)
            for mark in (KEEP, DROP):
                paths = graph.path_lengths(patches.sums(marks == mark) > 0, -np.log(graph.weakness))
                odds += mark * HINT_PULL * np.exp(-paths)
            odds += np.sign(patches.sums(marks)) * marks.size  # More than any border can outweigh.
            figure = graph.smooth(odds[None], evidence.costs, np.array([HINT_SMOOTHNESS]))[0][patches.labels]
        return Prediction(figure * np.uint8(255), confidence, "adaptive, corrected")
