import numpy as np
import pytest

import figureground as fg
from tests.pictures import TWO_BOXES, decoded, two_discs

IMAGE, LABELS = two_discs()
RESULTS = {
    "photo": lambda: fg.open(IMAGE),
    "cut": lambda: fg.cut(IMAGE, TWO_BOXES[0]),
    "hypotheses": lambda: fg.cut(IMAGE, TWO_BOXES[0]).hypotheses,
    "borders": lambda: fg.ownership(IMAGE, LABELS),
    "plot": lambda: fg.ownership(IMAGE, LABELS).plot(),
    "scene": lambda: fg.layers(IMAGE, TWO_BOXES),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_results_display_as_pictures_of_the_photo(kind):
    red, green, _ = decoded(RESULTS[kind]()._repr_png_()).astype(int).transpose(2, 0, 1)
    assert np.count_nonzero(red > green + 90) > 3000


def test_a_plot_computes_like_any_array():
    plot = fg.ownership(IMAGE, LABELS).plot()
    assert type(plot + 1) is np.ndarray and type(plot.max()) is np.uint8 and plot[0]._repr_png_() is None
