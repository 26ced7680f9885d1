"""Masks as other libraries give them, wherever one is taken."""

import numpy as np
import pytest
from PIL import Image

import figureground as fg
from figureground import images
from tests.pictures import DISC_BOX, disc, disc_mask, encoded

IMAGE = disc()[0]
DOT = disc_mask(IMAGE.shape[:2], 170, 30, 12)
WHITE = DOT * np.uint8(255)


class Tensor:
    def __array__(self, dtype=None, copy=None):
        return DOT


def painted(mask, _):
    return fg.cut(IMAGE, DISC_BOX).paint(add=mask).mask


def erased(mask, _):
    return fg.erase(np.where(DOT[..., None], np.uint8(0), IMAGE), mask).pixels


def tracked(mask, folder):
    images.save(IMAGE, folder / "0.png")
    return next(iter(fg.track(folder, [DISC_BOX], corrections={0: {0: mask}})))[0].mask


uses = pytest.mark.parametrize("use", [painted, erased, tracked])


@uses
@pytest.mark.parametrize("mask", [WHITE, DOT * 0.7, DOT[..., None], Image.fromarray(WHITE), Tensor()])
def test_a_mask_is_the_same_in_any_form(use, mask, tmp_path):
    assert np.array_equal(use(mask, tmp_path), use(DOT, tmp_path))


@uses
@pytest.mark.parametrize("scores", [DOT * 0.98 + 0.01, DOT * 8.0 - 4, np.where(DOT, 1, np.nan)])
def test_scores_are_not_taken_for_a_mask_of_everything(use, scores, tmp_path):
    with pytest.raises(fg.InputError, match="threshold"):
        use(scores, tmp_path)


def test_erase_takes_a_stack_of_masks_but_no_colour_picture():
    assert np.array_equal(erased(DOT[None], None), erased(DOT, None))
    with pytest.raises(fg.InputError, match="one value a pixel"):
        erased(np.dstack([WHITE] * 3), None)


@pytest.mark.parametrize(
    "picture",
    [
        DOT * np.where(np.arange(200) < 170, 1, 3).astype(np.uint8),
        np.dstack([WHITE] * 3 + [255 - np.eye(*DOT.shape, dtype=np.uint8)]),
        np.dstack([WHITE, 0 * WHITE, 0 * WHITE, DOT * np.uint8(100)]),
        np.dstack([0 * WHITE] * 3 + [WHITE]),
    ],
    ids=["numbered objects", "nearly opaque", "a translucent brush", "black on clear"],
)
def test_a_mask_file_gives_what_was_drawn(picture):
    assert np.array_equal(images.read_mask(encoded(picture)), DOT)


def test_the_command_says_that_a_mask_is_empty(run, tmp_path):
    images.save(IMAGE, tmp_path / "a.png")
    images.save(0 * WHITE, tmp_path / "blank.png")
    assert "blank.png: the mask is empty" in run("erase", "a.png", "--mask", "blank.png", "-o", "b.png").stderr
