import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import figureground as fg
from figureground.core.geometry import Box
from figureground.core.metrics import iou
from figureground.cutting.network.planes import LARGEST_SIDE, STRIDE, shape_for
from tests.pictures import RED, painted

sizes = st.integers(1, 20_000)


@given(sizes, sizes, st.sampled_from(["fine", "fast"]))
def test_the_input_fits_the_network_and_lies_the_way_the_window_does(width, height, quality):
    rows, columns = shape_for(Box(0, 0, width, height), quality)
    assert rows % STRIDE == columns % STRIDE == 0 and 0 < rows * columns < 1.1 * LARGEST_SIDE**2
    assert (columns - rows) * (width - height) >= 0


def test_the_input_keeps_proportions_and_follows_size():
    rows, columns = shape_for(Box(0, 0, 1500, 800), "fine")
    assert columns / rows == pytest.approx(1500 / 800, rel=0.1)
    areas = [np.prod(shape_for(Box(0, 0, side, side), "fine")) for side in (140, 500, 3000)]
    assert areas == sorted(set(areas))


@pytest.mark.parametrize("shape", [(500, 1400), (1400, 500)])
def test_a_long_object_is_cut_either_way_round(shape):
    y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1)) - 0.5
    truth = np.hypot(x, y) < 0.4
    box = np.multiply(shape[::-1] * 2, (0.05, 0.05, 0.95, 0.95))
    assert iou(fg.cut(painted((truth, RED)), box).mask, truth) > 0.99
