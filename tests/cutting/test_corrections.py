import numpy as np
import pytest

from figureground.core.geometry import Box
from figureground.cutting.corrections import apply_locally, with_room
from figureground.cutting.hints import DROP, KEEP
from tests.pictures import RED, disc_mask, painted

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
    return apply_locally(painted((BOTH, RED)), before, proposal, marks) != before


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
