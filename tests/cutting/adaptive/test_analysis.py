import numpy as np
import pytest
from PIL import Image

import figureground as fg
from figureground.core.metrics import iou
from figureground.cutting import adaptive
from tests.pictures import RED, disc, disc_mask, encoded, painted, ring_beside_disc


def frame_of(shape, width=10):
    return np.pad(np.zeros(np.subtract(shape, 2 * width), bool), width, constant_values=True)


IMAGE, DISC = disc()
FRAME = frame_of(DISC.shape)


def winner(analysis):
    return analysis.mask_of(adaptive.selected(analysis.candidates)[0])


@pytest.mark.parametrize("distance", ["D_K", "D_M"])
def test_either_distance_finds_a_ring_and_its_hole(distance):
    image, mask = (np.ascontiguousarray(each[::2, ::2]) for each in ring_beside_disc())
    analysis = adaptive.analyse(image, frame_of(mask.shape), distances=[distance])
    assert {candidate.distance for candidate in analysis.candidates} == {distance}
    assert np.array_equal(winner(analysis), mask)


@pytest.mark.parametrize("form", [encoded, Image.fromarray, fg.open, lambda image: image[..., 1]])
def test_any_image_that_opens_can_be_analysed(form):
    assert np.array_equal(winner(adaptive.analyse(form(IMAGE), FRAME)), DISC)


def test_a_large_image_is_shrunk_and_answered_at_its_own_size():
    mask = disc_mask((900, 1200), 600, 450, 300)
    analysis = adaptive.analyse(painted((mask, RED)), frame_of(mask.shape, 50), max_pixels=12_000)
    assert analysis.patches.labels.shape == (95, 126)
    assert iou(winner(analysis), mask) > 0.97


def test_given_bandwidths_and_thresholds_are_used():
    analysis = adaptive.analyse(IMAGE, FRAME, bandwidths=(9, 4), adapt=False, thresholds=[33], position_floors=[1])
    assert (analysis.patches.hs, analysis.patches.hr) == (9, 4)
    assert [candidate.threshold for candidate in analysis.candidates] == [33, 33]


def test_a_smallest_patch_larger_than_the_figure_swallows_it():
    assert adaptive.analyse(IMAGE, FRAME, min_size=DISC.sum() + 1).candidates == []


def test_ready_patches_replace_mean_shift():
    squares = 7 + 3 * np.kron(np.arange(60).reshape(6, 10), np.ones((20, 20), int))
    truth = np.zeros_like(DISC)
    truth[40:80, 60:120] = True
    analysis = adaptive.analyse(painted((truth, RED)), FRAME, patches=squares)
    assert analysis.patches.count == 60
    assert np.array_equal(winner(analysis), truth)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"background": FRAME[1:]}, r"shape, \(120, 200\), not \(119, 200\)"),
        ({"background": FRAME & False}, "no prior"),
        ({"distances": ["D_X"]}, "D_K, D_M"),
        ({"bandwidths": (7, 0)}, "two positive numbers"),
        ({"bandwidths": "wide"}, "two positive numbers"),
        ({"thresholds": []}, "list of positive"),
        ({"min_size": -1}, "min_size must"),
        ({"patches": np.arange(DISC.size).reshape(DISC.shape)}, "24,000 patches are past the limit"),
    ],
)
def test_bad_arguments_name_their_cause(options, cause):
    with pytest.raises(fg.InputError, match=cause):
        adaptive.analyse(IMAGE, **{"background": FRAME} | options)
