"""Scenes as network inputs and targets in 8 bits, with varied boxes, shapes and colours."""

import cv2
import numpy as np
from numpy.random import Generator

from figureground.core.arrays import Array, Floats
from figureground.core.geometry import Box, bounding_box
from figureground.core.resampling import resize
from figureground.cutting.network.planes import FAST_SIDE, Shape, planes_of, proportioned, with_hints
from figureground.cutting.prompt import window_round
from training.cutting.tiles import cut_tiles
from training.data import composites, scenes
from training.data.camera import drawn_box, recolour
from training.data.clicks import error_depths
from training.data.scenes import Scene
from training.data.stock import Mix, Stock

Sample = dict[str, Array]
"""`planes`; `targets`, which are each selection and each pixel's weight; for the refiner, `tiles` and `places`."""

PROMPT_SCALE = 127  # A prompt plane, from -1 to 1, is stored as this times 1 more than its value.
ASPECTS = np.array([0.5, 0.7, 1, 1.43, 2])  # A batch has one shape, so there are only a few.
NO_BOX_SHARE = 0.2  # Of the scenes that have a main object, at the size at which it is looked for.
CLICKED_SHARE = 0.04
# Small inputs are for small objects and quick looks, where what belongs matters most. Large ones are for outlines.
SMALL_MIX: Mix = {
    scenes.polygon: 34,
    scenes.found: 18,
    scenes.salient: 19,
    scenes.portrait: 0.5,
    composites.apart: 5,
    composites.crowd: 6,
    composites.product: 7.5,
    composites.laden: 1,
    composites.graphic: 2.5,
    composites.stain: 1.5,
    composites.furry: 1.5,
    composites.intricate: 1.5,
}
LARGE_MIX: Mix = {
    scenes.taught: 19,
    scenes.found: 5,
    scenes.salient: 14,
    scenes.portrait: 3.5,
    composites.product: 25,
    composites.laden: 1.5,
    composites.furry: 12,
    composites.intricate: 8,
    composites.glass: 1.5,
    composites.crowd: 2.5,
    composites.apart: 2,
    composites.graphic: 6,
    composites.stain: 0.5,
}
SMALL_CANVAS, MEDIUM_CANVAS, LARGE_CANVAS = 320, 640, 1056


def _targets(scene: Scene, window: Box, shape: Shape) -> Array:
    def seen(plane: Array | None) -> Array:
        return np.full(shape, 255, np.uint8) if plane is None else resize(plane[window.slices], shape)

    auto, weight = seen(scene.auto), seen(scene.counted)
    # Small inputs learn the polygons as they are. Large ones learn little where the label may be off.
    if auto.size > (1.5 * FAST_SIDE) ** 2 and (reach := round(scene.slack * (auto.size / window.area) ** 0.5)):
        edge = cv2.morphologyEx(auto, cv2.MORPH_GRADIENT, np.ones((2 * reach + 1,) * 2, np.uint8)) > 127
        weight = weight >> edge.view(np.uint8)
    return np.stack([auto, seen(scene.one), seen(scene.everything), weight])


def _clicked_on(rng: Generator, planes: Floats, targets: Array) -> tuple[Floats, Array]:
    """With a click on the single instance, in place of a box."""
    depths = error_depths(np.zeros(targets.shape[1:], bool), targets[1] > 127, targets[3] > 50)[0]
    depths *= rng.uniform(0.3, 1, depths.shape)
    click = (depths == depths.max()) & (depths > 0)
    return with_hints(planes, click, np.zeros_like(click), np.zeros_like(depths)), targets[[1, 1, 1, 3]]


def _prompted(rng: Generator, scene: Scene, side: int) -> tuple[Box, Box | None, bool]:
    """The window, the box if there is one, and whether there is a click in its place."""
    frame, tight = Box.of(scene.rgb.shape), bounding_box(scene.auto > 127)
    if side == FAST_SIDE and rng.random() < CLICKED_SHARE:
        return tight.grown(*rng.integers(1, 4, 2) * max(tight.shape)).intersection(frame), None, True
    if side == FAST_SIDE and not scene.crowded and rng.random() < NO_BOX_SHARE:
        return frame, None, False
    box = drawn_box(rng, tight, frame, scene.crowded)
    if not scene.crowded and tight.area > 0.4 * frame.area and rng.random() < 0.1:
        box = frame
    return window_round(box, frame), box, False


def random_sample(stock: Stock, side: int, *, large: bool) -> Sample:
    """A sample with about the area of a square of that side. A `large` one is for outlines, and has tiles."""
    rng = stock.rng
    canvas = LARGE_CANVAS if rng.random() < (side - 200) / 450 else MEDIUM_CANVAS
    scene = stock.scene(LARGE_MIX, canvas) if large else stock.scene(SMALL_MIX, SMALL_CANVAS)
    window, box, clicked = _prompted(rng, scene, side)
    aspect = ASPECTS[np.abs(np.log(ASPECTS * window.height / window.width) - rng.normal(0, 0.12)).argmin()]
    shape, rgb = proportioned(side, aspect), recolour(rng, scene.rgb[window.slices])
    planes, targets = planes_of(rgb, box and box.within(window), shape), _targets(scene, window, shape)
    if box:
        targets[1:3] *= planes[3] > 0.5
    if rng.random() < 0.1:
        planes[4] = 0  # So that the network stands without colour evidence, as when the box is the whole photo.
    if clicked:
        planes, targets = _clicked_on(rng, planes, targets)
    planes[3:] *= PROMPT_SCALE
    planes[3:] += PROMPT_SCALE + 0.5
    sample = {"planes": planes.astype(np.uint8), "targets": targets}
    if large:
        counted = np.zeros(window.shape, np.uint8)
        part = box or window
        counted[part.within(window).slices] = 255 if scene.counted is None else scene.counted[part.slices]
        sample["tiles"], sample["places"] = cut_tiles(rng, rgb, scene.auto[window.slices], counted, scene.slack, shape)
    return sample
