"""`method="paper"`: the published steps, with no cue or finish of ours."""

from collections.abc import Iterator

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.resampling import resize
from figureground.cutting.adaptive.analysis import analyse
from figureground.cutting.adaptive.labelling import selected
from figureground.cutting.adaptive.window import as_probability, working_window
from figureground.cutting.prompt import View
from figureground.cutting.segmenter import Prediction, Segmenter

IOU_BY_AGREEMENT = 0.15, 0.88  # At an agreement of 0 and of 1: a line fitted on training photos.


class PaperSegmenter(Segmenter):
    """Chen, Cui and Chan's classification. Its outline is that of the patches, and is hard."""

    max_hypotheses_iou = 0.99

    def predict(self, view: View) -> Iterator[Prediction]:
        """The trials that the vote selects."""
        analysis = analyse(*working_window(view))
        for each in selected(analysis.candidates):
            assert each.agreement is not None
            confidence = float(np.interp(each.agreement, (0, 1), IOU_BY_AGREEMENT))
            origin = f"paper, {each.distance} > {each.threshold:.3g}"
            yield Prediction(as_probability(view, analysis.mask_of(each)), confidence, origin)

    def upsample(self, view: View, prediction: Prediction) -> tuple[Mask, None]:
        return resize(prediction.probability, view.window.shape) > 127, None

    def matte(self, view: View, mask: Mask) -> Array:
        return mask * np.uint8(255)
