import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra
from scipy.stats import multivariate_normal
from skimage.color import rgb2lab
from skimage.measure import label

import figureground as fg
from figureground.cutting import adaptive
from figureground.cutting.adaptive.graph import PatchGraph
from figureground.cutting.adaptive.labelling import figure_limits
from figureground.cutting.adaptive.voting import representatives
from tests.pictures import disc


@pytest.mark.parametrize("hs", [4, 7, 15])
def test_mean_shift_removes_noise_and_keeps_an_edge(hs):
    clean = np.zeros((60, 80, 3), np.float32)
    clean[:, :37], clean[:, 37:] = (40, 10, -20), (55, 10, -20)
    noisy = clean + np.random.default_rng(0).normal(0, 1, clean.shape).astype(np.float32)
    assert np.abs(adaptive.find_modes(noisy, hs, 6) - clean).max() < 1


def test_colours_within_the_range_bandwidth_share_a_mode():
    lab = np.zeros((30, 30, 3), np.float32)
    lab[..., 0] = np.random.default_rng(0).choice([50, 58], (30, 30))
    assert np.ptp(adaptive.find_modes(lab, 7, 6)[..., 0]) == 8
    assert adaptive.find_modes(lab, 7, 10)[..., 0].std() < 1


@pytest.mark.parametrize("min_size", [20, 100])
def test_patches_are_connected_and_no_smaller_than_asked(min_size):
    lab = adaptive.to_lab(fg.open(fg.sample()).rgb[::4, ::4].copy())
    patches = adaptive.mean_shift_patches(lab, 7, 6, min_size=min_size)
    assert patches.sums().min() >= min_size
    assert label(patches.labels + 1, connectivity=1).max() == patches.count > 20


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


def test_both_groups_grow_so_a_chain_of_ground_stays_ground():
    places = np.array([0, 10, 20, 30, 45, 50.0])  # 30 is nearer to the seeds than to the prior, but nearest to 20.
    distances, patches = np.abs(places[:, None] - places), adaptive.Patches(np.arange(6)[None])
    [trial] = adaptive.label_gradually("D_M", distances, places == 0, patches, [35, 47, 60])
    assert trial.figure.tolist() == [False] * 4 + [True] * 2
    assert (trial.margin, trial.score, trial.stability) == (15, 17.5, 2 / 3)
    assert adaptive.distance_between_sets(distances, trial.figure, ~trial.figure) == 15


@given(st.integers(0, 10**6))
def test_one_pass_gives_what_a_trial_at_each_threshold_gives(seed):
    points = np.random.default_rng(seed).random((25, 2))
    distances, prior = np.linalg.norm(points[:, None] - points, axis=2), np.arange(25) < 3
    limits, to_prior = figure_limits(distances, prior), distances[prior].min(axis=0)
    for threshold in (0.1, 0.2, 0.3, 0.45):
        figure = to_prior > threshold
        labelled = figure | prior
        while not labelled.all():
            gaps = np.where(~labelled[:, None] & labelled, distances, np.inf)
            patch, nearest = np.unravel_index(gaps.argmin(), gaps.shape)
            labelled[patch], figure[patch] = True, figure[nearest]
        assert np.array_equal(limits > threshold, figure)


def test_the_vote_passes_over_a_near_copy_of_the_winner():
    overlaps = np.array([[1, 0.9, 0.1], [0.9, 1, 0.1], [0.1, 0.1, 1]])
    assert representatives(overlaps, np.array([3, 4, 1]), 2) == [1, 2]


def test_smoothing_fills_a_doubtful_patch_unless_its_borders_are_cheap():
    graph = PatchGraph(np.ones(3), np.array([0, 1]), np.array([1, 2]), np.ones(2), np.ones(2))
    figures = graph.smooth(np.array([[3, -0.5, 3]] * 2), np.ones(2), np.array([0.05, 1]))
    assert figures.tolist() == [[True, False, True], [True, True, True]]


@given(st.integers(0, 10**6))
def test_path_lengths_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    first, second = np.array([pair for pair in itertools.combinations(range(9), 2) if rng.random() < 0.4] or [(0, 1)]).T
    steps, matrix = rng.uniform(0.1, 5, len(first)), np.zeros((9, 9))
    matrix[first, second] = steps
    lengths = PatchGraph(np.ones(9), first, second, steps, steps).path_lengths(np.arange(9) < 2, steps)
    assert lengths == pytest.approx(dijkstra(matrix, directed=False, indices=[0, 1], min_only=True))
