"""The default method: a segmentation network on the window round the box, then the refiner along the outline."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from figureground import models
from figureground.core.arrays import RGB, Array, Floats, Mask
from figureground.core.geometry import Box, bounding_box, reframe
from figureground.core.resampling import resize
from figureground.cutting.detail.refiner import FEATURES, REFINER, refine
from figureground.cutting.detail.specks import without_specks
from figureground.cutting.hints import DROP, KEEP, shrunk
from figureground.cutting.network.confidence import CONFIDENCE, assess, signs
from figureground.cutting.network.planes import FAST_SIDE, PLANES, STRIDE, planes_of, shape_for, with_hints
from figureground.cutting.prompt import SELECTIONS, View, window_round
from figureground.cutting.segmenter import Prediction, Segmenter

SEGMENTATION = models.ModelSpec("segmentation.onnx", PLANES, stride=STRIDE)
THRESHOLDS = {"tighter": 0.9, "looser": 0.1}  # Alternatives that give the doubtful parts to one side.
FOUND_MARGIN = 0.04  # The slack of the box that is drawn round the main object for a closer look.
FLAT = 3  # A window whose colours differ by less than this, of 255, holds nothing.
WORTH_REFINING = 1.2  # A mask that is enlarged by less than this gains nothing from the refiner.
FAST_OUTLINE_SIDE = 256  # The fast quality draws the outline at this size, and then only enlarges it.


def shifted(probability: Floats, threshold: float) -> Floats:
    """The probability with its odds scaled so that `threshold` becomes a half."""
    return probability / (probability + (1 - probability) * float(threshold / (1 - threshold)))


@dataclass(frozen=True)
class Outputs:
    """One pass of the network: for each selection a probability and its predicted IoU, and the features."""

    planes: Floats
    probabilities: Floats
    predicted: Floats
    features: Floats

    @classmethod
    def of(cls, planes: Floats) -> "Outputs":
        probabilities, predicted, features = (output[0] for output in models.run(SEGMENTATION, planes[None]))
        return cls(planes, probabilities * (planes[3] > 0) if planes[3].any() else probabilities, predicted, features)

    def prediction(self, index: int, extent: Box, origin: str, threshold: float = 0.5) -> Prediction:
        probability = shifted(self.probabilities[index], threshold)
        evidence = signs(probability, self.predicted[index], self.planes, extent.area)
        confidence, outline_doubtful = assess(evidence)
        hinted = self.planes[5] + self.planes[6] > 0
        cleaned = cv2.convertScaleAbs(probability, alpha=255)
        if threshold == 0.5:  # The other thresholds are there to show the doubtful holes and parts.
            cleaned = without_specks(cleaned, hinted if hinted.any() else None)
        return Prediction(cleaned, confidence, f"network, {origin}", extent, self.features, outline_doubtful)


def _first_look(view: View) -> Floats:
    """The planes of a view that has no box."""
    return planes_of(view.rgb, None, shape_for(view.frame, "fast"))


def main_object(view: View) -> Box | None:
    """A box round what stands out in the whole view."""
    outputs = Outputs.of(_first_look(view))
    probability = without_specks(
        cv2.convertScaleAbs(outputs.probabilities[SELECTIONS.index(view.prompt.select)], alpha=255)
    )
    if (found := bounding_box(probability > 127)) is None:
        return None
    found = found.grown(*(1 + round(FOUND_MARGIN * size) for size in (found.width, found.height)))
    return found.scaled(*np.divide(view.frame.shape, probability.shape)[::-1]).intersection(view.frame)


def _fitted(shape: tuple[int, int], side: int) -> tuple[int, int]:
    """The shape, shrunk in proportion to at most the area of a square of that side."""
    scale = min(1, side / (shape[0] * shape[1]) ** 0.5)
    return max(1, round(scale * shape[0])), max(1, round(scale * shape[1]))


class NetworkSegmenter(Segmenter):
    specs = SEGMENTATION, REFINER, CONFIDENCE
    fallback = "adaptive"
    reads_hints = True

    def _planes(self, rgb: RGB, box: Box | None) -> Floats:
        return planes_of(rgb, box, shape_for(Box.of(rgb.shape), self.quality))

    def predict(self, view: View) -> Iterator[Prediction]:
        """The selection that was asked for, the other two, and the first with its doubtful parts dropped or kept."""
        box = view.figure_box or main_object(view)
        extent = window_round(box, view.frame) if box else view.frame
        planes = self._planes(view.rgb[extent.slices], box.within(extent) if box else None)
        if np.ptp(planes[:3], axis=(1, 2)).max() < FLAT:
            return
        outputs, asked = Outputs.of(planes), SELECTIONS.index(view.prompt.select)
        for index in sorted(range(len(SELECTIONS)), key=lambda index: index != asked):
            yield outputs.prediction(index, extent, SELECTIONS[index])
        for name, threshold in THRESHOLDS.items():
            yield outputs.prediction(asked, extent, name, threshold)

    def hinted_outputs(self, view: View, previous: Mask) -> Outputs:
        marks = view.marks
        assert marks is not None
        planes = self._planes(view.rgb, view.figure_box) if view.figure_box else _first_look(view)
        marks, before = shrunk(marks, planes.shape[1:]), resize(previous * np.uint8(255), planes.shape[1:])
        return Outputs.of(with_hints(planes, marks == KEEP, marks == DROP, before / np.float32(255)))

    def correct(self, view: View, previous: Mask, confidence: float) -> Prediction:
        return self.hinted_outputs(view, previous).prediction(0, view.frame, "corrected")

    def _features(self, rgb: RGB, probability: Array) -> Floats:
        """For a mask that came without features: those of the object in its bounds."""
        bounds = bounding_box(probability > 127)
        if self.quality == "fast" or not bounds:
            return np.zeros((FEATURES, 1, 1), np.float32)
        scale = rgb.shape[1] / probability.shape[1], rgb.shape[0] / probability.shape[0]
        return Outputs.of(self._planes(rgb, bounds.scaled(*scale))).features

    def upsample(self, view: View, prediction: Prediction) -> tuple[Mask, Array | None]:
        extent, probability = prediction.extent or view.frame, prediction.probability
        rgb, alpha = view.rgb[extent.slices], None
        drawn = _fitted(extent.shape, FAST_OUTLINE_SIDE) if self.quality == "fast" else extent.shape
        if drawn[0] * drawn[1] > WORTH_REFINING**2 * probability.size:
            features = self._features(rgb, probability) if prediction.features is None else prediction.features
            probability = refine(rgb if drawn == extent.shape else resize(rgb, drawn), probability, features)
            alpha = probability if self.quality == "fine" else None
        mask = (probability if probability.shape == extent.shape else resize(probability, extent.shape)) > 127
        if extent == view.frame:
            return mask, alpha
        return reframe(mask, extent, view.frame), None if alpha is None else reframe(alpha, extent, view.frame)

    def matte(self, view: View, mask: Mask) -> Array:
        if self.quality == "fast" or mask.size < (WORTH_REFINING * FAST_SIDE) ** 2:
            return super().matte(view, mask)
        probability = resize(mask * np.uint8(255), shape_for(view.frame, self.quality))
        features = self._features(view.rgb, probability)
        # The mask has the last word on which side of a half each pixel lies.
        coverage = refine(view.rgb, probability, features)
        return np.where(mask, np.maximum(coverage, 128), np.minimum(coverage, 127))
