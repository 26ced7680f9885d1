"""Tables II and III of Ramenahalli, Mihalas and Niebur, from one's own labelled borders."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from figureground.borders.contours import Contours, trace
from figureground.borders.spectral.features import Variant, as_variant, energies
from figureground.borders.spectral.sampling import Places, choose_places
from figureground.core.arrays import RGB, Array
from figureground.core.errors import InputError, needs_extra
from figureground.core.files import PathLike
from figureground.core.instance import label_image
from figureground.evaluation.borders import LabelledBorders
from figureground.evaluation.intervals import Z_95, Interval
from figureground.evaluation.page import text_table
from figureground.evaluation.truth import Truth, find_truth

PATCHES, PER_PHOTO = 1475, 5  # As the paper drew from BSDS300.
MIN_PATCHES = 60
STRADDLE = 0.9  # Section II has half of a patch in the figure and half in the ground.
SHIFTS = 0, 1, 2, 3
SPLITS, TEST_SHARE = 20, 1 / 3
Borders = tuple[RGB, Contours, Array]
"""A photo, its borders, and for each pair a number that is positive if its first region is in front."""


class SpectralRow(NamedTuple):
    """One variant's results. Accuracies are shares, and each interval holds 95% of the splits.

    `test` splits by patch, as the paper does, and `by_photo` keeps each photo on one side.
    `training` is on all patches after training on all. `shifted` is `test` with the halves moved 1, 2 and 3 pixels.
    """

    gamma: float
    C: float
    cv: float | None
    test: Interval
    by_photo: Interval | None
    training: float
    shifted: list[Interval]


def _spread(scores: Sequence[float]) -> Interval:
    mean, half = float(np.mean(scores)), float(Z_95 * np.std(scores, ddof=1))
    return Interval(mean, mean - half, mean + half)


def spectral_row(
    patches: Sequence[Array],
    photos: Array,
    variant: str | Variant = "paper",
    *,
    C: float | None = None,
    gamma: float | None = None,
) -> SpectralRow:
    """Train on two thirds of the patches and test on the rest, 20 times.

    Parameters
    ----------
    patches : sequence of arrays
        N x 33 x 33 with the figure at the bottom, and then the same under each shift that is to be tested.
    photos : array
        The photo number of each patch.
    variant, C, gamma
        As for `SpectralClassifier`. A grid search runs on the first split's training part, and serves all splits.
    """
    from figureground.borders.spectral.estimator import SpectralClassifier

    with needs_extra("research"):
        from sklearn.model_selection import GroupShuffleSplit

    def splits(groups: Array) -> list[tuple[Array, Array]]:
        return list(GroupShuffleSplit(SPLITS, test_size=TEST_SHARE, random_state=0).split(groups, groups=groups))

    features = [energies(each, as_variant(variant)) for each in patches]
    plain, by_patch = features[0], splits(np.arange(len(photos)))
    search = SpectralClassifier(variant=variant, C=C, gamma=gamma).fit(plain[by_patch[0][0]])
    assert search.C_ is not None and search.gamma_ is not None
    fixed = SpectralClassifier(variant=variant, C=search.C_, gamma=search.gamma_)

    def scores(train: Array, test: Array) -> list[float]:
        fixed.fit(plain[train])
        return [fixed.score(each[test]) for each in features]

    test, *shifted = map(_spread, zip(*(scores(*split) for split in by_patch), strict=True))
    enough_photos = len(photos) - np.sort(np.bincount(photos))[-math.ceil(TEST_SHARE * len(set(photos))) :].sum() >= 2
    by_photo = _spread([scores(*split)[0] for split in splits(photos)]) if enough_photos else None
    return SpectralRow(
        search.gamma_, search.C_, search.cv_score_, test, by_photo, fixed.fit(plain).score(plain), shifted
    )


@dataclass(frozen=True, repr=False)
class SpectralTables:
    """The spectral paper's tables for some borders. Printing it gives them in percent.

    Attributes
    ----------
    patches, photos : int
        How many were used.
    variants : dict of SpectralRow
        For "paper" and "best".
    failures, notes
        As in `Evaluation`.
    """

    patches: int
    photos: int
    variants: dict[str, SpectralRow]
    failures: list[tuple[str, str]]
    notes: Counter[str]

    def to_dict(self) -> dict[str, Any]:
        """Everything, ready for JSON."""

        def plain(value: Any) -> Any:
            if isinstance(value, Interval | SpectralRow):
                return {name: plain(each) for name, each in value._asdict().items()}
            return list(map(plain, value)) if isinstance(value, list) else value

        return vars(self) | {"variants": {name: plain(row) for name, row in self.variants.items()}}

    def __repr__(self) -> str:
        def percent(score: Interval | float | None) -> str:
            return "" if score is None else f"{score:.1%}".replace("%", "")

        corner = f"{self.patches:,} patches from {self.photos:,} photos"
        rows = [[corner, "gamma", "C", "CV", "test", "test by photo", "training", *(f"shift {n}" for n in SHIFTS[1:])]]
        for name, row in self.variants.items():
            scores = row.cv, row.test, row.by_photo, row.training, *row.shifted
            rows.append([name, f"{row.gamma:.3g}", f"{row.C:.3g}", *map(percent, scores)])
        return text_table(rows)


def owned_borders(photo: LabelledBorders) -> Borders:
    """The borders of a photo with an owners file, at its own pixels."""
    return photo.rgb, trace(photo.regions, max(photo.regions.shape)), np.subtract(*photo.votes().T)


def outlines(truth: Truth) -> Borders:
    """The borders between a photo's objects and what lies in none. Which of two objects is in front is not known."""
    labels = label_image(truth.instances, range(len(truth.instances)), truth.photo.frame).astype(np.int32)
    if truth.ignored is not None:
        labels[truth.ignored] = labels.max() + 1
    contours = trace(labels, max(labels.shape))
    first, second = contours.names[contours.pairs.T]
    return truth.photo.rgb, contours, -1 * ((first == 0) & (second <= len(truth.instances)))


def _read_outlines(read: Callable[[], Truth], notes: Counter[str]) -> Borders:
    notes.update((truth := read()).notes)
    return outlines(truth)


def evaluate_spectral(
    annotations: PathLike,
    *,
    images: PathLike | None = None,
    straddle: float = STRADDLE,
    progress: Callable[[int, int], None] | None = None,
) -> SpectralTables:
    """The spectral paper's experiment on your own borders, in about a minute. It needs the research extra.

    Parameters
    ----------
    annotations : str or path
        A folder of NAME.jpg, NAME.regions.png and NAME.owners.csv; or masks as `evaluate` takes them,
        in which case each object owns its border with the background.
    images : str or path, optional
        The folder of the masks' photos, if they are elsewhere.
    straddle : float
        As for `figure_patches`.
    progress : callable, optional
        Called with the photos done and their total.
    """
    with needs_extra("research"):
        import sklearn  # noqa: F401  # Before the photos are read.

    notes, failures, rng = Counter[str](), [], np.random.default_rng(0)
    # Copies, so that no photo stays in memory.
    readers: list[tuple[str, Callable[[], Borders]]] = [
        (each.image.name, partial(lambda photo: owned_borders(replace(photo)), each))
        for each in LabelledBorders.in_folder(Path(annotations))
    ]
    if not readers:
        sources, notes = find_truth(annotations, images)
        readers = [(name, partial(_read_outlines, read, notes)) for name, read in sources]
    count, drawn = max(PER_PHOTO, math.ceil(PATCHES / len(readers))), []
    for done, (name, read) in enumerate(readers, 1):
        try:
            places: Places = choose_places(*read(), count=count, straddle=straddle, rng=rng)
        except (InputError, OSError) as error:
            failures.append((name, str(error)))
            continue
        if len(places.centres):
            drawn.append([places.patches(shift=shift) for shift in SHIFTS])
        else:
            notes["photos left out, since no patch straddles a labelled border"] += 1
        if progress:
            progress(done, len(readers))
    photos = np.repeat(np.arange(len(drawn)), [len(each[0]) for each in drawn])
    if len(photos) < MIN_PATCHES:
        cause = f"; {': '.join(failures[0])}" if failures else ""
        raise InputError(f"{annotations} gives {len(photos)} patches, and the tables need {MIN_PATCHES}{cause}")
    patches = [np.vstack(each) for each in zip(*drawn, strict=True)]
    variants = {name: spectral_row(patches, photos, name) for name in ("paper", "best")}
    return SpectralTables(len(photos), len(drawn), variants, failures, notes)
