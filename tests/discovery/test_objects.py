from itertools import combinations

import numpy as np
import pytest
from skimage import data, measure, segmentation
from skimage.filters import sobel

import figureground as fg
from figureground.core.geometry import Box
from figureground.core.metrics import iou
from figureground.discovery.network import SIDES
from figureground.discovery.proposals import Proposals, shape_for
from figureground.discovery.selection import select
from tests.pictures import disc_mask, two_discs

SHAPE = 60, 80
LEFT, RIGHT = disc_mask(SHAPE, 20, 30, 12), disc_mask(SHAPE, 60, 30, 12)


def chosen(*masks):
    """The indices kept of masks that the decoder is equally sure of."""
    sure = np.full(len(masks), 0.95, np.float32)
    return sorted(index for index, _ in select(Proposals(np.where(masks, 9.0, -9.0), sure, sure)))


def test_the_coins_are_found_and_none_twice():
    coins = data.coins()
    basins = segmentation.watershed(sobel(coins), (coins < 30) + 2 * (coins > 150))
    centres = [tuple(map(round, r.centroid)) for r in measure.regionprops(measure.label(basins == 2)) if r.area > 100]
    cuts = fg.objects(coins)
    found = [sum(cut.mask[centre] for cut in cuts) for centre in centres]
    # The search's points follow 8-bit features, which differ between processors, and on some none lands on one coin.
    assert len(centres) == 24 and len(cuts) == sum(found) >= 23 and max(found) == 1
    assert max(cut.area for cut in cuts) < 0.04 * coins.size


def test_objects_come_surest_first_and_without_duplicates():
    cuts = fg.objects(fg.sample())
    assert [cut.confidence for cut in cuts] == sorted((cut.confidence for cut in cuts), reverse=True)
    assert max(iou(a.mask, b.mask) for a, b in combinations(cuts, 2)) < 0.6


def test_two_discs_are_two_objects_with_alpha():
    image, labels = two_discs()
    cuts = fg.objects(image, limit=2, quality="fine")
    assert len(cuts) == 2
    assert min(max(iou(cut.alpha > 0.5, labels == n) for cut in cuts) for n in (1, 2)) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (90, 120)])
def test_a_blank_photo_holds_nothing(shape):
    assert fg.objects(np.full(shape, 200, np.uint8)) == []


def test_ground_groups_parts_and_repeats_are_left_out():
    assert chosen(LEFT, RIGHT, ~(LEFT | RIGHT), LEFT | RIGHT, disc_mask(SHAPE, 20, 30, 6), LEFT) == [0, 1]


@pytest.mark.parametrize("size", [(1, 1), (4000, 3000), (20_000, 10)])
def test_any_photo_gets_an_input_that_the_encoder_takes(size):
    rows, columns = shape_for(Box(0, 0, *size))
    assert {rows, columns} <= set(SIDES)
    assert rows * columns < 350_000


def test_a_negative_limit_is_refused():
    with pytest.raises(fg.InputError, match="limit"):
        fg.objects(fg.sample(), limit=-1)
