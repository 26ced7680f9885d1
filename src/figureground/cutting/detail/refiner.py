"""Alpha at full size, from a coarse probability and the segmentation network's features."""

import cv2
import numpy as np

from figureground import models
from figureground.core.arrays import RGB, Array, Floats, Mask
from figureground.core.geometry import Box
from figureground.core.tiles import busy_cells, ladder, on_tiles, pyramid

REFINER = models.ModelSpec("refiner.onnx", ("red", "green", "blue", "probability"), stride=8, tiled=True)
FEATURES = 32  # Channels that describe the object, which the refiner reads at its stride.
HALO = 16  # Pixels of context round a tile.
LARGEST_ZOOM = 3.6  # The first pass enlarges by up to this much, and each further pass by 2.
SURE = 6  # Of 255. A probability this near to 0 or 1 is final, unless one that is not lies within `REACH`.
REACH = 2  # Coarse pixels.
DEEP = 7  # Coarse pixels. Further inside the mask, doubt is about what belongs, and must not become translucency.
SNAP = 0.03  # Alpha this near to 0 or 1 becomes exactly clear or solid.


def snapped(alpha: Floats) -> Floats:
    return (alpha * (1 + 2 * SNAP) - SNAP).clip(0, 1)


def trimap(probability: Array, reach: int = REACH) -> Array:
    """0 where alpha is surely clear, 255 where it is surely solid, and 128 where the refiner decides."""
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    maybe, surely = cv2.dilate(probability, square) > SURE, cv2.erode(probability, square) >= 255 - SURE
    surely |= cv2.erode(probability, np.ones((2 * DEEP + 1,) * 2, np.uint8)) > 127
    return maybe * np.uint8(128) + surely * np.uint8(127)


def _interpolation(start: int, stop: int, length: int, cells: int) -> tuple[slice, Floats]:
    """Along one side: the feature cells under a span of the picture, and the weights that sample them at the stride."""
    places = (np.arange(start, stop, REFINER.stride) + REFINER.stride / 2) * cells / length - 0.5
    places = places.clip(0, cells - 1).astype(np.float32)
    used = slice(int(places[0]), min(cells, int(places[-1]) + 2))
    return used, (1 - np.abs(places[:, None] - np.arange(used.start, used.stop, dtype=np.float32))).clip(0)


def tile_inputs(rgb: RGB, probability: Array, features: Floats, part: Box) -> tuple[Floats, Floats]:
    """The refiner's two inputs for a part of a picture, padded to its stride.

    `probability` has the picture's size, and `features` cover the picture at any size.
    """
    planes = np.empty((4, *(size + -size % REFINER.stride for size in part.shape)), np.float32)
    rows, columns = part.shape
    planes[:3, :rows, :columns] = rgb[part.slices].transpose(2, 0, 1)
    planes[3, :rows, :columns] = probability[part.slices] * np.float32(1 / 255)
    planes[:, rows:, :columns] = planes[:, rows - 1 : rows, :columns]
    planes[:, :, columns:] = planes[:, :, columns - 1 : columns]
    used_rows, down = _interpolation(part.y0, part.y1, rgb.shape[0], features.shape[1])
    used_columns, across = _interpolation(part.x0, part.x1, rgb.shape[1], features.shape[2])
    return planes, down @ features[:, used_rows, used_columns] @ across.T


def enlarge(coarse: Array, shape: tuple[int, ...], reach: int = REACH) -> tuple[Array, Array]:
    """An 8-bit probability and its trimap, at a picture's size."""
    size = shape[1], shape[0]
    return cv2.resize(coarse, size), cv2.resize(trimap(coarse, reach), size)


def is_open(regions: Array) -> Mask:
    """Where an enlarged trimap leaves the decision to the refiner."""
    return (regions > 64) & (regions < 192)


def _one_pass(rgb: RGB, coarse: Array, features: Floats, reach: int) -> Array:
    probability, regions = enlarge(coarse, rgb.shape, reach)

    def redrawn(tile: Box) -> Array:
        context = tile.with_halo(HALO, probability.shape)
        planes, described = tile_inputs(rgb, probability, features, context)
        alpha = models.run(REFINER, planes[None], described[None])[0][0, 0][tile.within(context).slices]
        return cv2.convertScaleAbs(snapped(alpha), alpha=255)

    alpha = cv2.threshold(regions, 128, 255, cv2.THRESH_BINARY)[1]
    for tile, values in on_tiles(redrawn, busy_cells(regions, 64), alpha.shape, HALO):
        np.copyto(alpha[tile.slices], values, where=is_open(regions[tile.slices]))
    return alpha


def refine(rgb: RGB, probability: Array, features: Floats) -> Array:
    """8-bit alpha at the picture's size. Only tiles along the outline are visited, so cost follows its length."""
    alpha = probability
    for index, level in enumerate(pyramid(rgb, ladder(probability.shape, rgb.shape, LARGEST_ZOOM))):
        alpha = _one_pass(level, alpha, features, 1 if index else REACH)
    return alpha
