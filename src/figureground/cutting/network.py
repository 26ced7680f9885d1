"""The default method: an embedded network that reads the window round the box."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from figureground import models
from figureground.arrays import Array, Floats, Mask
from figureground.cutting.backdrop import Backdrop
from figureground.cutting.confidence import expected_iou
from figureground.cutting.edges import decided, sharpen
from figureground.cutting.hints import DROP, KEEP, shrunk
from figureground.cutting.planes import READINGS, SIDE, box_planes, coverage, window_round, with_hints
from figureground.cutting.task import Answer, Draft, Task
from figureground.geometry import Box, bounding_box, reframe
from figureground.images.resampling import resize

SQUARE = SIDE, SIDE
LEANINGS = {"tighter": 0.9, "looser": 0.1}  # Thresholds that give the doubtful parts to one side.
FOUND_MARGIN = 0.04  # The slack of the box that is drawn round the main object for a closer look.
SECOND_LOOK_BELOW = 0.75  # A cut less sure than this is averaged with that of the mirrored picture.
SURE, SURER = 0.8, 0.05  # The confidence that "all" needs to stand in for "auto", and its lead.
SURE_TO_CHANGE = 0.7  # A correction leaves alone what the network is less sure of than this.
LEAST_LEFT = 0.1  # A figure with less than this share unlike the backdrop is white on white, and has no gaps.
FLAT = 3  # A window whose colours differ by less than this, of 255, holds nothing.


def predict(planes: Floats) -> tuple[Floats, Floats]:
    """A probability map and a predicted IoU for each reading."""
    probabilities, qualities = models.run("cutter", planes[None])
    return probabilities[0], qualities[0]


def planes_of(rgb: Array, box: Box | None) -> Floats:
    """The network's input for a picture, with a box in the picture's own coordinates."""
    return box_planes(resize(rgb, SQUARE), coverage(box, Box.of(rgb.shape)) if box else np.zeros(SQUARE, np.float32))


def _bytes(probability: Floats) -> Array:
    return (probability * 255 + 0.5).astype(np.uint8)


def _leaning(probability: Floats, threshold: Floats | float) -> Floats:
    """The probability with its odds scaled so that `threshold` becomes a half."""
    figure = probability * (1 - threshold)
    return figure / (figure + (1 - probability) * threshold)


def _main_box(task: Task) -> Box | None:
    """A box round what stands out in the whole window."""
    probability = predict(planes_of(task.photo.rgb, None))[0][READINGS.index(task.select)]
    found = bounding_box(decided(_bytes(probability)) > 127)
    if found is None:
        return None
    found = found.grown(*(1 + round(FOUND_MARGIN * size) for size in (found.width, found.height)))
    return found.scaled(task.window.width / SIDE, task.window.height / SIDE).intersection(task.window)


def _reading(select: str, confidence_in: Callable[[int], float]) -> tuple[int, float]:
    """Which reading to give first, and its confidence.

    Torn between a saucer and the saucer with its cup, "auto" gives half of the cup. A sure "all" then stands in.
    """
    asked, everything = READINGS.index(select), READINGS.index("all")
    confidence = confidence_in(asked)
    needed = max(SURE, confidence + SURER)
    if select == "auto" and needed < 1 and (other := confidence_in(everything)) > needed:
        return everything, other
    return asked, confidence


def drafts(task: Task) -> Iterator[Draft]:
    """The reading asked for; it without a plain backdrop's colour; the others; it with doubt dropped or kept."""
    box = task.box if task.box and not task.inside else _main_box(task)
    view = window_round(box, task.frame).within(task.window) if box else task.window
    rgb = task.photo.rgb[view.slices]
    planes = planes_of(rgb, box.within(task.window).within(view) if box else None)
    if np.ptp(planes[:3], axis=(1, 2)).max() < FLAT:
        return
    probabilities, qualities = predict(planes)
    allowed = planes[3] > 0 if box else True
    probabilities *= allowed

    def confidence_in(index: int) -> float:
        return expected_iou(probabilities[index], qualities[index], planes[3], view.area)

    first, confidence = _reading(task.select, confidence_in)
    if confidence < SECOND_LOOK_BELOW:
        probabilities = (probabilities + predict(planes[..., ::-1].copy())[0][..., ::-1] * allowed) / 2
    main = decided(_bytes(probabilities[first]))
    backdrop = Backdrop.behind(main > 127, planes)

    def finish(sketch: Array, pierced: bool = False) -> Mask:
        mask = sharpen(rgb, sketch)
        if backdrop:
            mask = backdrop.with_strands(rgb, mask & backdrop.differing(rgb) if pierced else mask)
        return mask if view.shape == task.window.shape else reframe(mask, view, task.photo.frame)

    def draft(sketch: Array, confidence: float, origin: str) -> Draft:
        return Draft(sketch, partial(finish, sketch), confidence, f"network, {origin}")

    yield draft(main, confidence, READINGS[first])
    if backdrop and (rest := main * backdrop.differing(backdrop.picture)).sum() > LEAST_LEFT * main.sum():
        yield Draft(rest, partial(finish, main, pierced=True), 1, "network, less the backdrop")
    for index in (index for index in range(len(READINGS)) if index != first):
        yield draft(decided(_bytes(probabilities[index])), confidence_in(index), READINGS[index])
    for name, threshold in LEANINGS.items():
        yield draft(decided(_bytes(_leaning(probabilities[first], threshold))), 1, name)


def propose(task: Task, before: Answer) -> Answer:
    """A whole new mask, given the present one and the task's hints."""
    assert task.marks is not None
    planes = planes_of(task.photo.rgb, task.box.within(task.window) if task.box and not task.inside else None)
    marks, previous = (shrunk(task.marks, SQUARE), resize(before.mask * np.uint8(255), SQUARE) / np.float32(255))
    probabilities, qualities = predict(with_hints(planes, marks == KEEP, marks == DROP, previous))
    confidence = expected_iou(probabilities[0], qualities[0], planes[3], task.window.area)
    changed = _leaning(probabilities[0], SURE_TO_CHANGE + (1 - 2 * SURE_TO_CHANGE) * previous)
    return Answer(sharpen(task.photo.rgb, decided(_bytes(changed), marks != 0)), confidence, "network, corrected")
