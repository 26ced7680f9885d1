"""The adaptive method as a way to answer a task."""

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from figureground.arrays import RGB, Array, Floats
from figureground.cutting.adaptive.analysis import Analysis, analyse
from figureground.cutting.adaptive.distances import DISTANCES
from figureground.cutting.adaptive.evidence import gather
from figureground.cutting.adaptive.labelling import selected
from figureground.cutting.adaptive.ranking import rank
from figureground.cutting.edges import sharpen
from figureground.cutting.hints import DROP, KEEP, shrunk
from figureground.cutting.task import Answer, Draft, Task
from figureground.geometry import Box
from figureground.images.resampling import resize
from figureground.regions import largest_part

WORKING_PIXELS = 50_000  # The window is shrunk to this; the paper's bandwidths suit it.
MIN_PRIOR_SHARE = 0.02  # With less known background than this, a thin frame joins it.
USUAL_RANGE, MAX_GAIN = 60, 4  # Of 8-bit values. More gain would make patches of noise.
FINISH_RADIUS = 5  # Of the neighbourhood whose figure and ground colours decide a pixel on the edge.
FAINT = 20.0  # The difference between those colours below which the patches' edge stands.
HINT_PULL, INERTIA, HINT_SMOOTHNESS = (4.0, 0.7, 4)  # In log odds: at a hint, of the present mask, and along borders.


def _stretched(rgb: RGB) -> RGB:
    """A faint picture, such as white on white, with its contrast raised to suit the range bandwidth."""
    low, high = np.percentile(rgb[::2, ::2], (0.1, 99.9), axis=(0, 1))
    gain = min(MAX_GAIN, USUAL_RANGE / max((high - low).max(), 1))
    return rgb if gain <= 1 else ((rgb - (low + high) / 2) * gain + 128).clip(0, 255).astype(np.uint8)


def analysis_of(task: Task, *, distances: Sequence[str] = tuple(DISTANCES), adapt: bool = True) -> Analysis:
    """The paper's steps on a task's window, at working size."""
    scale = min(1, (WORKING_PIXELS / task.window.area) ** 0.5)
    rows, columns = (max(1, round(size * scale)) for size in task.window.shape)
    background = np.full((rows, columns), task.box is not None and not task.inside)
    if task.box:
        box = task.box.within(task.window).scaled(columns / task.window.width, rows / task.window.height)
        background[box.slices] = task.inside
    if background.mean() < MIN_PRIOR_SHARE and not task.inside:
        background[[0, -1]] = background[:, [0, -1]] = True
    return analyse(_stretched(resize(task.photo.rgb, (rows, columns))), background, distances=distances, adapt=adapt)


def _by_local_colour(rgb: RGB, rough: Array, tile: Box) -> Floats:
    """Give each pixel near the edge to the side whose nearby colour it is closer to."""
    context = tile.with_halo(FINISH_RADIUS, rough.shape)
    image = rgb[context.slices].astype(np.float32)
    share: Array = cv2.blur(rough[context.slices] * np.float32(1 / 255), (3, 3))
    size = (2 * FINISH_RADIUS + 1,) * 2
    figure, ground = (
        cv2.divide(cv2.blur(image * weight, size), cv2.blur(weight, size))
        for side in (share, 1 - share)
        for weight in [cv2.merge([np.square(np.square(side)) + np.float32(1e-6)] * 3)]
    )
    span, total = figure - ground, np.ones((1, 3), np.float32)
    lean = cv2.transform((image - (figure + ground) / 2) * span, total) / (cv2.transform(span * span, total) + FAINT**2)
    vote = cv2.GaussianBlur(
        share + 1.6 * lean.clip(-0.5, 0.5) * (cv2.blur(share * (1 - share), (3, 3)) > 0.02), (3, 3), 0
    )
    return (2 * vote - 0.5).clip(0, 1)[tile.within(context).slices]


def drafts(task: Task) -> Iterator[Draft]:
    """Ranked hypotheses, each to be finished at pixel level."""
    analysis = analysis_of(task)
    if analysis.background.all() or analysis.initial.count < 2:
        return
    cells = analysis.initial
    papers = [cells.sums(analysis.mask_of(c)) > cells.sums() / 2 for c in selected(analysis.candidates)]
    boxed = task.box is not None and not task.inside
    for labelling in rank(gather(analysis), np.array(papers, bool).reshape(-1, cells.count), boxed):
        mask = labelling.figure[cells.labels] & ~analysis.background
        sketch = (largest_part(mask) if task.select == "one" else mask) * np.uint8(255)
        yield Draft(sketch, partial(sharpen, task.photo.rgb, sketch, _by_local_colour), labelling.agreement, "adaptive")


def propose(task: Task, before: Answer) -> Answer:
    """A whole new mask: hints spread until they meet a colour edge, and the rest tends to stay."""
    assert task.marks is not None
    analysis = analysis_of(task)
    cells = analysis.initial
    if analysis.background.all() or cells.count < 2:
        return Answer(before.mask.copy(), before.confidence, "adaptive, corrected")
    evidence, marks = gather(analysis), shrunk(task.marks, cells.labels.shape)
    graph, areas = evidence.graph, cells.sums()
    odds = INERTIA * (2 * cells.sums(resize(before.mask * np.uint8(255), marks.shape) > 127) / areas - 1)
    odds -= 2 * HINT_PULL * evidence.outside
    for mark in (KEEP, DROP):
        odds += mark * HINT_PULL * np.exp(-graph.reach(cells.sums(marks == mark) > 0, -np.log(graph.weakness)))
    gains = odds * areas + np.sign(cells.sums(marks)) * 10 * areas.sum()
    figure = graph.best_labelling(gains, HINT_SMOOTHNESS * evidence.costs)[cells.labels]
    mask = sharpen(task.photo.rgb, figure * np.uint8(255), _by_local_colour)
    return Answer(mask, before.confidence, "adaptive, corrected")
