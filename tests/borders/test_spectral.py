import json
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import figureground as fg
from figureground import spectral
from figureground.borders.spectral import estimator
from tests.pictures import disc_mask, encoded

MASK = disc_mask((321, 481), 240, 160, 120)


def rough_on_smooth(seed):
    return np.where(MASK, np.random.default_rng(seed).integers(60, 200, MASK.shape), 120).astype(np.uint8)


def test_energies_follow_the_papers_equations():
    patch = np.random.default_rng(0).integers(0, 256, (33, 33))
    expected = []
    for half in (patch[17:], patch[:16]):
        across, along = np.fft.fft(half.T * np.hamming(16)), np.fft.fft(half * np.hamming(33))
        expected += [(np.abs(spectrum) ** 2).mean(axis=0)[3:9].sum() for spectrum in (across, along)]
    assert spectral.energies(patch[None])[0] == pytest.approx(expected, rel=1e-4)
    patch[16] = 0
    assert spectral.energies(patch[None])[0] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("degrees", [0, 30, 90, 200])
def test_patches_are_turned_as_scipy_turns_them(degrees):
    grey = np.ascontiguousarray(ndimage.gaussian_filter(fg.open(fg.sample()).rgb[100:201, 200:301, 1], 1))
    normal = np.array([[np.sin(np.radians(degrees)), -np.cos(np.radians(degrees))]])
    expected = ndimage.rotate(grey, degrees, reshape=False, order=1)[34:67, 34:67]
    assert np.abs(spectral.cut_patches(grey, np.array([[50, 50]]), normal)[0] - expected.astype(int)).max() <= 2


def test_the_figure_is_at_the_bottom_and_a_shift_moves_the_halves_apart():
    depth = (
        (128 + 4 * (120 - np.hypot(*(np.indices(MASK.shape) - [[[159.5]], [[239.5]]])))).clip(0, 255).astype(np.uint8)
    )
    plain, shifted = (spectral.figure_patches(depth, MASK, shift=shift)[:, :, 16].mean(axis=0) for shift in (0, 2))
    assert plain[[6, 16, 26]] == pytest.approx([88, 128, 168], abs=2)
    assert shifted[[6, 26]] == pytest.approx([80, 176], abs=2)
    assert spectral.figure_patches(depth, MASK, order=[1, 0])[:, 26, 16].mean() == pytest.approx(88, abs=2)


def test_a_searched_model_learns_is_saved_as_arrays_and_drives_ownership(tmp_path):
    classifier = spectral.SpectralClassifier().fit(spectral.figure_patches(rough_on_smooth(0), MASK, count=40))
    assert classifier.cv_score_ > 0.95
    model = spectral.SpectralModel.load(classifier.save(tmp_path / "model.npz"))
    assert fg.ownership(rough_on_smooth(1), MASK, method="spectral", model=model).order == [0, 1]
    assert fg.ownership(rough_on_smooth(1), ~MASK, method="spectral", model=model).order == [1, 0]


@pytest.mark.parametrize("variant", ["paper", "best"])
def test_the_estimator_works_with_scikit_learn(variant):
    patches = spectral.figure_patches(rough_on_smooth(0), MASK, count=90)
    labels = np.arange(90) % 2 * 2 - 1
    mixed = np.where(labels[:, None, None] > 0, patches, patches[:, ::-1, ::-1]).reshape(90, -1)
    assert (
        cross_val_score(clone(spectral.SpectralClassifier(variant=variant, C=1, gamma=0.5)), mixed, labels, cv=3).min()
        > 0.95
    )


def test_the_margin_is_scikit_learns():
    points = np.random.default_rng(0).normal(size=(50, 4))
    machine = SVC(gamma=0.4).fit(points, np.sign(points[:, 0]))
    model = spectral.SpectralModel(
        spectral.PAPER, 0, 1, machine.support_vectors_, machine.dual_coef_[0], machine.intercept_[0], 0.4
    )
    assert model.margin(points) == pytest.approx(machine.decision_function(points), abs=1e-4)


def test_a_pickle_is_refused(tmp_path):
    np.savez(tmp_path / "model.npz", version=np.array({}, object))
    with pytest.raises(fg.InputError, match="not a spectral model"):
        spectral.SpectralModel.load(tmp_path / "model.npz")


@pytest.mark.parametrize("suffix", [".json", ".xml"])
def test_labelme_polygons_become_labels(tmp_path, suffix):
    points = [(100, 50), (200, 50), (200, 150), (100, 150)]
    polygon = "".join(f"<pt><x>{x}</x><y>{y}</y></pt>" for x, y in points)
    texts = {
        ".json": json.dumps({"imagePath": "a.png", "shapes": [{"label": "thing", "points": points}]}),
        ".xml": f"<annotation><filename>a.png</filename><object><polygon>{polygon}</polygon>"
        "<name>thing</name></object></annotation>",
    }
    (tmp_path / "a.png").write_bytes(encoded(rough_on_smooth(0)))
    (tmp_path / f"a{suffix}").write_text(texts[suffix])
    [(photo, labels)] = spectral.read_labels(tmp_path)
    assert labels.sum() == labels[50:151, 100:201].size
    assert spectral.plot_spectra(spectral.figure_patches(photo, labels))._repr_png_().startswith(b"\x89PNG")


def test_labels_without_outlines_are_refused(tmp_path):
    (tmp_path / "boxes.csv").write_text("image,x0,y0,x1,y1\na.png,1,1,9,9\n")
    with pytest.raises(fg.InputError, match="no polygons or masks"):
        spectral.read_labels(tmp_path / "boxes.csv")


def test_a_classifier_its_model_and_its_file_agree(tmp_path):
    image, classifier = rough_on_smooth(0), spectral.SpectralClassifier(C=1, gamma=0.5)
    with pytest.raises(fg.InputError, match="must be a fitted"):
        fg.ownership(image, MASK, method="spectral", model=classifier)
    classifier.fit(spectral.figure_patches(image, MASK))
    models = classifier, classifier.model_, classifier.save(tmp_path / "mine.npz")
    assert len({fg.ownership(image, MASK, method="spectral", model=model).confidence[0] for model in models}) == 1


def test_the_search_sees_a_bounded_number_of_patches(monkeypatch):
    sizes, fit = [], estimator.SVC.fit
    monkeypatch.setattr(estimator, "SEARCHED", 30)
    monkeypatch.setattr(estimator, "COARSE", np.zeros(1))
    monkeypatch.setattr(estimator, "FINE", np.zeros(1))
    monkeypatch.setattr(estimator.SVC, "fit", lambda self, X, y: sizes.append(len(X)) or fit(self, X, y))
    spectral.SpectralClassifier().fit(spectral.figure_patches(rough_on_smooth(0), MASK, count=60))
    assert set(sizes[:-1]) == {27} and sizes[-1] == 60


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("options", [{}, {"variant": "paper", "C": 1, "gamma": 0.5}])
def test_the_estimator_passes_scikit_learns_checks(options, monkeypatch):
    monkeypatch.setattr(estimator, "COARSE", np.zeros(1))
    monkeypatch.setattr(estimator, "FINE", np.zeros(1))
    check_estimator(spectral.SpectralClassifier(**options))


def test_patches_are_scored_and_cross_validated_without_labels():
    patches = spectral.figure_patches(rough_on_smooth(0), MASK, count=60)
    classifier = spectral.SpectralClassifier(C=1, gamma=0.5)
    assert cross_val_score(classifier, patches).tolist() == [1] * 5
    assert classifier.fit(patches).score(patches[:, ::-1]) == 0


def stripes(period):
    """A photo with upright stripes in its lower half, which is the figure."""
    y, x = np.indices((1200, 1924))
    return np.where(y >= 600, 128 + 100 * np.cos(2 * np.pi * x / period), 128).astype(np.uint8), y >= 600


@pytest.mark.parametrize(("period", "working_side", "seen"), [(8, None, 8), (16, 481, 4)])
def test_patches_have_the_photos_own_pixels_unless_scaled(period, working_side, seen):
    rows = spectral.figure_patches(*stripes(period), count=5, straddle=1, working_side=working_side)[:, 25, :32]
    assert (32 / (np.abs(np.fft.rfft(rows)[:, 1:]).argmax(axis=1) + 1)).tolist() == [seen] * 5


def test_a_saved_model_labels_borders_at_the_scale_that_it_was_trained_on(tmp_path):
    (fine, lower), (coarse, _) = stripes(6), stripes(24)
    image = np.where(lower, fine, coarse[::-1])  # At a quarter of the size, the ground looks as the figure does.
    patches = spectral.figure_patches(image, lower, count=40)
    for working_side, order in ((None, [0, 1]), (481, [1, 0])):
        classifier = spectral.SpectralClassifier(variant="paper", C=1, gamma=0.1, working_side=working_side)
        path = classifier.fit(patches).save(tmp_path / "model.npz")
        assert fg.ownership(image, lower, method="spectral", model=path).order == order


def test_straddling_patches_keep_clear_of_corners():
    square = np.zeros((200, 200), bool)
    square[60:140, 60:140] = True
    anywhere, clear = (spectral.figure_patches(square * np.uint8(255), square, straddle=each) for each in (0, 1))
    assert anywhere[:, 20:].min() == 0
    assert len(clear) >= 16 and clear[:, 20:, 1:-1].min() == 255 and clear[:, :13].max() == 0


def test_a_model_saved_by_version_0_2_gives_the_answer_that_it_gave_then():
    y, x = np.indices((400, 600))
    path = Path(__file__).with_name("spectral-format-1.npz")
    borders = fg.ownership(fg.sample(), np.hypot(x - 290, y - 160) < 130, method="spectral", model=path)
    assert (borders.order, borders.confidence[0]) == ([0, 1], pytest.approx(0.66283, abs=1e-4))


@pytest.mark.parametrize(
    ("variant", "title"), [("paper", '"paper"'), (spectral.Variant(zero_pad=True), "zero_pad=True")]
)
def test_the_plot_names_its_variant(variant, title):
    assert title in spectral.plot_spectra(np.ones((2, 33, 33)), variant).get_suptitle()
