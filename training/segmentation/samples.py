"""Scenes as network inputs and targets, with varied boxes, colours and simulated corrections."""

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import Floats
from figureground.core.geometry import Box, bounding_box
from figureground.core.resampling import resize
from figureground.cutting.network.planes import FAST_SIDE, box_planes, coverage, with_hints
from figureground.cutting.prompt import window_round
from training.data import drawings, scenes
from training.data.camera import drawn_box, recolour
from training.data.clicks import error_depths
from training.data.scenes import Mix, Scene, random_scene

Sample = tuple[Floats, Floats]
"""The input planes, and the targets: a plane for each selection, the weight of each pixel, and softness.

Softness is negative where it is not known.
"""

NO_BOX_SHARE = 0.1  # Of the scenes that have a main object, at the size at which it is looked for.
CLICKED_SHARE = 0.03
GROSS_ERROR_SHARE = 0.3  # Of the corrections; the network itself makes too few such errors to learn from.
# Small inputs are for small objects and quick looks, where what belongs matters most. Large ones are for outlines.
SMALL_MIX: Mix = {
    scenes.polygon: 52,
    scenes.salient: 20,
    scenes.apart: 5,
    scenes.crowd: 6,
    scenes.product: 10,
    scenes.graphic: 3,
    scenes.stain: 2,
    scenes.furry: 2,
}
LARGE_MIX: Mix = {
    scenes.polygon: 4,
    scenes.taught: 13,
    scenes.salient: 27,
    scenes.portrait: 7,
    scenes.product: 29,
    scenes.furry: 9,
    scenes.crowd: 3,
    scenes.apart: 3,
    scenes.graphic: 4,
    scenes.stain: 1,
}


def softness(alpha: Floats) -> Floats:
    """How much of the outline nearby is partly transparent: near 0 for a crisp edge, and near 1 for hair."""
    return (cv2.blur(4 * alpha * (1 - alpha), (9, 9)) * 2.5 - 0.5).clip(0, 1)


def _targets(scene: Scene, window: Box, side: int) -> Floats:
    def seen(plane: Floats | float) -> Floats:
        return (
            resize(plane[window.slices], (side, side)) if np.ndim(plane) else np.full((side, side), plane, np.float32)
        )

    auto, one, everything = (seen(mask).clip(0, 1) for mask in (scene.auto, scene.one, scene.everything))
    weight = seen(1.0 if scene.counted is None else scene.counted)
    # Small inputs learn the polygons as they are. Large ones learn little where the label may be off.
    if side > 1.3 * FAST_SIDE and (reach := int(scene.slack * side / window.area**0.5)):
        square = np.ones((2 * reach + 1,) * 2, np.uint8)
        weight *= np.where(cv2.dilate(auto, square) - cv2.erode(auto, square) > 0.5, np.float32(0.4), np.float32(1))
    soft = seen(-1.0) if scene.slack else softness(auto)
    return np.stack([auto, one, everything, weight, soft])


def random_sample(rng: Generator, side: int = FAST_SIDE) -> Sample:
    small = side <= FAST_SIDE or (side < 2 * FAST_SIDE and rng.random() < 0.45)
    scene = random_scene(rng, SMALL_MIX if small else LARGE_MIX, max(288, int(1.2 * side)))
    frame, tight = Box.of(scene.rgb.shape), bounding_box(scene.auto > 0.5)
    clicked = side == FAST_SIDE and rng.random() < CLICKED_SHARE
    if clicked or (side == FAST_SIDE and not scene.crowded and rng.random() < NO_BOX_SHARE):
        window = tight.grown(*rng.integers(1, 4, 2) * max(tight.shape)).intersection(frame) if clicked else frame
        box = np.zeros((side, side), np.float32)
    else:
        drawn = drawn_box(rng, tight, frame, scene.crowded)
        window = window_round(drawn, frame)
        box = coverage(drawn, window, side)
    planes = box_planes(recolour(rng, resize(scene.rgb[window.slices], (side, side))), box)
    targets = _targets(scene, window, side)
    if box.any():
        targets[1:3] *= box
    if rng.random() < 0.1:
        planes[4] = 0  # So that the network stands without colour evidence, as when the box is the whole photo.
    sample = (planes[..., ::-1], targets[..., ::-1]) if rng.random() < 0.5 else (planes, targets)
    return clicked_on(rng, sample) if clicked else sample


def _mistaken(rng: Generator, targets: Floats) -> tuple[Floats, Floats]:
    """A truth and a grossly wrong answer: another meaning of the box, or the object less a part."""
    auto, one, everything = targets[:3]
    pairs = [(auto, everything), (everything, auto), (auto, one), (one, auto), (auto - one, auto)]
    options = [(a, b) for a, b in pairs if a.sum() > 100 and np.abs(a - b).sum() > 0.08 * a.sum()]
    if options:
        return options[rng.integers(len(options))]
    return auto, auto * (drawings.noise(rng, len(auto), 3)[..., 0] < 0.5)


def corrected(rng: Generator, sample: Sample, probability: Floats) -> Sample:
    """The sample again, with a click or a short scribble in the largest error of the network's answer."""
    planes, targets = sample
    target = targets[0]
    if rng.random() < GROSS_ERROR_SHARE and not planes[5:7].any():
        target, probability = _mistaken(rng, targets)
    truth = target > 0.5
    depths = error_depths(probability > 0.5, truth, targets[3] > 0.2)
    side, y, x = np.unravel_index((depths * rng.uniform(0.7, 1, depths.shape)).argmax(), depths.shape)
    hints = np.zeros(depths.shape, np.uint8)
    dx, dy = rng.normal(0, len(truth) / 8, 2) if rng.random() < 0.15 else (0, 0)
    cv2.line(hints[side], (int(x - dx), int(y - dy)), (int(x + dx), int(y + dy)), 1)
    hinted = with_hints(planes, (hints[0] > 0) & truth, (hints[1] > 0) & ~truth, probability)
    hinted[5:7] = np.maximum(hinted[5:7], planes[5:7])
    return hinted, np.concatenate([[target.clip(0, 1)] * 3, targets[3:]])


def clicked_on(rng: Generator, sample: Sample) -> Sample:
    """The sample with a click on its single instance, in place of a box."""
    planes, targets = sample
    depths = error_depths(np.zeros(targets.shape[1:], bool), targets[1] > 0.5, targets[3] > 0.2)[0]
    depths *= rng.uniform(0.3, 1, depths.shape)
    click = (depths == depths.max()) & (depths > 0)
    return with_hints(planes, click, np.zeros_like(click), np.zeros_like(depths)), targets[[1, 1, 1, 3, 4]]
