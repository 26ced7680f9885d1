"""Recipes with many hints, and what a recipe's result carries."""

from dataclasses import replace
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from figureground.core.geometry import Box
from figureground.core.metrics import iou
from figureground.cutting import Session
from figureground.cutting.network.segmenter import Outputs
from figureground.server import pacing, recipes
from figureground.server.schemas import MAX_HINTS, Hint, Recipe
from figureground.server.settings import Settings
from figureground.server.strokes import stroke_pixels
from figureground.server.uploads import Uploads
from tests.pictures import RED, decoded, disc_mask, encoded, painted
from tests.server.samples import DISCS, DISCS_PNG, LEFT, LEFT_BOX, RIGHT, RIGHT_BOX, client_of, uploaded


def scribbles(box, count):
    points = np.random.default_rng(0).integers(box[:2], box[2:], (count, 2, 2)).tolist()
    kinds = "keep", "drop", "add", "erase", "drop"
    return [{"kind": kinds[n % 5], "points": each, "radius": 2} for n, each in enumerate(points)]


def test_recipes_that_outlast_a_request_are_finished_by_further_ones(monkeypatch):
    wanted = {"objects": [{"box": box, "hints": scribbles(box, 10)} for box in (LEFT_BOX, RIGHT_BOX)]}
    client = client_of()
    expected = client.post(f"{uploaded(client, DISCS)}/export", json=wanted).content
    monkeypatch.setattr(pacing, "WORK_SECONDS", 0)  # Each request makes one step,
    monkeypatch.setattr(recipes, "CUT_CACHE_BYTES", 1)  # and the cache holds one.
    client = client_of()
    route = f"{uploaded(client, DISCS)}/export"
    first, *_, last = (client.post(route, json=wanted) for _ in range(2 * (1 + 8)))
    assert (first.status_code, first.headers["Retry-After"]) == (429, "0") and "again" in first.json()["detail"]
    assert last.status_code == 200 and np.array_equal(decoded(last.content), decoded(expected))


def test_a_stored_mask_with_the_most_hints_opens_as_it_is_and_they_stay_in_force():
    upload = Uploads().add(DISCS_PNG)
    hole = {"kind": "erase", "points": [[60, 60]], "radius": 5}
    stored = recipes.CutCache(Settings(), None).cut(upload, Recipe(box=LEFT_BOX, hints=[hole]))
    cuts = recipes.CutCache(Settings(), lambda _: stored.instance)
    hints = [hole, *[{"kind": "keep", "points": [[40, 60]]}] * (MAX_HINTS - 2)]
    recipe = {"box": LEFT_BOX, "base": "stored", "applied": len(hints)}
    with patch.object(Session, "refine") as refine:
        assert np.array_equal(cuts.cut(upload, Recipe(**recipe, hints=hints)).mask, stored.mask) and not refine.called
    further = Recipe(**recipe, hints=[*hints, {"kind": "keep", "points": [[60, 60]]}])
    for later in cuts.draft(upload, further)[0], cuts.cut(upload, further):
        assert not later.mask[58:63, 58:63].any() and later.mask[60, 40]


@pytest.mark.parametrize("doubtful", [False, True])
@pytest.mark.parametrize("scale", [1, 4])
def test_a_picked_and_painted_hypothesis_keeps_the_doubt_about_its_outline(monkeypatch, doubtful, scale):
    predict = Outputs.prediction
    monkeypatch.setattr(Outputs, "prediction", lambda *given: replace(predict(*given), outline_doubtful=doubtful))
    upload = Uploads().add(encoded(cv2.resize(DISCS, None, fx=scale, fy=scale)))
    cuts, box = recipes.CutCache(Settings(), None), Box(15, 15, 225, 105).scaled(scale, scale)
    first = cuts.hypotheses(upload, Recipe(box=box))[0]
    recipe = Recipe(box=box, pick=2, origin=first.origin, hints=[Hint(kind="erase", points=[(60, 60)])])
    assert cuts.cut(upload, recipe).outline_doubtful is doubtful


@pytest.mark.parametrize(("point", "truth"), [((60, 60), LEFT), ((180, 60), RIGHT)])
def test_pointing_chooses_the_object_under_the_point(point, truth):
    client = client_of()
    photo = uploaded(client, DISCS)
    recipe = client.post(f"{photo}/point", json={"point": point}).json()["recipe"]
    mask = decoded(client.post(f"{photo}/export", json={"objects": [recipe], "format": "mask"}).content)
    assert iou(mask > 0, truth) > 0.95


def test_a_draft_goes_on_from_the_real_cut_with_its_paint_in_force():
    upload = Uploads().add(encoded(painted((disc_mask((1200, 1200), 600, 600, 500), RED))))
    cuts, hole = recipes.CutCache(Settings(), None), Hint(kind="erase", points=[(600, 600)], radius=40)
    cuts.cut(upload, Recipe(box=(50, 50, 1150, 1150), hints=[hole]))
    hints = [hole, Hint(kind="keep", points=[(600, 600)])]
    draft, level = cuts.draft(upload, Recipe(box=(50, 50, 1150, 1150), hints=hints))
    assert level == 2 and not draft.mask[145:155, 145:155].any() and draft.mask[150, 165:250].all()


@pytest.mark.parametrize("radius", [0, 1.5, 20, 90])
def test_a_long_stroke_covers_the_pixels_within_its_radius(radius):
    frame, points = Box(0, 0, 700, 900), [(10, 5), (650, 880), (690, 30), (100, 400)]
    line = cv2.polylines(np.zeros(frame.shape, np.uint8), [np.int32(points)], False, 1)
    marks = stroke_pixels(Hint(kind="keep", points=points, radius=radius), frame).on(frame)
    assert np.array_equal(marks, distance_transform_edt(1 - line) <= radius)
