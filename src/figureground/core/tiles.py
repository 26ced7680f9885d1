"""Working only along an edge, so that cost follows the outline's length and not the photo's area."""

from collections.abc import Callable

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Mask
from figureground.core.geometry import Box
from figureground.core.parallel import parallel_map, thread_count

CELL = 16  # The grid on which edges are looked for.
LARGEST_TILE = 256 * 256  # Pixels. Larger tiles leave the processor's cache, and are too few to share out.
CALL_COST = 3500  # Starting on a tile takes as long as this many pixels of it.


def _cell_extremes(values: Array, extreme: np.ufunc) -> Array:
    """The maximum or minimum of each cell, with a rim of one pixel."""
    for _ in range(2):
        whole = len(values) // CELL
        reduced = extreme.reduce(values[: whole * CELL].reshape(whole, CELL, values.shape[1]), axis=1)
        if len(values) % CELL:
            reduced = np.vstack([reduced, extreme.reduce(values[whole * CELL :], axis=0)])
        extreme(reduced[1:], values[CELL - 1 : -1 : CELL], out=reduced[1:])
        extreme(reduced[:-1], values[CELL::CELL], out=reduced[:-1])
        values = cv2.transpose(reduced)
    return values


def busy_cells(opacity: Array, slack: int) -> Mask:
    """The grid cells in which 8-bit `opacity` is not all within `slack` of clear, or all within it of solid."""
    return (_cell_extremes(opacity, np.maximum) > slack) & (_cell_extremes(opacity, np.minimum) < 255 - slack)


def _cheapest_cover(cells: Array, part: Box, halo: int) -> tuple[int, list[Box]]:
    """The cost in pixels of covering the marked cells of a `part` of the grid, and the boxes of cells that do."""
    x, y, width, height = cv2.boundingRect(cells[part.slices])
    if not width:
        return 0, []
    box = Box(x, y, x + width, y + height).moved(part.x0, part.y0)
    cost = (width * CELL + 2 * halo) * (height * CELL + 2 * halo) + CALL_COST
    too_large = box.area * CELL**2 > LARGEST_TILE
    if not too_large and (box.area - cv2.countNonZero(cells[box.slices])) * CELL**2 <= CALL_COST:
        return cost, [box]
    if width > height:
        halves = box._replace(x1=box.x0 + width // 2), box._replace(x0=box.x0 + width // 2)
    else:
        halves = box._replace(y1=box.y0 + height // 2), box._replace(y0=box.y0 + height // 2)
    (first_cost, first), (second_cost, second) = (_cheapest_cover(cells, half, halo) for half in halves)
    return (first_cost + second_cost, first + second) if too_large or first_cost + second_cost < cost else (cost, [box])


def on_tiles(job: Callable[[Box], Array], cells: Mask, shape: tuple[int, ...], halo: int) -> list[tuple[Box, Array]]:
    """Cover a picture's marked cells with tiles, and give each with the result of a job that reads `halo` round it."""
    cover = _cheapest_cover(cells.view(np.uint8), Box.of(cells.shape), halo)[1]
    tiles = [box.scaled(CELL, CELL).intersection(Box.of(shape)) for box in cover]
    return list(zip(tiles, parallel_map(job, tiles, thread_count()), strict=True))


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
