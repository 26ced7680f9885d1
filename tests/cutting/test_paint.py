from dataclasses import replace

import numpy as np
import pytest

import figureground as fg
from tests.pictures import DISC_BOX, disc, disc_mask

SHAPE = 120, 200
HOLE, DOT = disc_mask(SHAPE, 90, 60, 10), disc_mask(SHAPE, 180, 20, 6)


@pytest.mark.parametrize("options", [{}, {"quality": "fast"}, {"method": "adaptive"}])
def test_paint_changes_its_own_pixels_and_no_others(options):
    first = fg.cut(disc()[0], DISC_BOX, **options)
    painted = first.paint(add=DOT, erase=HOLE)
    assert np.array_equal(painted.mask, first.mask & ~HOLE | DOT)
    assert np.array_equal(painted.alpha, np.where(HOLE, 0, np.where(DOT, 1, first.alpha)))
    assert first.mask[HOLE].all()


def test_later_clicks_leave_painted_pixels_alone():
    painted = fg.cut(disc()[0], DISC_BOX).paint(add=DOT, erase=HOLE)
    for later in painted.refine(keep=[(90, 60)], drop=[(180, 20)]).hypotheses[:3]:
        assert not later.alpha[HOLE].any() and (later.alpha[DOT] == 1).all()


def test_later_paint_covers_earlier_paint():
    first = fg.cut(disc()[0], DISC_BOX)
    assert np.array_equal(first.paint(erase=HOLE).paint(add=HOLE).mask, first.mask)


def test_a_pixel_cannot_be_both_added_and_erased():
    with pytest.raises(fg.InputError, match="both add and erase"):
        fg.cut(disc()[0], DISC_BOX).paint(add=HOLE, erase=HOLE)


@pytest.mark.parametrize("doubtful", [False, True])
def test_paint_leaves_the_doubt_about_the_outline_as_it_was(doubtful):
    first = fg.cut(disc()[0], DISC_BOX)
    marked = fg.Cut(first.session, replace(first.result, outline_doubtful=doubtful))
    assert marked.paint(erase=HOLE).outline_doubtful is doubtful
