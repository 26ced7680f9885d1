import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from skimage.color import rgb2lab

import figureground as fg
from figureground.cutting import adaptive
from figureground.cutting.adaptive.graph import PatchGraph
from figureground.cutting.adaptive.mean_shift import MAX_STEPS, SETTLED
from tests.pictures import disc, ring_beside_disc


def plain_modes(lab, hs, hr, spacing):
    y, x = np.indices(lab.shape[:2])
    points = np.dstack([lab, x, y]).astype(float)
    samples, modes = points[::spacing, ::spacing].reshape(-1, 5), points.reshape(-1, 5).copy()
    for mode in modes:
        for _ in range(MAX_STEPS):
            offsets = samples - mode
            step = offsets[((offsets[:, :3] ** 2).sum(1) <= hr**2) & ((offsets[:, 3:] ** 2).sum(1) <= hs**2)]
            if not len(step):
                break
            mode += (step := step.mean(axis=0))
            if (step[:3] ** 2).sum() / hr**2 + (step[3:] ** 2).sum() / hs**2 < SETTLED:
                break
    return modes.reshape(points.shape)


@pytest.mark.parametrize(("hs", "spacing"), [(4.3, 1), (7, 1), (14.5, 2)])
def test_compiled_mean_shift_agrees_with_a_plain_one(hs, spacing):
    lab = adaptive.to_lab(np.ascontiguousarray(fg.open(fg.sample()).rgb[100:190:3, 150:270:3]))
    gaps = np.abs(adaptive.find_modes(lab, hs, 6) - plain_modes(lab, hs, 6, spacing)).max(axis=2)
    assert (gaps < 0.01).mean() > 0.97  # Rounding decides for samples exactly on the kernel's rim.


def test_lab_agrees_with_scikit_image():
    rgb = np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8)
    assert np.abs(adaptive.to_lab(rgb) - rgb2lab(rgb)).max() < 0.05


def test_patches_follow_flat_regions():
    image, mask = disc()
    for patches in adaptive.adaptive_patches(adaptive.to_lab(image)):
        assert set(np.unique(patches.sums(mask) / patches.sums())) == {0, 1}


def test_a_gaussian_ignores_its_patchs_border():
    labels, lab = np.zeros((12, 12), int), np.zeros((12, 12, 3), np.float32)
    labels[2:10, 2:10], lab[2:10, 2:10], lab[3:9, 3:9] = 1, 99, 50
    assert adaptive.fit_gaussians(lab, labels).means[1] == pytest.approx([50, 50, 50, 5.5, 5.5])


def test_distances_match_their_definitions():
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(2, 5, 9))
    gaussians = adaptive.Gaussians(rng.normal(size=(2, 5)), roots @ roots.transpose(0, 2, 1))
    one, other = map(multivariate_normal, gaussians.means, gaussians.covariances)
    sampled = [np.mean(p.logpdf(x := p.rvs(200_000, 1)) - q.logpdf(x)) for p, q in ((one, other), (other, one))]
    assert adaptive.min_kl_divergence(gaussians)[0, 1] == pytest.approx(min(sampled) + 2.5, abs=0.05)
    gap = np.subtract(*gaussians.means)
    assert adaptive.min_mahalanobis(gaussians)[0, 1] == pytest.approx(
        min(gap @ np.linalg.solve(c, gap) for c in gaussians.covariances)
    )


def test_distances_are_finite_on_singular_patches():
    labels = np.array([[0, 1, 1, 1], [2, 2, 2, 2]])
    gaussians = adaptive.fit_gaussians(np.zeros((2, 4, 3), np.float32), labels)
    assert np.isfinite([adaptive.min_kl_divergence(gaussians), adaptive.min_mahalanobis(gaussians)]).all()


def test_gradual_labelling_draws_in_patches_near_the_figure():
    places = np.array([0, 2, 30, 40, 60.0])
    distances, prior = np.abs(places[:, None] - places), places == 0
    strictest = adaptive.label_gradually("D_M", distances, prior, np.ones(5))[-1]
    assert strictest.threshold == 50
    assert strictest.figure.tolist() == [False, False, True, True, True]
    assert strictest.margin == adaptive.distance_between_sets(distances, strictest.figure, ~strictest.figure) == 28


def test_the_papers_own_candidates_find_a_ring_under_both_distances():
    image, mask = (np.ascontiguousarray(each[::2, ::2]) for each in ring_beside_disc())
    background = np.pad(np.zeros((130, 230), bool), 10, constant_values=True)
    analysis = adaptive.analyse(image, background)
    chosen = adaptive.selected(analysis.candidates)
    assert {candidate.distance for candidate in chosen} == {"D_K", "D_M"}
    assert all(np.array_equal(analysis.mask_of(candidate), mask) for candidate in chosen)


@given(st.integers(0, 10**6))
def test_the_minimum_cut_is_as_good_as_trying_every_labelling(seed):
    rng = np.random.default_rng(seed)
    first, second = np.array(
        [pair for pair in itertools.combinations(range(8), 2) if rng.random() < 0.5 or pair == (0, 1)]
    ).T.copy()
    graph = PatchGraph(8, first, second, first, first)
    gains, costs = rng.integers(-9, 10, 8) * 1.0, rng.integers(0, 6, len(first)) * 1.0
    every = np.array([graph.best_labelling(gains, costs), *itertools.product([False, True], repeat=8)])
    worth = every @ gains - graph.crossing(every) @ costs
    assert worth[0] == worth.max()


def test_kernels_compile_once_and_say_so_when_there_is_no_writable_folder(tmp_path):
    """Numba is left only the cache folder that `kernel` falls back on."""
    code = "from figureground.cutting.adaptive import *; from numpy import ones\n"
    code += "fit_gaussians(ones((2, 2, 3)), ones((2, 2), int))"
    env = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "TMPDIR": str(tmp_path)}
    said = [
        subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True).stderr
        for _ in range(2)
    ]
    assert "Compiling" in said[0]
    assert said[1] == ""
