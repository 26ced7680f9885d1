import importlib.metadata

import numpy as np
import pytest
import supervision as sv

import figureground as fg
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.metrics import iou
from figureground.cutting import Prompt
from figureground.cutting.many import segment
from figureground.cutting.overlaps import resolve_overlaps
from figureground.cutting.session import Result
from tests.pictures import DISC_BOX, TWO_BOXES, disc, two_discs


def filled(*box, label=None):
    box = Box(*box)
    return Result(Prompt(box), Instance(box, np.ones(box.shape, bool), None, 0.9, label), "drawn")


def loosely_boxed(*box, label=None):
    outer = Box(*box).grown(3, 3)
    return Result(Prompt(outer), Instance(outer, filled(*box).instance.on(outer), None, 0.9, label), "drawn")


def areas(*results):
    return [result.instance.area for result in resolve_overlaps(results)]


@pytest.fixture
def ultralytics_results(monkeypatch, tmp_path):
    """The real class. It asks for torchvision's version without using it, and would look for the network."""
    version = importlib.metadata.version
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "0.28" if name == "torchvision" else version(name))
    monkeypatch.setenv("YOLO_OFFLINE", "true")
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))
    # Importing it replaces these functions for the whole process.
    torch, pillow = pytest.importorskip("torch"), pytest.importorskip("PIL.Image")
    monkeypatch.setattr(pillow, "open", pillow.open)
    monkeypatch.setattr(torch, "save", torch.save)
    results = pytest.importorskip("ultralytics.engine.results")
    rows = torch.tensor([[*TWO_BOXES[0], 7, 0.8, 1], [*TWO_BOXES[1], 9, 0.6, 0]])
    return results.Results(two_discs()[0][..., ::-1], "discs.png", {0: "blue", 1: "red"}, boxes=rows)


def test_an_empty_or_distant_box_gives_an_empty_mask_and_spoils_no_other():
    image, truth = disc()
    empty, distant, good = fg.cut_many(image, np.array([(5, 5, 5, 50), (900, 900, 950, 950), DISC_BOX]))
    for cut in (empty, distant):
        assert (cut.confidence, cut.bounds, cut.mask.shape, cut.alpha.max()) == (0, None, truth.shape, 0)
    assert iou(good.mask, truth) > 0.95


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        ([(0.2, 0.1, 0.7, 0.9), (0, 0, 1.02, 1)], "normalised"),
        (np.zeros((2, 6)), "X0,Y0,X1,Y1"),
        (DISC_BOX, "each of the boxes"),
        ([(0, 0, np.nan, 5)], "X0,Y0,X1,Y1"),
        (None, "list of boxes"),
    ],
)
def test_unusable_boxes_are_refused_with_the_cause(boxes, cause):
    with pytest.raises(fg.InputError, match=cause):
        fg.cut_many(disc()[0], boxes)


def test_no_boxes_give_no_cuts():
    assert fg.cut_many(disc()[0], np.zeros((0, 4))) == []
    assert segment(disc()[0], sv.Detections.empty()).mask.shape == (0, 120, 200)


def test_detections_come_back_with_masks_and_all_else_intact():
    image, labels = two_discs()
    given = sv.Detections(
        np.array(TWO_BOXES, float),
        confidence=np.array([0.8, 0.6]),
        class_id=np.array([3, 5]),
        tracker_id=np.array([7, 9]),
        data={"class_name": np.array(["red", "blue"])},
        metadata={"camera": 2},
    )
    found = segment(image, given)
    assert all(iou(mask, labels == n) > 0.9 for n, mask in enumerate(found.mask, 1))
    assert len(found[found.data["mask_confidence"] > 0.5]) == 2
    assert sv.MaskAnnotator().annotate(image.copy(), found).shape == image.shape
    found.mask = None
    del found.data["mask_confidence"]
    assert found == given


def test_ultralytics_results_keep_their_classes_and_ids(ultralytics_results):
    image, labels = two_discs()
    cuts = fg.cut_many(image, [ultralytics_results])
    assert [(cut.instance.label, cut.instance.id) for cut in cuts] == [("red", 7), ("blue", 9)]
    found = segment(image, ultralytics_results)
    assert (found.class_id.tolist(), found.tracker_id.tolist()) == ([1, 0], [7, 9])
    assert iou(found.mask[1], labels == 2) > 0.9
    with pytest.raises(fg.InputError, match="the detector saw 280 x 200"):
        fg.cut_many(disc()[0], ultralytics_results)


def test_a_mask_leaves_out_the_object_of_another_box():
    image, labels = two_discs()
    boxes = [(35, 35, 235, 175), TWO_BOXES[1]]
    alone = fg.cut_many(image, boxes, select="all", independent=True)
    together = fg.cut_many(image, boxes, select="all")
    assert alone[0].mask[labels == 2].mean() > 0.9
    assert iou(together[0].mask, labels == 1) > 0.85
    assert together[0].alpha[labels == 2].mean() < 0.05


def test_a_mask_that_only_its_box_stopped_gives_way():
    assert areas(filled(0, 20, 30, 40), loosely_boxed(20, 10, 80, 90)) == [400, 4800]
    assert areas(loosely_boxed(0, 20, 30, 40), loosely_boxed(20, 10, 80, 90)) == [600, 4600]


def test_an_object_that_is_boxed_twice_keeps_both_masks():
    assert areas(filled(10, 10, 50, 50), filled(10, 10, 50, 52)) == [1600, 1680]


def test_a_part_of_another_class_leaves_no_hole():
    person = loosely_boxed(10, 10, 50, 90, label="person")
    assert areas(person, loosely_boxed(25, 30, 35, 50, label="tie")) == [3200, 200]
    assert areas(person, loosely_boxed(25, 30, 35, 50, label="person")) == [3000, 200]


def test_a_detection_may_lack_the_class_or_the_track_that_others_have():
    detections = sv.Detections(np.array(TWO_BOXES), class_id=np.array([None, 4]), tracker_id=np.array([None, 7]))
    cuts = fg.cut_many(two_discs()[0], detections)
    assert [(each.instance.label, each.instance.id) for each in cuts] == [(None, None), ("4", 7)]


@pytest.mark.parametrize("box", [DISC_BOX, np.array(DISC_BOX)])
def test_one_box_in_place_of_a_list_is_named_as_the_cause(box):
    with pytest.raises(fg.InputError, match=r"pass \[box\]"):
        fg.cut_many(disc()[0], box)
