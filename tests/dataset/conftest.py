import pytest

from figureground.dataset.jobs import worker
from tests.dataset.samples import RedSegmenter


@pytest.fixture
def red(monkeypatch):
    """Cut with `RedSegmenter`, whose `calls` count the boxes."""
    monkeypatch.setattr(worker, "make_segmenter", lambda method, quality, model: RedSegmenter(quality))
    RedSegmenter.calls = 0
    return RedSegmenter
