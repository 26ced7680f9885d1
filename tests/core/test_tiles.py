import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from figureground.core.tiles import CELL, LARGEST_TILE, busy_cells, on_tiles
from tests.pictures import disc_mask


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 10**6))
def test_a_cell_is_busy_if_an_edge_lies_in_it_or_on_its_rim(rows, columns, seed):
    opacity = (np.random.default_rng(seed).random((rows, columns)) < 0.003) * np.uint8(255)
    square = np.ones((CELL + 2, CELL + 2), np.uint8)
    highest, lowest = (extreme(opacity, square, anchor=(1, 1))[::CELL, ::CELL] for extreme in (cv2.dilate, cv2.erode))
    assert np.array_equal(busy_cells(opacity, 0), highest != lowest)


@given(st.integers(1, 900), st.integers(1, 900), st.sampled_from([0, 0.01, 0.3, 1]), st.sampled_from([0, 8, 22]))
def test_tiles_cover_each_marked_cell_once(rows, columns, share, halo):
    cells = np.random.default_rng(0).random((-(-rows // CELL), -(-columns // CELL))) < share
    covered = np.zeros((rows, columns), int)
    for tile, area in on_tiles(lambda tile: tile.area, cells, covered.shape, halo):
        assert 0 < area == covered[tile.slices].size <= LARGEST_TILE
        covered[tile.slices] += 1
    assert covered.max() <= 1 and covered[np.kron(cells, np.ones((CELL, CELL), bool))[:rows, :columns]].all()


def test_tiles_follow_an_outline_and_leave_its_inside():
    disc = disc_mask((2000, 2000), 1000, 1000, 900) * np.uint8(255)
    tiles = on_tiles(lambda tile: tile.area, busy_cells(disc, 0), disc.shape, 8)
    assert sum(area for _, area in tiles) < 64 * 2 * np.pi * 900
