"""The tables and claims of Ramenahalli, Mihalas and Niebur. Run as `python -m benchmarks.papers.spectral`."""

from dataclasses import replace

import cv2
import numpy as np
from matplotlib.figure import Figure
from scipy import fft, ndimage
from scipy.stats import norm

from benchmarks.report import print_table, run, timed
from figureground import evaluation
from figureground.borders.spectral.sampling import Places
from figureground.core.arrays import Array
from figureground.evaluation.spectral_tables import STRADDLE
from figureground.spectral import BEST, PAPER, SpectralClassifier, Variant, energies
from training.data.borders import labelled_photos
from training.data.spectral_patches import berkeley, patches_of

PER_PHOTO = 16  # About the paper's 1,475 patches.
DRAWS = 4  # Of patches: one draw moves the accuracy by a point or two.
FEW_REGIONS = 12
PLOT = "docs/pictures/spectral-claims.png"
PAPERS_SETTINGS = {"gamma": 0.687, "C": 2.282}  # From its Table II.


def tables() -> None:
    """Tables II and III on the Berkeley borders."""
    print(evaluation.evaluate_spectral(labelled_photos("train")[0].image.parent), end="\n\n")


def _held_out(patches: Array, variant: Variant) -> evaluation.Interval:
    return evaluation.spectral_row([patches], np.zeros(len(patches), int), variant, **PAPERS_SETTINGS).test


def causes() -> None:
    """One change at a time from the paper as printed, under its C and gamma."""

    def drawn(count: int, straddle: float) -> list[list[Places]]:
        return [berkeley(count, straddle=straddle, seed=seed) for seed in range(DRAWS)]

    def mean(draws: list[list[Places]], variant: Variant = PAPER, interpolation: int = cv2.INTER_LINEAR) -> str:
        scores = [_held_out(patches_of(places, interpolation=interpolation), variant).mean for places in draws]
        return f"{evaluation.mean_interval(100 * np.array(scores)):.1f}"

    usual, coarse = (
        drawn(PER_PHOTO, STRADDLE),
        [len(each.contours.names) <= FEW_REGIONS for each in labelled_photos("train")],
    )
    simple = [[each for each, few in zip(places, coarse, strict=True) if few] for places in drawn(40, STRADDLE)]
    rows = {
        "the paper as printed": mean(usual),
        "patches anywhere on the borders": mean(drawn(PER_PHOTO, 0)),
        f"only the {sum(coarse)} photos with at most {FEW_REGIONS} regions": mean(simple),
        "nearest-neighbour interpolation": mean(usual, interpolation=cv2.INTER_NEAREST),
        "frequencies counted from 1": mean(usual, replace(PAPER, band=(2, 7))),
        "16 samples padded to 33": mean(usual, replace(PAPER, zero_pad=True)),
        "no window": mean(usual, replace(PAPER, hamming=False)),
        "log energies": mean(usual, replace(PAPER, log=True)),
        "no window and log energies": mean(usual, BEST),
    }
    print_table(["change", "test accuracy"], rows.items())


def test_photos() -> None:
    """Train on the training photos, and test on patches of the test photos."""
    patches, unseen = patches_of(berkeley(PER_PHOTO, straddle=STRADDLE)), berkeley(30, "eval", straddle=STRADDLE)
    rows = []
    for variant in ("paper", "best"):
        classifier = SpectralClassifier(variant=variant, **PAPERS_SETTINGS).fit(patches)
        both_ways = [(own, own[:, ::-1, ::-1]) for each in unseen if len(own := each.patches())]
        right = [np.append(classifier.predict(up) > 0, classifier.predict(down) < 0) for up, down in both_ways]
        rows.append([variant, f"{evaluation.share_interval(right):.1%}"])
    print_table(["variant", "patches of the test photos right"], rows)


def claims() -> None:
    """Draw accuracy against the frequency band, and against the patches pooled on a border."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    by_band, by_count = figure.subplots(1, 2)
    patches, everywhere, rng = (
        patches_of(berkeley(PER_PHOTO, straddle=STRADDLE)),
        berkeley(None, "eval"),
        np.random.default_rng(0),
    )
    contour = np.concatenate([1000 * number + each.pairs for number, each in enumerate(everywhere)])
    long_ones = [np.flatnonzero(contour == each) for each in np.flatnonzero(np.bincount(contour) >= 32)]
    bands, counts = [(1, 2), (3, 4), (5, 6), (7, 8), (3, 8), (1, 8)], [1, 2, 4, 8, 16, 32]
    for name, variant in (("as printed", PAPER), ("best variant", BEST)):
        by_band.plot(
            [f"{a}-{b}" for a, b in bands],
            [100 * _held_out(patches, replace(variant, band=band)).mean for band in bands],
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


def _with_scipy(places: list[Places]) -> Array:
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
    """The features beside SciPy."""
    places = berkeley(None)[:12]
    ours = min(timed(lambda: [energies(patches_of([each])) for each in places])[1] for _ in range(3))
    features, theirs = min((timed(lambda: _with_scipy(places)) for _ in range(3)), key=lambda run: run[1])
    print(f"Features: {1000 * ours / len(features):.1f} µs a patch, {theirs / ours:.1f} times SciPy's speed\n")


if __name__ == "__main__":
    run(__doc__, tables, causes, test_photos, claims, speed)
