import numpy as np
import pytest

from figureground.cutting.segmenter import Prediction, Segmenter
from figureground.dataset.jobs import worker


class RedSegmenter(Segmenter):
    """All that is red in the box. It costs nothing, and its answer is known exactly."""

    calls = 0

    def predict(self, view):
        RedSegmenter.calls += 1
        yield Prediction(self.red(view) * np.uint8(255), 0.9, "red")

    def upsample(self, view, prediction):
        return self.red(view), None

    @staticmethod
    def red(view):
        return view.rgb[..., 0].astype(int) - view.rgb[..., 1] > 80


@pytest.fixture
def red(monkeypatch):
    """Cut with `RedSegmenter`, whose `calls` count the boxes."""
    monkeypatch.setattr(worker, "make_segmenter", lambda method, quality, model: RedSegmenter(quality))
    RedSegmenter.calls = 0
    return RedSegmenter
