"""From a coarse probability to a mask at the photo's full resolution."""

from collections.abc import Callable

import cv2
import numpy as np

from figureground import models
from figureground.core.arrays import RGB, Array, Floats, Mask
from figureground.core.geometry import Box
from figureground.core.morphology import dilate
from figureground.core.resampling import resize
from figureground.core.tiles import busy_cells, ladder, on_tiles, pyramid

WORTH_REDRAWING = 1.2  # Enlargements below this gain nothing from the edge network.
LARGEST_STEP = 2.6  # The edge network moves an edge by a few pixels: enough for this enlargement.
ONE_PASS_PIXELS, ONE_PASS_STRETCH = (320 * 320, 2.0)  # Windows up to this much larger get one pass at this size.
HALO = 8
SPECKS_UP_TO = 400 * 400  # Pixels. At larger sizes, the edge network moves too little to make specks.
ISLAND_SHARE, HOLE_SHARE, SURE_PART = 0.05, 0.005, 240  # Specks are smaller than this share, and nowhere this sure.
SURE = 40  # Of 255. Cells that are all this near to clear or to solid are left alone.
Judge = Callable[[RGB, Array, Box], Floats]
"""From a picture and its rough 8-bit probability, a better probability for one tile."""


def _without_specks(probability: Array, protected: Mask | None = None) -> Array:
    """Remove the small islands and holes of an 8-bit probability that it is unsure of."""
    result, area = probability.copy(), np.count_nonzero(probability > 127)
    for side, value, share in ((probability, 0, ISLAND_SHARE), (255 - probability, 255, HOLE_SHARE)):
        sure = side > SURE_PART if protected is None else (side > SURE_PART) | (protected & (side > 127))
        unsure = (side > 127) & ~sure
        count, parts = cv2.connectedComponents(unsure.view(np.uint8))
        places = np.flatnonzero(unsure)
        numbers, anchored = parts.take(places).view(np.int32), dilate(sure, 1).take(places)
        small = np.bincount(numbers, minlength=count) < share * area
        if (specks := (small & (np.bincount(numbers, anchored, count) == 0))[numbers]).any():
            unsure.flat[places] = specks
            # With its doubtful rim, which the edge network might otherwise grow back.
            result[dilate(unsure, 2) & (unsure | (side <= 127))] = value
    return result


def decided(probability: Array, protected: Mask | None = None) -> Array:
    """An 8-bit probability that is doubtful only along a clean outline, as the edge network expects.

    Left as it is, a wide doubtful area would break into crumbs along its texture.
    """
    clean = _without_specks(probability, protected)
    solid, square = (clean > 127) * np.uint8(255), np.ones((3, 3), np.uint8)
    return np.clip(clean, cv2.erode(solid, square), cv2.dilate(solid, square))


def _by_network(rgb: RGB, rough: Array, tile: Box) -> Floats:
    return redraw(models.ModelSpec("edge.onnx", tiled=True), rgb, rough, tile, HALO)


def _redraw_edge(rgb: RGB, rough: Array, judge: Judge) -> None:
    def redrawn(tile: Box) -> Array:
        return (judge(rgb, rough, tile) * np.float32(255)).astype(np.uint8)

    for tile, values in on_tiles(redrawn, busy_cells(rough, SURE), rough.shape, HALO):
        rough[tile.slices] = values


def sharpen(rgb: RGB, rough: Array, judge: Judge = _by_network) -> Mask:
    """Enlarge an 8-bit probability to the picture's size, doubling it and having `judge` redraw its edge each time."""
    shape = rgb.shape[0], rgb.shape[1]
    pixels = shape[0] * shape[1]
    if judge is _by_network and pixels < WORTH_REDRAWING**2 * rough.size:
        levels = []
    elif rough.size < ONE_PASS_PIXELS < pixels <= ONE_PASS_STRETCH**2 * ONE_PASS_PIXELS:
        scale = (ONE_PASS_PIXELS / pixels) ** 0.5
        levels = [resize(rgb, (max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))))]
    else:
        levels = pyramid(rgb, ladder(rough.shape, shape, LARGEST_STEP))
    for level in levels:
        rough = cv2.resize(rough, level.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        _redraw_edge(level, rough, judge)
        if rough.size <= SPECKS_UP_TO:
            rough = _without_specks(rough)
    return (rough if rough.shape == shape else resize(rough, shape)) > 127


def redraw(network: models.ModelSpec, rgb: RGB, rough: Array, tile: Box, halo: int) -> Floats:
    """An edge network's probabilities on one tile, from 8-bit `rough` opacity and `halo` pixels of context."""
    context = tile.with_halo(halo, rough.shape)
    planes = np.empty((1, 4, *(size + -size % 8 for size in context.shape)), np.float32)
    rows, columns = context.shape
    planes[0, :3, :rows, :columns] = rgb[context.slices].transpose(2, 0, 1)
    planes[0, 3, :rows, :columns] = rough[context.slices] * np.float32(1 / 255)
    planes[..., rows:, :columns] = planes[..., rows - 1 : rows, :columns]
    planes[..., columns:] = planes[..., columns - 1 : columns]
    return models.run(network, planes)[0][0, 0][tile.within(context).slices]
