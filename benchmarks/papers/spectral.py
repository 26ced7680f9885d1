"""The spectral paper's tables and claims. Run as `python -m benchmarks.papers.spectral`."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from matplotlib.figure import Figure
from scipy import fft, ndimage
from scipy.stats import norm
from sklearn.base import clone
from sklearn.model_selection import GroupShuffleSplit

from benchmarks.report import print_table, timed
from figureground.core.arrays import Array
from figureground.spectral import BEST, PAPER, SpectralClassifier, Variant, energies
from training.data.spectral_patches import Places, berkeley, outlines, patches_of, photo_numbers

SPLITS = 20
PER_PHOTO = 16  # About the paper's 1,475 patches.
PLOT = "docs/pictures/spectral-claims.png"
# Gamma, C, cross-validation, test, training on everything, and the three shifts, from the paper's Tables II and III.
PUBLISHED = {
    "BSDS": [0.687, 2.282, 88.72, 69.25, 74.29, 67.21, 68.84, 68.02],
    "LabelMe": [0.759, 1.777, 84.07, 67.12, 73.59, 65.76, 66.61, 67.12],
}
PAPERS_SETTINGS = {"gamma": PUBLISHED["BSDS"][0], "C": PUBLISHED["BSDS"][1]}


def splits(groups: Array) -> Iterator[tuple[Array, Array]]:
    """Two thirds of the groups for training, one third for testing."""
    return GroupShuffleSplit(SPLITS, test_size=1 / 3, random_state=0).split(groups, groups=groups)


def right(classifier: SpectralClassifier, patches: Array) -> float:
    """The percentage right, over each patch and its swapped negative."""
    return 50 * float(
        (classifier.predict(patches) > 0).mean() + (classifier.predict(patches[:, ::-1, ::-1]) < 0).mean()
    )


def spread(percentages: list[float]) -> str:
    """The mean, and the range that holds 95% of the splits."""
    return f"{np.mean(percentages):.1f} ± {1.96 * np.std(percentages, ddof=1):.1f}"


def tables(name: str, published: str, places: list[Places]) -> None:
    """The grid search runs on the first split's training part; its C and gamma serve all splits."""
    shifted = [patches_of(places, shift=shift) for shift in range(4)]
    patches, rows = shifted[0], [[f"published, {published}", *PUBLISHED[published][:4], "", *PUBLISHED[published][4:]]]
    for variant in ("paper", "best"):
        by_patch = list(splits(np.arange(len(patches))))
        search = SpectralClassifier(variant=variant).fit(patches[by_patch[0][0]])
        fixed = SpectralClassifier(variant=variant, C=search.C_, gamma=search.gamma_)
        fitted = [(clone(fixed).fit(patches[train]), test) for train, test in by_patch]
        tests = [spread([right(model, each[test]) for model, test in fitted]) for each in shifted]
        by_photo = spread(
            [right(fixed.fit(patches[train]), patches[test]) for train, test in splits(photo_numbers(places))]
        )
        everything = f"{right(fixed.fit(patches), patches):.1f}"
        rows.append(
            [
                variant,
                f"{search.gamma_:.3g}",
                f"{search.C_:.3g}",
                f"{100 * search.cv_score_:.1f}",
                tests[0],
                by_photo,
                everything,
                *tests[1:],
            ]
        )
    header = [
        "gamma",
        "C",
        "CV",
        "test, split by patch",
        "by photo",
        "training accuracy",
        "shift 1",
        "shift 2",
        "shift 3",
    ]
    print_table([f"{name}, {len(patches):,} patches", *header], rows)


def held_out(patches: Array, variant: Variant) -> list[float]:
    classifier = SpectralClassifier(variant=variant, **PAPERS_SETTINGS)
    return [right(classifier.fit(patches[train]), patches[test]) for train, test in splits(np.arange(len(patches)))]


def explanations(places: list[Places]) -> None:
    """One change at a time from the paper as printed, under its C and gamma."""
    patches, plenty = patches_of(places), berkeley(4 * PER_PHOTO)
    straightness = np.concatenate([each.straightness for each in plenty])
    cases = {
        "the paper as printed": (patches, PAPER),
        "no window": (patches, replace(PAPER, hamming=False)),
        "mean removed": (patches, replace(PAPER, remove_mean=True)),
        "16 samples padded to 33": (patches, replace(PAPER, zero_pad=True)),
        "nearest-neighbour interpolation": (patches_of(places, interpolation=cv2.INTER_NEAREST), PAPER),
        "cubic interpolation": (patches_of(places, interpolation=cv2.INTER_CUBIC), PAPER),
        "log energies": (patches, replace(PAPER, log=True)),
        "the straightest quarter of borders": (patches_of(plenty)[np.argsort(-straightness)[: len(patches)]], PAPER),
        "another draw of patches": (patches_of(berkeley(PER_PHOTO, seed=1)), PAPER),
        "5 patches a photo": (patches_of(berkeley(5)), PAPER),
        "no window and log energies": (patches, BEST),
    }
    print_table(["change", "test accuracy"], [[title, spread(held_out(*case))] for title, case in cases.items()])


def claims(places: list[Places]) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    by_band, by_count = figure.subplots(1, 2)
    patches, everywhere, rng = patches_of(places), berkeley(None, "eval"), np.random.default_rng(0)
    contour = np.concatenate([1000 * number + each.contour for number, each in enumerate(everywhere)])
    long_ones = [np.flatnonzero(contour == each) for each in np.flatnonzero(np.bincount(contour) >= 32)]
    bands, counts = [(1, 2), (3, 4), (5, 6), (7, 8), (3, 8), (1, 8)], [1, 2, 4, 8, 16, 32]
    for name, variant in (("as printed", PAPER), ("best variant", BEST)):
        by_band.plot(
            [f"{a}-{b}" for a, b in bands],
            [np.mean(held_out(patches, replace(variant, band=band))) for band in bands],
            "o",
            label=name,
        )
        margins = (
            SpectralClassifier(variant=variant, **PAPERS_SETTINGS)
            .fit(patches)
            .decision_function(patches_of(everywhere))
        )
        pooled = [
            100 * np.mean([margins[rng.choice(own, n, replace=False)].sum() > 0 for own in long_ones * 30])
            for n in counts
        ]
        by_count.semilogx(counts, pooled, "o-", base=2, label=name)
    by_count.semilogx(
        counts,
        100 * norm.cdf(norm.ppf(pooled[0] / 100) * np.sqrt(counts)),
        ":",
        color="grey",
        base=2,
        label="best, if patches were independent",
    )
    by_band.set(xlabel="frequency band (cycles)", ylabel="patches right (%)")
    by_count.set(
        xlabel=f"patches pooled on each of {len(long_ones)} contours",
        ylabel="contours right (%)",
        xticks=counts,
        xticklabels=counts,
    )
    for axes in (by_band, by_count):
        axes.legend()
    figure.savefig(PLOT, dpi=90)


def with_scipy(places: list[Places]) -> Array:
    """The same features, patch by patch."""
    features = []
    for each in places:
        padded = np.pad(each.grey, 25, mode="symmetric")
        for (x, y), (nx, ny) in zip(each.centres.astype(int), each.normals, strict=True):
            patch = ndimage.rotate(
                padded[y + 1 : y + 50, x + 1 : x + 50], np.degrees(np.arctan2(nx, -ny)), reshape=False, order=1
            )
            lines = [lines for half in (patch[25:41, 8:41], patch[8:24, 8:41]) for lines in (half.T, half)]
            features.append(
                [(np.abs(fft.rfft(part * np.hamming(part.shape[1]))[:, 3:9]) ** 2).mean(axis=0).sum() for part in lines]
            )
    return np.array(features)


def speed() -> None:
    places = berkeley(None)[:12]
    ours = min(timed(lambda: [energies(patches_of([each])) for each in places])[1] for _ in range(3))
    features, theirs = min((timed(lambda: with_scipy(places)) for _ in range(3)), key=lambda run: run[1])
    print(f"Features: {1000 * ours / len(features):.1f} µs a patch, {theirs / ours:.1f} times SciPy's speed\n")


if __name__ == "__main__":
    speed()
    tables("Berkeley", "BSDS", berkeley(PER_PHOTO))
    tables("object outlines, a stand-in", "LabelMe", outlines())
    explanations(berkeley(PER_PHOTO))
    claims(berkeley(PER_PHOTO))
