from unittest.mock import patch

import numpy as np
import pytest

import figureground as fg
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.metrics import iou
from figureground.cutting import Cut, Prompt, open_session
from figureground.cutting.corrections import Correction, with_room
from figureground.cutting.hints import DROP, KEEP, shrunk
from figureground.cutting.session import Result
from tests.pictures import BLUE, RED, disc_mask, painted

SHAPE = 400, 600
LARGE, SMALL = disc_mask(SHAPE, 200, 200, 150), disc_mask(SHAPE, 480, 200, 40)
BOTH, NEITHER = LARGE | SMALL, np.zeros(SHAPE, bool)
kinds = pytest.mark.parametrize("kind", [KEEP, DROP])


def changed(kind, *boxes):
    """What marks change, where the method proposes to add or drop both discs."""
    marks = np.zeros(SHAPE, np.int8)
    for box in boxes:
        marks[Box(*box).slices] = kind
    before, proposal = (NEITHER, BOTH) if kind == KEEP else (BOTH, NEITHER)
    correction = Correction(painted((BOTH, RED)), before, marks)
    return correction.applied(correction.changes(proposal), Box.of(SHAPE), before, proposal) != before


@kinds
def test_a_click_takes_the_whole_part_and_no_other(kind):
    assert np.array_equal(changed(kind, (200, 200, 201, 201)), LARGE)


@kinds
def test_a_dab_on_a_large_part_changes_little_more_than_itself(kind):
    change = changed(kind, (195, 195, 205, 205))
    assert change[195:205, 195:205].all() and change.sum() <= 30 * 30


@kinds
def test_a_stroke_across_a_part_takes_all_of_it(kind):
    assert np.array_equal(changed(kind, (460, 198, 500, 202)), SMALL)
    assert changed(kind, (150, 200, 250, 201))[LARGE].all()


def test_a_click_beside_a_dab_still_takes_its_part():
    change = changed(DROP, (200, 200, 201, 201), (478, 198, 482, 202))
    assert change[LARGE].all() and 0 < change[SMALL].sum() < 200


def test_a_box_gains_room_only_on_the_side_of_the_hint():
    frame = Box.of(SHAPE)
    assert with_room(Box(100, 100, 200, 200), Box(100, 100, 220, 200), frame) == (100, 100, 290, 200)
    assert with_room(Box(100, 100, 200, 200), Box(100, 10, 200, 200), frame) == (100, 0, 200, 200)


WIDE = 2000, 3000
BALL, MARBLE = disc_mask(WIDE, 1100, 1000, 850), disc_mask(WIDE, 2600, 500, 120)


def given(mask, **options):
    """A cut of a large photo of a ball and a marble, which has this mask."""
    session, box = open_session(painted((BALL, RED), (MARBLE, BLUE)), **options), Box(100, 50, 2900, 1950)
    instance = Instance(box, mask[box.slices], mask[box.slices] * np.uint8(255), 0.9)
    return Cut(session, Result(Prompt(box), instance, "given"))


@pytest.mark.parametrize("options", [{}, {"quality": "fast"}, {"method": "adaptive"}])
def test_only_the_changed_part_of_a_large_cut_is_drawn_again(options):
    first = given(BALL | MARBLE, **options)
    with patch.object(first.session.segmenter, "upsample", wraps=first.session.segmenter.upsample) as upsample:
        dropped = first.refine(drop=[(2600, 500)])
    assert iou(dropped.mask, BALL) > 0.998 and np.array_equal(dropped.mask[:, :2300], BALL[:, :2300])
    assert upsample.call_count == 1 and upsample.call_args.args[0].window.area < BALL.size / 10


def test_a_part_that_is_kept_in_a_large_cut_has_its_outline_at_full_size():
    kept = given(BALL).refine(keep=[(2600, 500)])
    assert iou(kept.mask[:, 2300:], MARBLE[:, 2300:]) > 0.97
    assert iou(kept.alpha[:, 2300:] > 0.5, MARBLE[:, 2300:]) > 0.97
    assert np.array_equal(kept.alpha[:, :2300], BALL[:, :2300])


def test_a_click_removes_a_wire_that_is_finer_than_the_grid():
    wire = np.zeros(WIDE, bool)
    wire[1700, 2200:2700] = True
    assert np.array_equal(given(BALL | wire).refine(drop=[(2400, 1700)]).mask, BALL)


def test_a_hint_that_is_already_obeyed_asks_the_method_nothing():
    first = given(BALL)
    with patch.object(first.session.segmenter, "correct") as correct:
        same = first.refine(keep=[(1100, 1000)], drop=[(2600, 1500)])
    assert not correct.called and np.array_equal(same.mask, BALL) and same.confidence == 0.9


@pytest.mark.parametrize("method", ["network", "adaptive", "paper"])
def test_a_click_holds_on_a_very_long_photo(method):
    image = np.zeros((8, 400_000, 3), np.uint8)
    image[:, 100_000:300_000] = RED
    clicked = fg.cut(image, (50_000, 0, 350_000, 8), method=method, keep=[(60_000, 4)], drop=[(200_000, 4)])
    assert clicked.mask[4, 60_000] and not clicked.mask[4, 200_000]


@pytest.mark.parametrize("shape", [(7, 9), (40, 9), (50, 90)])
def test_each_mark_lands_in_the_cell_under_its_centre(shape):
    marks, expected = np.zeros((20, 30), np.int8), np.zeros(shape, np.int8)
    for y, x, mark in [(0, 0, KEEP), (19, 29, DROP), (9, 14, DROP), (3, 25, KEEP)]:
        marks[y, x] = expected[int((y + 0.5) * shape[0] / 20), int((x + 0.5) * shape[1] / 30)] = mark
    assert np.array_equal(shrunk(marks, shape), expected)
