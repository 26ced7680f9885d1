"""The weights, on composites whose truth is exact. The bounds lie just under what the shipped weights reach."""

import cv2
import numpy as np
from skimage import data

import figureground as fg
from figureground.core.geometry import Box, bounding_box
from figureground.core.metrics import f_measure, iou, outline_scores
from figureground.cutting.detail.refiner import FEATURES, refine
from tests.pictures import BLUE, RED, disc_mask, painted

SIDE = 900


def enlarged(rgb):
    return cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC).astype(np.float32)


def silhouette(seed, *, hairs=0):
    """The alpha of a smooth blob on two feet, drawn at twice the size."""
    rng, angle = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 400)
    radius = 1 + sum(rng.normal(0, 0.16 / wave) * np.cos(wave * angle + rng.uniform(0, 7)) for wave in range(2, 7))
    outward = np.stack([np.cos(angle), 0.75 * np.sin(angle)], axis=1)
    outline = SIDE + 540 * radius[:, None] * outward
    canvas = cv2.fillPoly(np.zeros((2 * SIDE,) * 2, np.uint8), [outline.astype(np.int32)], 255)
    for x in () if hairs else (SIDE - 260, SIDE + 260):
        cv2.circle(canvas, (x, SIDE + 380), 130, 255, -1)
    for index in rng.integers(len(angle), size=hairs):
        root = outline[index] - 30 * outward[index] + rng.normal(0, 4, 2)
        tip = root + (outward[index] + rng.normal(0, 0.25, 2)) * rng.uniform(40, 130)
        cv2.line(canvas, root.astype(int), tip.astype(int), 255, 1, cv2.LINE_AA)
    return cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / np.float32(255)


def studio(alpha):
    """A pale wall with lettering, and the object's shadow."""
    wall = cv2.putText(
        np.full((SIDE, SIDE, 3), 230, np.uint8), "GARAGE", (40, 290), 0, 7, (90, 90, 90), 18, cv2.LINE_AA
    )
    return wall * (1 - 0.5 * cv2.GaussianBlur(np.roll(alpha, (30, 15), (0, 1)), (0, 0), 12))[..., None]


def composite(figure, alpha, ground):
    box = bounding_box(alpha > 0.5)
    box = box.grown(box.width // 20, box.height // 20).intersection(Box.of(alpha.shape))
    return (ground + (figure - ground) * alpha[..., None]).clip(0, 255).astype(np.uint8), box


def rigid_objects():
    figures = data.coffee(), data.chelsea(), data.coffee()[::-1], data.astronaut()[250:, :300]
    for seed, figure in enumerate(figures):
        alpha = silhouette(seed)
        yield alpha, composite(enlarged(figure), alpha, studio(alpha))
        yield alpha, composite(enlarged(figure), alpha, enlarged(data.grass())[..., None] * (0.5, 0.8, 0.4))


def test_rigid_objects_come_out_clean_without_lettering_or_shadow():
    cuts = [(fg.cut(*case), alpha) for alpha, case in rigid_objects()]
    scores = [outline_scores(cut.alpha, alpha) for cut, alpha in cuts]
    assert all(each.clean for each in scores)
    assert np.mean([each.boundary_iou for each in scores]) > 0.9
    assert abs(np.mean([cut.confidence - iou(cut.mask, alpha > 0.5) for cut, alpha in cuts])) < 0.03
    assert sum(cut.outline_doubtful for cut, _ in cuts) <= 2


def test_the_fast_quality_finds_the_same_objects():
    assert min(iou(fg.cut(*case, quality="fast").mask, alpha > 0.5) for alpha, case in rigid_objects()) > 0.96


def test_the_refiner_does_no_harm_to_a_right_answer():
    for alpha, (rgb, _) in rigid_objects():
        coarse = cv2.resize(alpha * 255, (320, 320), interpolation=cv2.INTER_AREA).astype(np.uint8)
        scores = outline_scores(refine(rgb, coarse, np.zeros((FEATURES, 1, 1), np.float32)) / 255, alpha)
        assert scores.clean and scores.boundary_iou > 0.92


def test_fur_gets_alpha_that_beats_any_hard_mask():
    alpha = silhouette(5, hairs=2500)
    cut = fg.cut(*composite(enlarged(data.chelsea()[:120, 150:300]), alpha, painted((alpha < 2, (90, 130, 190)))))
    assert np.abs(cut.alpha - alpha).sum() < 0.76 * np.abs((alpha > 0.5) - alpha).sum()


def test_the_mask_of_glass_is_its_whole_silhouette():
    shape = silhouette(3)
    opacity = shape * (0.2 + 1.6 * (1 - cv2.GaussianBlur(shape, (0, 0), 10))).clip(0, 1)
    opacity = np.maximum(opacity, 0.8 * cv2.GaussianBlur(disc_mask(shape.shape, 350, 360, 25) * 1.0, (0, 0), 6))
    cut = fg.cut(*composite(np.float32(235), opacity, enlarged(data.coffee()[:120, 480:]) * 0.8))
    assert iou(cut.mask, shape > 0.5) > 0.95


def test_an_ambiguous_outline_is_flagged():
    alpha = cv2.GaussianBlur(silhouette(1), (0, 0), 25)
    grass = enlarged(data.grass())[..., None].repeat(3, axis=2)
    assert fg.cut(*composite(grass[::-1] * 0.75, alpha, grass)).outline_doubtful


def test_an_aerial_on_a_plain_backdrop_is_kept_and_a_wire_that_passes_behind_is_not():
    body, aerial, wire = (np.zeros((900, 900), np.uint8) for _ in range(3))
    body[600:800, 200:700] = 1
    cv2.line(aerial, (300, 600), (220, 100), 1, 2)
    wire[700:703] = 1
    mask = fg.cut(painted((wire > 0, BLUE), ((body | aerial) > 0, RED)), (150, 80, 760, 830)).mask
    assert mask[aerial > 0].mean() > 0.95 and iou(mask, (body | aerial) > 0) > 0.98
    assert not mask[700:703, :180].any()


def test_fine_spokes_stay_and_the_gaps_between_them_open():
    wheel = cv2.circle(np.zeros((900, 900), np.uint8), (450, 450), 380, 1, 36)
    for angle in np.arange(32) * np.pi / 16:
        cv2.line(wheel, (450, 450), (int(450 + 380 * np.cos(angle)), int(450 + 380 * np.sin(angle))), 1, 2)
    assert f_measure(fg.cut(painted((wheel > 0, (40, 40, 40))), (30, 30, 870, 870)).mask, wheel > 0) > 0.95


def test_a_hypothesis_opens_a_fine_mesh():
    rows, columns = np.indices((600, 600))
    mesh = disc_mask((600, 600), 300, 300, 250) & ((rows % 12 < 5) | (columns % 12 < 5))
    hypotheses = fg.cut(painted((mesh, (40, 40, 40))), (30, 30, 570, 570)).hypotheses[:2]
    assert max(f_measure(each.mask, mesh) for each in hypotheses) > 0.97
