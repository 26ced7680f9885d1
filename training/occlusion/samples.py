"""Objects over each other, as the masks that `layers` has to order."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

import figureground as fg
from figureground.core.arrays import Array, Mask
from figureground.core.geometry import Box, bounding_box
from figureground.core.instance import Instance
from figureground.core.resampling import resize
from figureground.images.drawing import fitted
from training.data import drawings
from training.data.photos import split
from training.data.stacks import Stack, loose_box, stack

CANVAS = Box(0, 0, 160, 160)
MIN_SHOWN, MIN_OVERLAP = 0.35, 0.02  # Of the area of the object behind.


@dataclass(frozen=True)
class Overlap:
    """Masks on a `frame`, and the (behind, in front) indices of those that overlap."""

    regions: list[Instance]
    pairs: list[tuple[int, int]]
    frame: Box


@cache
def cut_composite(number: int) -> tuple[Stack, Overlap]:
    """A composite of training objects, and the masks that the cutting network finds in it."""
    scene = stack(np.random.default_rng(number), split("ecssd") + split("pascal_s"))
    photo = fg.open(scene.rgb)
    cuts = [fg.cut(photo, loose_box(scene.labels == n), select="one") for n in range(1, scene.labels.max() + 1)]
    regions = [Instance.trimmed(cut.box_mask, cut.box) for cut in cuts]
    pairs = [(a - 1, b - 1) for a, b in scene.overlapping if regions[a - 1].area and regions[b - 1].area]
    return scene, Overlap(regions, pairs, photo.frame)


@cache
def _silhouettes() -> list[Array]:
    masks = (example.truth()[0] for example in split("ecssd") + split("pascal_s"))
    tight = (mask[bounding_box(mask).slices] * np.uint8(255) for mask in masks)
    return [np.pad(resize(mask, fitted(mask.shape, 100)), 1) for mask in tight]


def _placed(rng: Generator) -> Mask:
    if rng.random() < 0.06:
        return drawings.shape(rng, CANVAS.width, rng.uniform(50, 110, 2), rng.uniform(20, 50)) > 0.5
    silhouette = _silhouettes()[rng.integers(len(_silhouettes()))][:, :: rng.choice([-1, 1])]
    middle = np.array(silhouette.shape[::-1]) / 2
    matrix = cv2.getRotationMatrix2D(tuple(middle), rng.normal(0, 12), rng.uniform(0.5, 1.1))
    matrix[:, 2] += rng.uniform(45, 115, 2) - middle
    return cv2.warpAffine(silhouette, matrix, CANVAS[2:]) > 127


def _as_cut(rng: Generator, shown: Mask, others: Mask) -> Mask:
    """A mask with a network's faults: rounded corners, a wandering edge, and bits of its neighbours."""
    soft = cv2.GaussianBlur(shown.astype(np.float32), (0, 0), rng.uniform(0.4, 1.5))
    wander = drawings.noise(rng, CANVAS.width, int(rng.integers(8, 30)))[..., 0]
    mask = soft > (0.52 + wander * rng.uniform(0, 0.15)).clip(0.1, 0.9)
    if rng.random() < 0.3:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * int(rng.integers(2, 12)) + 1,) * 2)
        mask |= others & (cv2.morphologyEx(shown.view(np.uint8), cv2.MORPH_CLOSE, disc) > 0)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        patch = np.zeros(CANVAS.shape, np.uint8)
        places = np.argwhere((soft > 0.02) & others)
        if len(places):
            outline = drawings.blob_outline(rng, 0.3, 16) * rng.gamma(2, 5, 2) + places[rng.integers(len(places)), ::-1]
            cv2.fillPoly(patch, [outline.astype(np.int32)], 1)
        mask = mask | (others & (patch > 0)) if rng.random() < 0.6 else mask & (patch == 0)
    return mask


def drawn_overlap(rng: Generator) -> Overlap:
    """Silhouettes over each other. A hundred of these take as long as one composite."""
    while True:
        whole = [_placed(rng) for _ in range(rng.integers(2, 4))]
        shown = [mask & ~np.any(whole[index + 1 :], axis=0) for index, mask in enumerate(whole)]
        areas = [np.count_nonzero(mask) for mask in whole]
        pairs = [
            (behind, ahead)
            for ahead in range(len(whole))
            for behind in range(ahead)
            if np.count_nonzero(whole[behind] & shown[ahead]) > MIN_OVERLAP * areas[behind]
        ]
        if pairs and all(np.count_nonzero(mask) > MIN_SHOWN * area for mask, area in zip(shown, areas, strict=True)):
            everything = np.any(whole, axis=0)
            regions = [Instance.trimmed(_as_cut(rng, mask, everything & ~mask), CANVAS) for mask in shown]
            if all(region.area for region in regions):
                return Overlap(regions, pairs, CANVAS)
