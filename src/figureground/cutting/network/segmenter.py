"""The default method."""

from collections.abc import Iterator

import numpy as np

from figureground import models
from figureground.core.arrays import Array, Floats, Mask
from figureground.core.geometry import Box, bounding_box, reframe
from figureground.core.resampling import resize
from figureground.cutting.detail.matting import matte
from figureground.cutting.detail.upsampling import decided, sharpen
from figureground.cutting.hints import DROP, KEEP, shrunk
from figureground.cutting.network.confidence import expected_iou
from figureground.cutting.network.planes import PLANES, SIDE, box_planes, coverage, with_hints
from figureground.cutting.prompt import SELECTIONS, View, window_round
from figureground.cutting.segmenter import Prediction, Segmenter

SEGMENTATION = models.ModelSpec("segmentation.onnx", PLANES, 32)
SQUARE = SIDE, SIDE


def predict(planes: Floats) -> tuple[Floats, Floats]:
    probabilities, qualities = models.run(SEGMENTATION, planes[None])
    return probabilities[0], qualities[0]


def planes_of(rgb: Array, box: Box | None) -> Floats:
    return box_planes(resize(rgb, SQUARE), coverage(box, Box.of(rgb.shape)) if box else np.zeros(SQUARE, np.float32))


def _bytes(probability: Floats) -> Array:
    return (probability * 255 + 0.5).astype(np.uint8)


def _leaning(probability: Floats, threshold: Floats | float) -> Floats:
    figure = probability * (1 - threshold)
    return figure / (figure + (1 - probability) * threshold)


def _main_box(view: View) -> Box | None:
    probability = predict(planes_of(view.rgb, None))[0][SELECTIONS.index(view.prompt.select)]
    found = bounding_box(decided(_bytes(probability)) > 127)
    if found is None:
        return None
    found = found.grown(*(1 + round(0.04 * size) for size in (found.width, found.height)))
    return found.scaled(view.window.width / SIDE, view.window.height / SIDE).intersection(view.frame)


class NetworkSegmenter(Segmenter):
    specs = (SEGMENTATION,)
    fallback = "adaptive"
    reads_hints = True

    def predict(self, view: View) -> Iterator[Prediction]:
        box = view.figure_box or _main_box(view)
        extent = window_round(box, view.frame) if box else view.frame
        planes = planes_of(view.rgb[extent.slices], box.within(extent) if box else None)
        if np.ptp(planes[:3], axis=(1, 2)).max() < 3:
            return
        probabilities, qualities = predict(planes)
        probabilities *= planes[3] > 0 if box else True
        first = SELECTIONS.index(view.prompt.select)
        outputs = [(probabilities[i], i, SELECTIONS[i]) for i in sorted(range(3), key=lambda i: i != first)]
        outputs += [(_leaning(probabilities[first], t), first, n) for n, t in (("tighter", 0.9), ("looser", 0.1))]
        for probability, index, name in outputs:
            confidence = expected_iou(probability, qualities[index], planes[3], extent.area)
            yield Prediction(decided(_bytes(probability)), confidence, f"network, {name}", extent)

    def correct(self, view: View, previous: Mask, confidence: float) -> Prediction:
        assert view.marks is not None
        planes = planes_of(view.rgb, view.figure_box)
        marks, before = shrunk(view.marks, SQUARE), resize(previous * np.uint8(255), SQUARE) / np.float32(255)
        probabilities, qualities = predict(with_hints(planes, marks == KEEP, marks == DROP, before))
        confidence = expected_iou(probabilities[0], qualities[0], planes[3], view.window.area)
        changed = _leaning(probabilities[0], 0.7 - 0.4 * before)
        return Prediction(decided(_bytes(changed), marks != 0), confidence, "network, corrected")

    def upsample(self, view: View, prediction: Prediction) -> tuple[Mask, Array | None]:
        extent = prediction.extent or view.frame
        return reframe(sharpen(view.rgb[extent.slices], prediction.probability), extent, view.frame), None

    def matte(self, view: View, mask: Mask) -> Array:
        return matte(view.rgb, mask)
