"""Pictures assembled from labelled objects, so that masks and depth order are known exactly."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Mask
from figureground.core.geometry import Box, bounding_box
from training.data.sets import Example

MIN_SHOWN, MIN_OVERLAP = (0.5, 0.03)  # Of an object's area: that stays visible, and that makes a pair overlapping.


def placed(example: Example, centre: Sequence[float], size: float, shape: tuple[int, int]) -> tuple[RGB, Array]:
    """An object's colours and 8-bit alpha on a canvas. Its outline is smooth and crisp at any enlargement."""
    mask = example.truth()[0]
    box = bounding_box(mask)
    scale = size / max(box.shape)
    shift = np.subtract(centre, np.multiply((box.x0 + box.x1, box.y0 + box.y1), scale / 2))
    matrix = np.column_stack([np.eye(2) * scale, shift])
    smooth = cv2.warpAffine(
        cv2.GaussianBlur(np.pad(mask[1:-1, 1:-1], 1).astype(np.float32), (0, 0), 1),
        matrix,
        shape[::-1],
        flags=cv2.INTER_CUBIC,
    )
    alpha = np.clip((smooth - 0.6) * (2.5 * max(scale, 1) * 255) + 128, 0, 255).astype(np.uint8)
    return cv2.warpAffine(
        example.rgb(), matrix, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    ), alpha


def over(ground: RGB, colours: RGB, alpha: Array) -> RGB:
    share = alpha / np.float32(255)
    return cv2.blendLinear(colours, ground, share, 1 - share)


def backdrop(example: Example, shape: tuple[int, int]) -> RGB:
    """The largest strip of a photo that is beside its object, stretched."""
    rgb, box = example.rgb(), example.box
    strips = rgb[: box.y0], rgb[box.y1 :], rgb[:, : box.x0], rgb[:, box.x1 :], rgb[:8]
    return cv2.resize(max(strips, key=lambda strip: min(strip.shape[:2])), shape[::-1], interpolation=cv2.INTER_CUBIC)


def loose_box(mask: Mask) -> Box:
    """The tight box grown by 5%, as in the labelled sets."""
    box = bounding_box(mask)
    return box.grown(round(0.05 * box.width), round(0.05 * box.height)).intersection(Box.of(mask.shape))


@dataclass(frozen=True)
class Stack:
    """Objects 1, 2, ... from back to front, and the (behind, in front) pairs that overlap."""

    rgb: RGB
    labels: Array
    overlapping: list[tuple[int, int]]


def stack(rng: np.random.Generator, objects: Sequence[Example], shape: tuple[int, int] = (400, 520)) -> Stack:
    """Two or three objects whose size and place say nothing of their depth."""
    while True:
        ground, *chosen = (objects[index] for index in rng.choice(len(objects), rng.integers(3, 5), replace=False))
        rgb, labels, masks = backdrop(ground, shape), np.zeros(shape, np.uint8), {}
        for number, example in enumerate(chosen, 1):
            colours, alpha = placed(
                example, rng.uniform(0.28, 0.72, 2) * shape[::-1], rng.uniform(0.45, 0.7) * shape[0], shape
            )
            rgb, masks[number] = over(rgb, colours, alpha), alpha > 127
            labels[masks[number]] = number
        pairs = [
            (a, b)
            for a in masks
            for b in masks
            if a < b and (masks[a] & (labels == b)).sum() > MIN_OVERLAP * masks[a].sum()
        ]
        if pairs and all((labels == number).sum() > max(MIN_SHOWN * mask.sum(), 100) for number, mask in masks.items()):
            return Stack(rgb, labels, pairs)


def large_photo(
    rng: np.random.Generator, objects: Sequence[Example], shape: tuple[int, int] = (4000, 6000)
) -> tuple[RGB, Mask]:
    """One object that fills most of a large picture, with sensor noise."""
    ground, example = (objects[index] for index in rng.choice(len(objects), 2, replace=False))
    box = bounding_box(example.truth()[0])
    size = 0.88 * max(box.shape) * min(shape[0] / box.height, shape[1] / box.width)
    colours, alpha = placed(example, (shape[1] / 2, shape[0] / 2), size, shape)
    noise = rng.integers(-4, 5, (*shape, 3), np.int8)
    return cv2.add(over(backdrop(ground, shape), colours, alpha), noise, dtype=cv2.CV_8U), alpha > 127
