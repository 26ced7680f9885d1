"""Tiles along an outline, with what the trained segmentation network made of their scene."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator

from figureground.core.arrays import RGB, Array, Floats
from figureground.core.geometry import Box, bounding_box
from figureground.core.resampling import resize
from figureground.core.tiles import ladder
from figureground.cutting.detail.refiner import LARGEST_ZOOM, enlarge, is_open, tile_inputs, trimap
from figureground.cutting.network.planes import FAST_SIDE, planes_of, side_for
from figureground.cutting.prompt import window_round
from training.data import drawings, scenes
from training.data.camera import drawn_box, recolour
from training.data.scenes import Mix, random_scene
from training.loop import mixed_precision
from training.segmentation.network import SegmentationNetwork

TILE = 80
MIX: Mix = {
    scenes.salient: 26,
    scenes.taught: 12,
    scenes.portrait: 14,
    scenes.product: 27,
    scenes.furry: 20,
    scenes.crowd: 6,
    scenes.graphic: 7,
}
CANVASES = 350, 1700  # The least and greatest side of a composite.
MIN_IOU = 0.7  # A scene of which the network took the wrong object teaches nothing about edges.
GIVEN_SHARE, HALVED_SHARE = 0.12, 0.13  # Of the tiles: a binary mask is given; a pass at half the size came before.
DOUBTFUL_SHARE = 0.15  # Of the tiles: the probability is flattened, as where it is unclear what belongs.
BLIND_SHARE = 0.12  # Of the tiles: no features, as with the fast quality.


@dataclass(frozen=True)
class Seen:
    """A scene's window at the size of the refiner's first pass. `probability` and `regions` are enlarged to it.

    `places` are (y, x) on which to centre tiles, and `weight` is 0 to 255.
    """

    rgb: RGB
    alpha: Array
    weight: Array
    probability: Array
    regions: Array
    features: Array
    places: Array
    exact: bool


def see(rng: Generator, network: SegmentationNetwork) -> Seen | None:
    scene = random_scene(rng, MIX, int(np.exp(rng.triangular(*np.log([CANVASES[0], 1100, CANVASES[1]])))))
    frame = Box.of(scene.rgb.shape)
    box = drawn_box(rng, bounding_box(scene.auto > 0.5), frame, crowded=True)
    window = window_round(box, frame)
    side = FAST_SIDE if rng.random() < 0.08 else side_for(window, "fine")
    shape = ladder((side, side), window.shape, LARGEST_ZOOM)[0]
    if min(shape) < TILE:
        return None
    rgb = recolour(rng, scene.rgb[window.slices])
    planes = planes_of(rgb, box.within(window), side)
    with torch.no_grad(), mixed_precision():
        logits, _, features, _ = network(torch.from_numpy(planes)[None])
    coarse = cv2.convertScaleAbs(logits[0, 0].float().sigmoid().numpy() * (planes[3] > 0), alpha=255)
    alpha = resize(cv2.convertScaleAbs(scene.auto[window.slices], alpha=255), shape)
    probability, regions = enlarge(coarse, shape)
    mask, truth = probability > 127, alpha > 127
    thin = cv2.countNonZero(cv2.erode(alpha, np.ones((7, 7), np.uint8))) < 0.5 * truth.sum()
    if (mask & truth).sum() < (0.2 if thin else MIN_IOU) * (mask | truth).sum():
        return None
    weight = np.ones(shape, np.float32) if scene.counted is None else resize(scene.counted[window.slices], shape)
    if scene.slack:  # A drawn mask says little about alpha on its own edge.
        square = np.ones((2 * round(scene.slack) + 1,) * 2, np.uint8)
        weight = weight * np.where(cv2.morphologyEx(alpha, cv2.MORPH_GRADIENT, square) > 0, 0.35, 1)
        alpha = cv2.GaussianBlur(alpha, (3, 3), 0.5)
    # Tiles go where there is most to learn: wide soft edges, and errors.
    interest = (is_open(regions) * (cv2.absdiff(alpha, probability) + 3.0))[::3, ::3]
    if not interest.any():
        return None
    chosen = rng.choice(interest.size, 400, p=interest.ravel() / interest.sum())
    places = 3 * np.stack(np.unravel_index(chosen, interest.shape), axis=1)
    weight = cv2.convertScaleAbs(weight, alpha=255)
    return Seen(
        resize(rgb, shape), alpha, weight, probability, regions, features[0].half().numpy(), places, not scene.slack
    )


def _displaced(rng: Generator, alpha: Array, pixels: float) -> Array:
    """The edge wanders by about this many pixels."""
    places = np.dstack(np.meshgrid(*[np.arange(TILE, dtype=np.float32)] * 2))
    places += drawings.noise(rng, TILE, int(rng.integers(3, 9)), 2) * np.float32(pixels)
    return cv2.remap(alpha, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def random_tile(rng: Generator, seen: Seen) -> tuple[Floats, ...]:
    """The refiner's two inputs, its target, and the weight of each pixel."""
    centre = seen.places[rng.integers(len(seen.places))] + rng.integers(-20, 21, 2)
    y, x = np.clip(centre - TILE // 2, 0, np.subtract(seen.alpha.shape, TILE)).tolist()
    tile = Box(x, y, x + TILE, y + TILE)
    planes, features = tile_inputs(seen.rgb, seen.probability, seen.features, tile)
    alpha, free, kind = seen.alpha[tile.slices], is_open(seen.regions[tile.slices]), rng.random()
    if kind < GIVEN_SHARE:
        zoom = rng.uniform(1, LARGEST_ZOOM)
        mask = (_displaced(rng, alpha, rng.uniform(0, 0.4) * zoom) > 127) * np.uint8(255)
        probability, regions = enlarge(resize(mask, (round(TILE / zoom),) * 2), alpha.shape)
        planes[3], free = probability / 255, is_open(regions)
    elif kind < GIVEN_SHARE + HALVED_SHARE and seen.exact:
        halved = resize(_displaced(rng, alpha, rng.uniform(0, 0.8)), (TILE // 2,) * 2)
        planes[3] = cv2.resize(cv2.GaussianBlur(halved, (3, 3), rng.uniform(0.1, 0.7)), (TILE, TILE)) / 255
        free = is_open(cv2.resize(trimap(halved, 1), (TILE, TILE)))
    elif kind > 1 - DOUBTFUL_SHARE and (not seen.exact or np.mean((alpha > 20) & (alpha < 235)) < 0.08):
        odds = np.log((planes[3] + 0.01) / (1.01 - planes[3])) + rng.choice([0, rng.uniform(-3.5, 3.5)])
        odds = drawings.blur(odds * rng.uniform(0.15, 0.6), rng.uniform(0.5, 5))
        odds += drawings.noise(rng, TILE, int(rng.integers(3, 9)))[..., 0] * rng.uniform(0, 0.4)
        planes[3], free = 1 / (1 + np.exp(-odds)), np.ones_like(free)
    if rng.random() < 0.6:
        planes[:3] = recolour(rng, seen.rgb[tile.slices]).transpose(2, 0, 1)
    weight = seen.weight[tile.slices] * np.where(free, np.float32(1 / 255), np.float32(0.05 / 255))
    sample = planes, features * (rng.random() > BLIND_SHARE), alpha[None] / np.float32(255), weight[None]
    return tuple(each[..., ::-1] for each in sample) if rng.random() < 0.5 else sample
