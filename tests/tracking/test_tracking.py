import gc
import weakref
from itertools import islice

import numpy as np
import pytest

import figureground as fg
from figureground.core.metrics import iou
from figureground.tracking import Tracker
from figureground.tracking.search import camera_shift
from tests.pictures import BLUE, RED, painted
from tests.tracking.clips import SHAPE, ball, box_at, rolling, write_frames

GREY = 110, 110, 110


def wall(x0, x1):
    return np.broadcast_to((np.arange(SHAPE[1]) >= x0) & (np.arange(SHAPE[1]) < x1), SHAPE)


def tracked(folder, frames, boxes, **options):
    return [[cut.mask for cut in cuts] for cuts in fg.track(write_frames(folder / "clip", frames), boxes, **options)]


@pytest.fixture
def steps(monkeypatch):
    """Counts the frames that are tracked."""
    calls, step = [], Tracker.step
    monkeypatch.setattr(Tracker, "step", lambda *arguments: calls.append(1) or step(*arguments))
    return calls


def test_an_object_is_followed_both_ways_from_a_middle_frame(tmp_path):
    (frames, truth), reports = rolling(), []
    clip = write_frames(tmp_path / "clip", frames)
    found = list(fg.track(clip, [(0, 0, 0, 0), box_at(64)], frame=3, progress=lambda *done: reports.append(done)))
    assert min(iou(cuts[1].mask, mask) for cuts, mask in zip(found, truth, strict=True)) > 0.85
    assert all((cuts[0].area, cuts[0].confidence, cuts[1].instance.id) == (0, 0, 2) for cuts in found)
    assert all(np.array_equal(cuts[1].photo.rgb, frame) for cuts, frame in zip(found, frames, strict=True))
    assert reports == [(done, 6) for done in range(1, 7)]


def test_a_hidden_object_has_an_empty_mask_and_is_found_again(tmp_path):
    places, cover = range(60, 260, 14), wall(110, 190)
    masks = tracked(tmp_path, [painted((ball(x), RED), (cover, GREY)) for x in places], [box_at(60)])
    for x, (mask,) in zip(places, masks, strict=True):
        if not (ball(x) & ~cover).any():
            assert not mask.any()
        elif not (ball(x) & cover).any():
            assert iou(mask, ball(x)) > 0.85


def test_an_object_that_comes_back_far_away_is_found(tmp_path):
    balls = [ball(30), ball(34), ball(-99), ball(-99), *[ball(280)] * 5]
    masks = tracked(tmp_path, [painted((each, RED)) for each in balls], [box_at(30)])
    assert not masks[3][0].any()
    assert iou(masks[-1][0], ball(280)) > 0.85


def test_lookalikes_that_pass_each_other_keep_their_identities(tmp_path):
    pairs = [(ball(110 + 10 * n, 50), ball(210 - 10 * n, 72)) for n in range(11)]
    frames = [painted((first, RED), (second, RED)) for first, second in pairs]
    masks = tracked(tmp_path, frames, [box_at(110, 50), box_at(210, 72)])
    assert min(iou(mask, truth) for mask, truth in zip(masks[-1], pairs[-1], strict=True)) > 0.85


def test_a_hidden_object_is_not_mistaken_for_a_lookalike_that_was_there_all_along(tmp_path):
    frames = [painted((ball(60 if n < 2 else -99), RED), (ball(170), RED)) for n in range(7)]
    assert not any(mask.any() for (mask,) in tracked(tmp_path, frames, [box_at(60)])[2:])


def test_the_camera_s_motion_is_measured():
    scene = fg.open(fg.sample()).rgb
    assert camera_shift(scene[50:350, 100:500], scene[60:360, 60:460]) == pytest.approx((40, -10), abs=3)


@pytest.mark.parametrize("correction", [box_at(200), ball(200)])
def test_tracking_goes_on_from_a_correction(tmp_path, correction):
    frames = [painted((ball(40 + 5 * n), RED), (ball(190 + 5 * n), BLUE)) for n in range(5)]
    masks = tracked(tmp_path, frames, [box_at(40)], corrections={2: {0: correction}, 4: {0: None}})
    assert iou(masks[1][0], ball(45)) > 0.85
    assert iou(masks[3][0], ball(205)) > 0.85
    assert not masks[4][0].any()


def test_a_checkpoint_spares_all_frames_that_still_hold(tmp_path, steps):
    frames, truth = rolling()
    arguments, saved = (write_frames(tmp_path / "clip", frames), [box_at(40)]), tmp_path / "saved"
    interrupted = fg.track(*arguments, checkpoint=saved)
    before = [cut.mask for (cut,) in islice(interrupted, 4)]
    with pytest.raises(fg.InputError, match="another run"):
        next(fg.track(*arguments, checkpoint=saved))
    interrupted.close()
    after = [cut.mask for (cut,) in fg.track(*arguments, checkpoint=saved)]
    assert len(steps) == 6
    assert np.array_equal(before, after[:4])
    assert iou(after[5], truth[5]) > 0.85
    list(fg.track(*arguments, checkpoint=saved, corrections={4: {0: truth[4]}}))
    assert len(steps) == 8


def test_frames_are_let_go_as_tracking_goes_on(tmp_path):
    cuts = fg.track(write_frames(tmp_path / "clip", rolling()[0]), [box_at(40)])
    held = [weakref.ref(cut.photo.pixels) for (cut,) in islice(cuts, 5)]
    gc.collect()
    assert [each() is None for each in held[1:3]] == [True, True]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"frame": 2}, "frames 0 to 1"),
        ({"frame": 0.5}, "no frame 0.5"),
        ({"corrections": {9: {0: None}}}, "no frame 9"),
        ({"corrections": {1: {1: None}}}, "object 1"),
        ({"corrections": {1: box_at(40)}}, "must be a dict"),
        ({"corrections": {1: {0: np.ones((5, 5), bool)}}}, "5 x 5"),
    ],
)
def test_bad_arguments_are_refused_before_any_tracking(tmp_path, options, cause):
    with pytest.raises(fg.InputError, match=cause):
        fg.track(write_frames(tmp_path / "clip", rolling(2)[0]), [box_at(40)], **options)
