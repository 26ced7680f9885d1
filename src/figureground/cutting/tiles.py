"""Working only along an edge, so that cost follows the outline's length and not the photo's area."""

from collections.abc import Iterator

import cv2
import numpy as np

from figureground import models
from figureground.arrays import RGB, Array, Floats, Mask
from figureground.geometry import Box

CELL = 16  # The grid on which edges are looked for.
TILE = 96  # A multiple of CELL. Smaller tiles waste work on halos, larger ones on flat areas.
WHOLE_UP_TO = 400 * 400  # Pixels, below which one pass over everything is cheaper than tiles.
STRIDE = 8  # The networks need sides that are multiples of this.


def busy_cells(opacity: Array, slack: int) -> Mask:
    """The grid cells in which 8-bit `opacity` is not all within `slack` of clear, or all within it of solid."""
    square = np.ones((CELL + 2, CELL + 2), np.uint8)
    highest, lowest = (extreme(opacity, square, anchor=(1, 1))[::CELL, ::CELL] for extreme in (cv2.dilate, cv2.erode))
    return (highest > slack) & (lowest < 255 - slack)


def tiles_over(cells: Mask, frame: Box) -> Iterator[Box]:
    """Boxes that cover the marked cells and do not overlap."""
    if frame.area <= WHOLE_UP_TO:
        groups = [(0, 0, cells)]
    else:
        step = TILE // CELL
        groups = [
            (row, column, cells[row : row + step, column : column + step])
            for row, column in (np.unique(np.argwhere(cells) // step, axis=0) * step).tolist()
        ]
    for row, column, group in groups:
        x, y, width, height = cv2.boundingRect(group.astype(np.uint8))
        if width:
            corners = np.array([column + x, row + y, column + x + width, row + y + height]) * CELL
            yield Box(*corners.tolist()).intersection(frame)


def redraw(network: str, rgb: RGB, rough: Array, tile: Box, halo: int) -> Floats:
    """An edge network's probabilities on one tile, from 8-bit `rough` opacity and `halo` pixels of context."""
    context = tile.grown(halo, halo).intersection(Box(0, 0, rough.shape[1], rough.shape[0]))
    planes = np.empty((1, 4, *(size + -size % STRIDE for size in context.shape)), np.float32)
    rows, columns = context.shape
    planes[0, :3, :rows, :columns] = rgb[context.slices].transpose(2, 0, 1)
    planes[0, 3, :rows, :columns] = rough[context.slices] * np.float32(1 / 255)
    planes[..., rows:, :columns] = planes[..., rows - 1 : rows, :columns]
    planes[..., columns:] = planes[..., columns - 1 : columns]
    return models.run(network, planes)[0][0, 0][tile.within(context).slices]


def ladder(start: tuple[int, ...], end: tuple[int, ...], ratio: float) -> list[tuple[int, int]]:
    """Sizes above `start`, each about half the next, up to `end`. The first is at most `ratio` times `start`."""
    sizes = [(end[0], end[1])]
    while sizes[0][0] * sizes[0][1] > ratio**2 * start[0] * start[1]:
        sizes.insert(0, (-(-sizes[0][0] // 2), -(-sizes[0][1] // 2)))
    return sizes


def pyramid(rgb: RGB, sizes: list[tuple[int, int]]) -> list[RGB]:
    """The picture at each size of a ladder that ends at its own."""
    levels = [rgb]
    for rows, columns in sizes[-2::-1]:
        levels.insert(0, cv2.resize(levels[0], (columns, rows), interpolation=cv2.INTER_LINEAR))
    return levels
