import itertools
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_masks

import figureground as fg
from figureground.core.metrics import boundary_f, f_measure, iou
from tests.pictures import BLUE, DISC_BOX, RED, RING_BOX, disc, disc_mask, encoded, painted, ring_beside_disc

both_methods = pytest.mark.parametrize("method", ["network", "adaptive"])
CUP = (70, 10, 490, 395)


@both_methods
def test_hole_of_a_ring_is_background_and_a_disc_beside_it_is_figure(method):
    image, truth = ring_beside_disc()
    assert f_measure(fg.cut(image, RING_BOX, method=method).mask, truth) >= 0.97


@pytest.mark.parametrize("strip", [(0, 0, 500, 25), (0, 0, 20, 300)])
def test_a_strip_of_background_is_enough(strip):
    image, truth = ring_beside_disc()
    assert f_measure(fg.cut(image, strip, background="inside").mask, truth) >= 0.97


@both_methods
@pytest.mark.parametrize("box", [None, (0, 0, 200, 120)])
def test_without_a_useful_box_the_main_object_is_found(method, box):
    image, truth = disc()
    assert f_measure(fg.cut(image, box, method=method).mask, truth) > 0.97


@both_methods
def test_select_takes_one_instance_or_all(method):
    large, small = disc_mask((200, 400), 100, 100, 70), disc_mask((200, 400), 300, 100, 45)
    image, box = painted((large, RED), (small, BLUE)), (20, 20, 355, 180)
    assert iou(fg.cut(image, box, method=method, select="one").mask, large) > 0.9
    assert iou(fg.cut(image, box, method=method, select="all").mask, large | small) > 0.9


@both_methods
def test_a_blank_photo_gives_an_empty_mask_with_no_confidence(method):
    result = fg.cut(np.full((60, 80, 3), 255, np.uint8), (10, 10, 50, 50), method=method)
    assert (result.area, result.confidence, result.bounds, len(result.hypotheses)) == (0, 0, None, 1)
    assert not result.to_array().any()


def hard_cases():
    shape = 300, 300
    round_one = disc_mask(shape, 150, 150, 90)
    yield "white on white", painted((round_one, (250, 250, 248)), ground=(240, 240, 240), noise=1), round_one, 0.95
    shadow = cv2.GaussianBlur(disc_mask(shape, 165, 170, 90).astype(float), (0, 0), 7)[..., None]
    lit = painted((round_one, BLUE))
    yield "cast shadow", np.where(round_one[..., None], lit, lit * (1 - 0.4 * shadow)).astype(np.uint8), round_one, 0.97
    wheel = cv2.circle(np.zeros(shape, np.uint8), (150, 150), 110, 1, 12)
    for angle in np.arange(8) * np.pi / 4:
        cv2.line(wheel, (150, 150), (int(150 + 110 * np.cos(angle)), int(150 + 110 * np.sin(angle))), 1, 5)
    yield "spokes", painted((wheel > 0, (40, 40, 40))), wheel > 0, 0.9
    pole = np.zeros(shape, bool)
    pole[30:270, 146:154] = True
    yield "pole", painted((pole, BLUE)), pole, 0.9
    speck = disc_mask(shape, 50, 50, 4)
    yield "8 pixels", painted((speck, RED)), speck, 0.85


@both_methods
@pytest.mark.parametrize("case", list(hard_cases()), ids=lambda case: case[0])
def test_awkward_objects(method, case):
    _, image, truth, least = case
    x, y, width, height = cv2.boundingRect(truth.astype(np.uint8))
    dx, dy = 1 + width // 20, 1 + height // 20
    assert (
        f_measure(fg.cut(image, (x - dx, y - dy, x + width + dx, y + height + dy), method=method).mask, truth) > least
    )


def test_five_hundred_boxes_each_get_their_own_object():
    cell = disc_mask((20, 20), 10, 10, 6)
    boxes = [(x + 3, y + 3, x + 17, y + 17) for y in range(0, 400, 20) for x in range(0, 500, 20)]
    scene = fg.layers(painted((np.tile(cell, (20, 25)), RED)), boxes)
    assert sorted(scene.order) == list(range(500))
    assert min(iou(layer.cut.box_mask, cell[3:17, 3:17]) for layer in scene.layers) > 0.8
    assert np.array_equal(scene.labels[10::20, 10::20].ravel(), np.arange(500) + 1)


@both_methods
def test_edges_of_a_large_photo_are_not_blocky(method):
    truth = disc_mask((1500, 2000), 1000, 750, 650)
    assert boundary_f(fg.cut(painted((truth, RED)), (300, 50, 1700, 1450), method=method).mask, truth, 1.5) > 0.95


@both_methods
@given(st.integers(1, 60), st.integers(1, 60), st.integers(0, 10**6), st.booleans())
def test_the_mask_stays_on_its_side_of_the_box_and_hints_are_obeyed(method, rows, columns, seed, inside):
    rng = np.random.default_rng(seed)
    image = fg.open(fg.sample()).rgb[rng.integers(100) :: 5, rng.integers(250) :: 5][:rows, :columns]
    x0, y0 = rng.integers((columns, rows))
    x1, y1 = rng.integers((x0 + 1, y0 + 1), (columns + 1, rows + 1))
    allowed = np.zeros((rows, columns), bool)
    allowed[y0:y1, x0:x1] = True
    inside = inside and not allowed.all()
    first = fg.cut(image, (x0, y0, x1, y1), method=method, background="inside" if inside else "outside")
    assert not first.mask[allowed == inside].any()
    assert not first.alpha[allowed == inside].any()
    hints = rng.choice(3, (rows, columns), p=[0.98, 0.01, 0.01])
    second = first.refine(keep=hints == 1, drop=hints == 2)
    assert second.mask[hints == 1].all() and (second.alpha[hints == 1] == 1).all()
    assert not second.mask[hints == 2].any() and not second.alpha[hints == 2].any()
    assert 0 <= second.confidence <= 1


@both_methods
def test_a_click_changes_the_part_that_it_points_at_and_no_other(method):
    image, truth = ring_beside_disc()
    first = fg.cut(image, RING_BOX, method=method)
    dropped = first.refine(drop=[(350, 150)])
    assert dropped.mask[:, 270:].sum() < 0.05 * truth[:, 270:].sum()
    assert np.array_equal(dropped.mask[:, :270], first.mask[:, :270])
    assert f_measure(dropped.refine(keep=[(350, 150)]).mask, truth) > 0.95


@both_methods
def test_a_keep_outside_the_box_grows_it_without_reading_the_file_again(method, tmp_path):
    (path := tmp_path / "photo.png").write_bytes(encoded(ring_beside_disc()[0]))
    first = fg.cut(path, (45, 45, 255, 255), method=method)
    path.unlink()
    grown = first.refine(keep=[(400, 150)])
    assert grown.box.x1 > 410 and grown.mask[150, 300:408].all() and not grown.mask[:, 415:].any()


@pytest.mark.parametrize("box", [CUP, (76, 16, 482, 390), (55, 0, 505, 400), None])
def test_a_cup_on_its_saucer_is_cut_whole(box):
    mask = fg.cut(fg.sample(), box).mask
    assert mask[disc_mask(mask.shape, 280, 235, 140) | disc_mask(mask.shape, 290, 120, 90)].all()
    assert not mask[:, 500:].any() and not mask[:60, :150].any()


def test_dropping_the_spoon_leaves_the_cup():
    mask = fg.cut(fg.sample(), CUP).refine(drop=[(365, 275)]).mask
    assert mask[disc_mask(mask.shape, 360, 285, 25)].mean() < 0.02 and mask[150:270, 230:300].all()


def test_a_click_without_a_box_chooses_the_object():
    large, small = disc_mask((200, 400), 130, 100, 80), disc_mask((200, 400), 330, 100, 30)
    assert iou(fg.cut(painted((large, RED), (small, BLUE)), keep=[(330, 100)]).mask, small) > 0.9


@both_methods
def test_hypotheses_start_with_the_cut_and_are_distinct(method):
    result = fg.cut(fg.sample(), (170, 10, 420, 310), method=method)
    hypotheses = result.hypotheses
    assert hypotheses[0] is result and hypotheses[:1] == [result]
    assert "1 computed" in repr(hypotheses)
    assert 3 <= len(hypotheses) <= 12 and hypotheses[-1] is list(hypotheses)[-1]
    assert max(iou(a.mask, b.mask) for a, b in itertools.combinations(hypotheses, 2)) <= 0.95
    assert "adaptive" in {each.origin for each in hypotheses}


def test_hypotheses_do_not_compute_the_first_answer_again():
    first = fg.cut(fg.sample(), (170, 10, 420, 310))
    segmenter = first.session.segmenter
    with patch.object(segmenter, "predict") as predict, patch.object(segmenter, "upsample", wraps=segmenter.upsample):
        masks = [each.mask for each in first.hypotheses]
        drawn = [call.args[1].origin for call in segmenter.upsample.call_args_list]
    assert not predict.called and first.origin not in drawn
    # A copy has no predictions to go on from.
    assert np.array_equal(masks, [each.mask for each in pickle.loads(pickle.dumps(first)).hypotheses])


def test_hypotheses_answer_their_own_box_when_another_was_cut_since():
    boxes = [(170, 10, 420, 310), (320, 220, 410, 330)]
    together = fg.cut_many(fg.sample(), boxes, independent=True)[0].hypotheses[1]
    assert np.array_equal(together.mask, fg.cut(fg.sample(), boxes[0]).hypotheses[1].mask)


def test_a_cut_that_is_let_go_frees_its_photo():
    result = fg.cut(disc()[0], DISC_BOX)
    photo = weakref.ref(result.photo)
    del result
    assert photo() is None


@both_methods
def test_the_result_does_not_depend_on_threads(method, monkeypatch):
    masks = []
    for count in (1, 3):
        monkeypatch.setenv("FIGUREGROUND_THREADS", str(count))
        masks.append(fg.cut(fg.sample(), CUP, method=method).mask)
    with ThreadPoolExecutor(3) as pool:
        masks += pool.map(lambda _: fg.cut(fg.sample(), CUP, method=method).mask, range(3))
    masks.append(fg.cut_many(fg.sample(), [(0, 0, 9, 9)] * 7 + [CUP], method=method)[-1].mask)
    assert all(np.array_equal(mask, masks[0]) for mask in masks)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep": [(60, 60)], "drop": [(60.5, 60.2)]}, "60,60 is in both keep and drop"),
        ({"keep": [(500, 5)]}, "outside the 200 x 120 photo"),
        ({"drop": np.ones((5, 6), bool)}, "6 x 5, but the photo is 200 x 120"),
        ({"keep": [(1, 2, 3)]}, "X,Y"),
        ({"method": "magic"}, "network, adaptive, paper, sam"),
        ({"quality": "best"}, "fine, fast"),
        ({"model": "facebook/sam2.1-hiera-tiny"}, "network method takes no model"),
        ({"select": None}, "auto, one, all"),
        ({"background": "white"}, "outside, inside"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(fg.InputError, match=cause):
        fg.cut(disc()[0], DISC_BOX, **options)


def test_a_sky_that_runs_out_of_a_nearly_whole_box_is_background():
    sky, ball = np.indices((200, 300))[0] < 130, disc_mask((200, 300), 150, 100, 30)
    image = painted((sky, BLUE), (ball, RED), ground=(30, 60, 30))
    assert iou(fg.cut(image, (4, 4, 296, 196), method="adaptive").mask, ball) > 0.9


def test_a_cut_survives_pickling():
    result = fg.cut(fg.sample(), (320, 220, 410, 330))
    assert len(result.hypotheses) > 1
    assert np.array_equal(pickle.loads(pickle.dumps(result)).alpha, result.alpha)


@both_methods
def test_alternatives_obey_a_click_and_claim_no_certainty(method):
    image, _ = ring_beside_disc()
    first, *others = fg.cut(image, RING_BOX, method=method, drop=[(350, 150)]).hypotheses
    for each in others:
        assert each.mask[disc_mask(image.shape[:2], 350, 150, 40)].mean() < 0.1
        assert each.confidence < 1 and each.confidence <= first.confidence


def test_a_star_import_leaves_the_built_in_open_alone():
    exec("from figureground import *", names := {})
    assert "cut" in names and "open" not in names


def test_run_lengths_and_polygons_are_read_back_by_pycocotools():
    result = fg.cut(ring_beside_disc()[0], RING_BOX)
    assert np.array_equal(coco_masks.decode(result.to_rle()), result.mask)
    coarse, close = (result.to_polygons(tolerance=tolerance) for tolerance in (3, 0.7))
    assert sum(map(len, coarse)) < sum(map(len, close))
    drawn = coco_masks.merge(coco_masks.frPyObjects([ring.ravel().tolist() for ring in close], 300, 500))
    assert iou(coco_masks.decode(drawn) > 0, result.mask) > 0.98
