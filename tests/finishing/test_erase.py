import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import figureground as fg
from figureground.core.morphology import dilate
from figureground.finishing import synthesis
from tests.pictures import DISC_BOX, GROUND, disc, disc_mask, encoded

SHAPE = 240, 320
HOLE = disc_mask(SHAPE, 150, 110, 40)
ROWS, COLUMNS = np.indices(SHAPE)


def erased(grey):
    """A background's grey values, once a red disc on it has been erased."""
    rgb = np.where(HOLE[..., None], (255, 0, 0), grey[..., None]).astype(np.uint8)
    result = fg.erase(rgb, HOLE).pixels
    assert np.array_equal(result[~dilate(HOLE, 3)], rgb[~dilate(HOLE, 3)])
    assert np.ptp(result[HOLE], axis=1).max() <= 1
    return result[..., 1].astype(float)


def test_stripes_go_on_through_the_hole():
    stripes = np.where(ROWS % 14 < 7, 60, 190)
    assert np.abs(erased(stripes) - stripes)[HOLE].mean() < 6


def test_a_gradient_stays_smooth():
    ramp = 40 + 0.4 * ROWS + 0.3 * COLUMNS
    assert np.abs(erased(ramp) - ramp)[HOLE].max() < 5


@pytest.mark.parametrize("searched", [synthesis.MAX_SEARCHED, 500], ids=["matched at full size", "at a reduced size"])
def test_grain_is_not_smeared(monkeypatch, searched):
    monkeypatch.setattr(synthesis, "MAX_SEARCHED", searched)
    grain = np.random.default_rng(0).normal(128, 20, SHAPE).clip(0, 255)
    assert 15 < erased(grain)[HOLE].std() < 24


def test_a_cut_is_erased_from_its_photo_which_keeps_depth_and_resolution(tmp_path):
    (path := tmp_path / "a.png").write_bytes(encoded(disc()[0], dpi=(300, 300)))
    result = fg.erase(path, [fg.cut(path, DISC_BOX)])
    assert np.abs(result.rgb - np.array(GROUND)).max() < 15
    assert fg.open(result.save(tmp_path / "b.tif")).resolution == (300, 300)
    with pytest.raises(fg.InputError, match="is an input"):
        result.save(path)
    deep = fg.erase(disc()[0] * np.uint16(257), disc()[1]).pixels
    assert deep.dtype == np.uint16 and np.abs(deep / 257 - GROUND).max() < 15


def test_an_object_on_transparency_leaves_transparency():
    image, mask = disc()
    assert not fg.erase(np.dstack([image, mask * np.uint8(255)]), mask).opacity.any()


@pytest.mark.parametrize(
    ("cuts", "cause"),
    [
        (np.ones(SHAPE, bool), "whole photo"),
        (HOLE[1:], "320 x 239"),
        ([(1, 2, 30, 40)], "cuts or masks"),
        (None, "cuts"),
    ],
)
def test_unusable_cuts_name_their_cause(cuts, cause):
    with pytest.raises(fg.InputError, match=cause):
        fg.erase(np.zeros(SHAPE, np.uint8), cuts)


@given(st.integers(1, 90), st.integers(12, 90), st.tuples(*[st.integers(0, 90)] * 4))
def test_any_hole_in_a_plain_photo_of_any_size_is_filled_with_its_colour(rows, columns, box):
    mask = np.zeros((rows, columns), bool)
    mask[box[0] % rows :, 5 + box[1] % (columns - 5) :][: box[2], : box[3]] = True
    assert (fg.erase(np.where(mask, 255, 77).astype(np.uint8), mask).pixels == 77).all()
