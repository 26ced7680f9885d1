import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import figureground as fg
from figureground.borders import depth_order, ordering
from tests.pictures import disc, encoded, two_discs

both_methods = pytest.mark.parametrize("method", ["combined", "spectral"])
IMAGE, LABELS = two_discs()


def test_a_whole_disc_is_in_front_of_a_bitten_one_and_both_of_the_ground():
    borders = fg.ownership(IMAGE, LABELS)
    assert borders.order == [0, 1, 2]
    assert (borders.front > borders.back).all()
    assert ((borders.confidence >= 0.5) & (borders.confidence <= 1)).all()


def test_points_lie_midway_between_the_two_regions_named():
    borders = fg.ownership(IMAGE, LABELS)
    (x0, y0), (x1, y1) = np.floor(borders.points).astype(int).T, np.ceil(borders.points).astype(int).T
    assert np.array_equal(
        np.sort([LABELS[y0, x0], LABELS[y1, x1]], axis=0), np.sort([borders.front, borders.back], axis=0)
    )
    assert len(x0) == np.count_nonzero(np.diff(LABELS, axis=0)) + np.count_nonzero(np.diff(LABELS, axis=1))


def test_ticks_point_into_the_owner():
    points, towards = fg.ownership(*disc()).ticks()
    assert (((89.5, 59.5) - points) / 40 * towards).sum(axis=1).min() > 0.9


@both_methods
@given(st.integers(0, 10**6))
def test_swapping_the_sides_names_flips_the_owners_name(method, seed):
    rng = np.random.default_rng(seed)
    image, labels = fg.open(fg.sample()).rgb[::5, ::5], rng.integers(0, 4, (4, 6)).repeat(20, 0).repeat(20, 1)
    one, other = fg.ownership(image, labels, method=method), fg.ownership(image, 9 - labels, method=method)
    sure = one.confidence > 0.51
    assert np.array_equal(one.front[sure], 9 - other.front[sure])
    assert one.confidence == pytest.approx(other.confidence, abs=0.01)


def test_every_kind_of_label_image_gives_the_same_order():
    palette = Image.fromarray(LABELS)
    palette.putpalette([9, 9, 9, 0, 0, 0, 200, 0, 0])
    colours = np.uint8([(255, 0, 0), (0, 255, 0), (0, 0, 1)])[LABELS]
    for regions, order in [
        (encoded(palette), [0, 1, 2]),
        (encoded(LABELS * np.uint16(30000)), [0, 30000, 60000]),
        (encoded(colours), [0xFF0000, 0xFF00, 1]),
        (LABELS - 5.0, [-5, -4, -3]),
        ([LABELS == 2, LABELS == 1], [0, 2, 1]),
        (np.stack([LABELS == 1, LABELS == 2]), [0, 1, 2]),
    ]:
        assert fg.ownership(IMAGE, regions).order == order


@both_methods
def test_odd_regions_give_sensible_results(method):
    alone = fg.ownership(IMAGE, np.full(LABELS.shape, 7), method=method)
    assert (alone.order, alone.points.shape, alone.to_dict()["borders"]) == ([7], (0, 2), [])
    assert alone.plot().ndim == 3
    specks = np.zeros_like(LABELS)
    specks[0, 0], specks[90, 90], specks[-1] = 1, 2, 3
    assert sorted(fg.ownership(IMAGE, specks, method=method).pairs.length) == [2, 4, 280]
    assert len(fg.ownership(IMAGE[:1, :2], np.array([[1, 2]]), method=method).points) == 1


def test_a_photo_alone_gives_regions_and_their_order():
    borders = fg.ownership(IMAGE)
    assert borders.order.index(borders.regions[115, 175]) > borders.order.index(borders.regions[5, 5])
    assert fg.ownership(np.zeros((3, 4), np.uint8)).order == [1]


@pytest.mark.parametrize(
    ("regions", "cause"),
    [
        (LABELS[:50], "280 x 50, but the photo is 280 x 200"),
        ([LABELS[:9] > 0], "mask 1 is 280 x 9"),
        (LABELS / 3, "whole numbers"),
        (encoded(LABELS, "JPEG"), "JPEG"),
        (np.arange(56000).reshape(200, 280), "past the limit"),
    ],
    ids=range(5),
)
def test_unusable_regions_name_their_cause(regions, cause):
    with pytest.raises(fg.InputError, match=cause):
        fg.ownership(IMAGE, regions)


def random_claims(seed, count):
    rng = np.random.default_rng(seed)
    front, back = rng.permuted(
        [pair for pair in itertools.combinations(range(count), 2) if rng.random() < 0.7 or pair == (0, 1)], axis=1
    ).T
    return front, back, rng.random(len(front))


def contradicted(order, front, back, weights):
    place = np.argsort(order)
    return weights[place[front] < place[back]].sum()


@given(st.integers(0, 10**6))
def test_the_order_is_the_best_of_all_even_with_cycles(seed):
    claims = random_claims(seed, 6)
    best = min(contradicted(order, *claims) for order in itertools.permutations(range(6)))
    assert contradicted(depth_order(6, *claims), *claims) == pytest.approx(best)


@given(st.integers(0, 10**6))
def test_no_single_move_improves_a_large_order(seed):
    count = ordering.EXACT_UP_TO + 5
    claims = random_claims(seed, count)
    order = depth_order(count, *claims)
    moved = (np.insert(np.delete(order, a), b, order[a]) for a, b in itertools.product(range(count), repeat=2))
    assert contradicted(order, *claims) == pytest.approx(min(contradicted(other, *claims) for other in moved))
