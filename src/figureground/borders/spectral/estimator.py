"""The paper's classifier as a scikit-learn estimator (Ramenahalli, Mihalas and Niebur, sections III and IV)."""

import warnings
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np

from figureground.borders.spectral.features import PAPER, SIZE, Variant, as_variant, energies, swapped
from figureground.borders.spectral.model import SpectralModel, check_working_side
from figureground.core.arrays import Array
from figureground.core.errors import InputError, needs_extra
from figureground.core.files import PathLike

with needs_extra("research"):
    from sklearn import config_context
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.model_selection import StratifiedKFold
    from sklearn.svm import SVC
    from sklearn.utils import check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data

ENERGIES = 4
FOLDS = 10
COARSE = np.arange(-5.0, 6)  # Exponents of ten, for both C and gamma.
FINE = np.arange(-5, 6) / 10  # Added to the best coarse exponents.
STEPS_PER_SAMPLE = 5  # The solver's limit during the search. Only a far too large C needs more.
SEARCHED = 1200  # Patches. The search costs their square, and the paper's had about this many.


def grid_search(points: Array, labels: Array, seed: int) -> tuple[float, float, float]:
    """C, gamma and their accuracy under 10-fold cross-validation, on a coarse grid and then a fine one."""
    chosen = np.sort(np.random.default_rng(seed).permutation(len(points))[:SEARCHED])
    points, labels = points[chosen], labels[chosen]
    if (rarer := min(np.count_nonzero(labels == side) for side in (-1, 1))) < 2:
        raise InputError("the search for C and gamma needs two samples of each class; give both")
    folds = list(StratifiedKFold(min(FOLDS, int(rarer)), shuffle=True, random_state=seed).split(points, labels))
    gaps = np.square(points[:, None] - points).sum(axis=2)

    def best_of(log_cs: Array, log_gammas: Array) -> tuple[float, float, float]:
        right = np.zeros((len(log_cs), len(log_gammas)))
        for (column, log_gamma), (train, test) in product(enumerate(log_gammas), folds):
            # Each kernel matrix serves every C.
            seen, unseen = (np.exp((-(10**log_gamma) * gaps[np.ix_(rows, train)]).clip(-50)) for rows in (train, test))
            for row, log_c in enumerate(log_cs):
                machine = SVC(C=10**log_c, kernel="precomputed", max_iter=STEPS_PER_SAMPLE * len(train))
                right[row, column] += (machine.fit(seen, labels[train]).predict(unseen) == labels[test]).sum()
        row, column = divmod(int(right.argmax()), len(log_gammas))
        return log_cs[row], log_gammas[column], right.max() / len(labels)

    # Checking the arguments of 2,420 small fits would take as long as solving them.
    unchecked = config_context(assume_finite=True, skip_parameter_validation=True)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), unchecked:
        log_c, log_gamma, _ = best_of(COARSE, COARSE)
        log_c, log_gamma, accuracy = best_of(log_c + FINE, log_gamma + FINE)
    return float(10**log_c), float(10**log_gamma), float(accuracy)


class SpectralClassifier(ClassifierMixin, BaseEstimator):
    """Decide whether the bottom half of a 33 x 33 patch is the figure (+1) or the ground (-1).

    `X` is N patches, square or flattened, or their N x 4 `energies`. A table of any other width is taken for
    features of your own: it gets the same search and machine, but needs `y`, and its model cannot label borders.

    Parameters
    ----------
    variant : {"best", "paper"} or Variant
        "paper" is the paper exactly.
    C, gamma : float, optional
        Of the RBF support vector machine. Unless both are given, the paper's grid search finds them,
        on at most 1,200 of the patches.
    working_side : int, optional
        The value that `figure_patches` was given, so that `ownership` cuts patches at the same scale.
    random_state : int
        Seeds which patches are swapped to make negatives, and the folds.

    Attributes
    ----------
    model_ : SpectralModel
    C_, gamma_ : float
        The values used.
    cv_score_ : float or None
        Their cross-validated accuracy, or None without a search.
    classes_ : array
        The two labels. The second means that the figure is at the bottom.
    """

    C_: float | None
    gamma_: float | None
    cv_score_: float | None

    def __init__(
        self,
        *,
        variant: str | Variant = "best",
        C: float | None = None,
        gamma: float | None = None,
        working_side: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.variant, self.C, self.gamma = variant, C, gamma
        self.working_side, self.random_state = working_side, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.target_tags.required = False, False
        return tags

    def _features(self, X: Any, variant: Variant, *, fitting: bool = False) -> Array:
        if isinstance(X, list | tuple) or getattr(X, "ndim", 0) > 2:
            X = np.asarray(X)
            if X.ndim > 2 and X.shape[1:] != (SIZE, SIZE):
                raise InputError(f"patches must be N x {SIZE} x {SIZE}, not of shape {X.shape}")
            X = X.reshape(-1, SIZE * SIZE) if X.ndim > 2 else X
        table = validate_data(self, X, reset=fitting)
        features = energies(table.reshape(-1, SIZE, SIZE), variant) if table.shape[1] == SIZE * SIZE else table
        return features.astype(np.float64)

    def _signs(self, features: Array, y: Any) -> Array:
        """+1 or -1 for each row. This sets `classes_`."""
        two_sided, self.classes_ = features.shape[1] == ENERGIES, np.array([-1, 1])
        if y is None and two_sided:
            return np.ones(len(features), int)
        if y is None:
            raise InputError(f"without y, X must be N x {SIZE} x {SIZE} patches or their energies")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(features, y)
        check_classification_targets(y)
        classes = np.unique(y)
        if len(classes) > 2:
            raise InputError(f"Only binary classification is supported, but y has {len(classes)} classes")
        if len(classes) == 2:
            self.classes_ = classes
        elif not (two_sided and classes[0] in (-1, 1)):
            raise InputError("y has one class, and it is not +1 or -1 for patches")
        return np.where(y == self.classes_[1], 1, -1)

    def fit(self, X: Array, y: Array | None = None) -> Self:
        """Train on patches. Without `y`, every patch has its figure at the bottom."""
        variant = as_variant(self.variant)
        check_working_side(self.working_side)
        features = self._features(X, variant, fitting=True)
        labels = given = self._signs(features, y)
        if self.n_features_in_ == SIZE * SIZE and len(features) < 2 * FOLDS:
            raise InputError(f"training needs at least {2 * FOLDS} patches, not {len(features)}")
        if features.shape[1] == ENERGIES:
            labels = np.random.default_rng(self.random_state).permutation(len(features)) % 2 * 2 - 1
            features = np.where((labels == given)[:, None], features, swapped(features))
        mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-9
        points = (features - mean) / deviation
        searched = grid_search(points, labels, self.random_state) if self.C is None or self.gamma is None else None
        self.C_, self.gamma_, self.cv_score_ = searched or (self.C, self.gamma, None)
        machine = SVC(C=self.C_, gamma=self.gamma_).fit(points, labels)
        solution = machine.support_vectors_, machine.dual_coef_[0], machine.intercept_[0], machine.gamma
        self.model_ = SpectralModel(variant, mean, deviation, *solution, self.working_side)
        return self

    def _margins(self, features: Array) -> Array:
        plain = self.model_.variant == PAPER or features.shape[1] != ENERGIES
        return self.model_.margin(features) if plain else self.model_.balanced_margin(features)

    def decision_function(self, X: Array) -> Array:
        """The margin of each patch. Except in the paper's variant, turning a patch over negates it."""
        check_is_fitted(self, "model_")
        return self._margins(self._features(X, self.model_.variant))

    def predict(self, X: Array) -> Array:
        """The label of each patch."""
        bottom = self.decision_function(X) > 0
        return self.classes_[bottom.astype(int)]

    def score(self, X: Array, y: Array | None = None, sample_weight: Array | None = None) -> float:
        """The share of patches labelled rightly. Without `y`, each counts with its figure at the bottom and on top."""
        if y is not None:
            return super().score(X, y, sample_weight)
        check_is_fitted(self, "model_")
        features = self._features(X, self.model_.variant)
        if features.shape[1] != ENERGIES:
            raise InputError("features of your own need y to be scored")
        right = np.mean([self._margins(features) > 0, self._margins(swapped(features)) <= 0], axis=0)
        return float(np.average(right, weights=sample_weight))

    def save(self, path: PathLike) -> Path:
        """Write the fitted model as plain arrays; `SpectralModel.load` reads them."""
        check_is_fitted(self, "model_")
        return self.model_.save(path)
