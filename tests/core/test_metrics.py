import numpy as np
import pytest

from figureground.core.metrics import boundary_f, f_measure, iou, outline_scores


def rectangle(x0, y0, x1, y1):
    mask = np.zeros((500, 600), bool)
    mask[y0:y1, x0:x1] = True
    return mask


TRUTH = rectangle(100, 100, 500, 400)  # A diagonal of 500: the band is 5 pixels wide, and the slack 2.5.


def test_area_scores_of_half_an_object():
    half = rectangle(100, 100, 300, 400)
    assert (iou(half, TRUTH), f_measure(half, TRUTH)) == pytest.approx((1 / 2, 2 / 3))


def test_boundary_f_forgives_a_shift_within_its_tolerance():
    shifted = rectangle(103, 100, 503, 400)
    assert boundary_f(shifted, TRUTH, 3) == 1
    assert boundary_f(shifted, TRUTH, 2) < 0.6


def test_a_mask_that_is_two_pixels_too_small_is_clean_but_loses_boundary_iou():
    scores = outline_scores(rectangle(102, 102, 498, 398), TRUTH)

    def area(inset):
        return (400 - 2 * inset) * (300 - 2 * inset)

    assert scores.clean
    assert scores.boundary_iou == pytest.approx((area(2) - area(5)) / (area(0) - area(7)))
    assert scores.flaw == pytest.approx(4 / area(0))  # The corners alone are over 2.5 pixels away.
    assert scores.alpha_error == pytest.approx(1 - area(2) / area(0))


def test_a_stray_island_is_a_flaw():
    scores = outline_scores(TRUTH | rectangle(0, 0, 20, 20), TRUTH)
    assert scores.flaw == pytest.approx(400 / 120_000)
    assert not scores.clean


def test_faint_alpha_counts_only_in_the_alpha_error():
    assert outline_scores(0.75 * TRUTH, TRUTH) == pytest.approx((1, 0, 0.25))


def test_an_empty_mask_misses_everything():
    assert outline_scores(np.zeros_like(TRUTH), TRUTH) == (0, 1, 1)


def test_the_photos_edge_is_no_outline():
    assert outline_scores(rectangle(0, 0, 600, 200), rectangle(0, 0, 600, 300))[0] == 0
