"""The paper's classifier as a scikit-learn estimator (Ramenahalli, Mihalas and Niebur, sections III and IV)."""

import warnings
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np

from figureground.borders.spectral.features import SIZE, VARIANTS, Variant, energies, swapped
from figureground.borders.spectral.model import SpectralModel
from figureground.core.arrays import Array
from figureground.core.errors import InputError, check_choice, needs_extra
from figureground.core.files import PathLike

with needs_extra("research"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.model_selection import StratifiedKFold
    from sklearn.svm import SVC
    from sklearn.utils.validation import check_is_fitted

FOLDS = 10
COARSE = np.arange(-5.0, 6)  # Exponents of ten, for both C and gamma.
FINE = np.arange(-5, 6) / 10  # Added to the best coarse exponents.
STEPS_PER_SAMPLE = 5  # The solver's limit during the search. Only a far too large C needs more.
SEARCHED = 1200  # Patches. The search costs their square, and the paper's had about this many.


def grid_search(points: Array, labels: Array, seed: int) -> tuple[float, float, float]:
    """C, gamma and their accuracy under 10-fold cross-validation, on a coarse grid and then a fine one."""
    chosen = np.sort(np.random.default_rng(seed).permutation(len(points))[:SEARCHED])
    points, labels = points[chosen], labels[chosen]
    folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(points, labels))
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

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        log_c, log_gamma, _ = best_of(COARSE, COARSE)
        log_c, log_gamma, accuracy = best_of(log_c + FINE, log_gamma + FINE)
    return float(10**log_c), float(10**log_gamma), float(accuracy)


class SpectralClassifier(ClassifierMixin, BaseEstimator):
    """Decide whether the bottom half of a 33 x 33 patch is the figure (+1) or the ground (-1).

    Parameters
    ----------
    variant : "best", "paper" for the paper exactly, or a `Variant`
    C, gamma : of the RBF support vector machine; unless both are given, the paper's grid search finds them,
        on at most 1,200 of the patches
    random_state : seeds which patches are swapped to make negatives, and the folds

    Attributes
    ----------
    model_ : the fitted `SpectralModel`
    C_, gamma_ : the values used
    cv_score_ : their cross-validated accuracy, or None without a search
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
        random_state: int = 0,
    ) -> None:
        self.variant, self.C, self.gamma, self.random_state = variant, C, gamma, random_state

    @staticmethod
    def _features(patches: Array, variant: Variant) -> Array:
        patches = np.asarray(patches)
        if patches.shape[1:] not in ((SIZE, SIZE), (SIZE * SIZE,)):
            raise InputError(f"patches must be N x {SIZE} x {SIZE}, not of shape {patches.shape}")
        return energies(patches.reshape(-1, SIZE, SIZE), variant).astype(np.float64)

    def fit(self, X: Array, y: Array | None = None) -> Self:
        """Train on patches. Without `y`, every patch has its figure at the bottom."""
        if not isinstance(self.variant, Variant):
            check_choice("variant", self.variant, VARIANTS)
        variant = self.variant if isinstance(self.variant, Variant) else VARIANTS[self.variant]
        features = self._features(X, variant)
        given = np.ones(len(features)) if y is None else np.asarray(y)
        if len(features) < 2 * FOLDS or given.shape != (len(features),) or not np.isin(given, (-1, 1)).all():
            raise InputError(f"training needs at least {2 * FOLDS} patches, and a label of +1 or -1 for each if any")
        labels = np.random.default_rng(self.random_state).permutation(len(features)) % 2 * 2 - 1
        features = np.where((labels == given)[:, None], features, swapped(features))
        mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-9
        points = (features - mean) / deviation
        searched = grid_search(points, labels, self.random_state) if self.C is None or self.gamma is None else None
        self.C_, self.gamma_, self.cv_score_ = searched or (self.C, self.gamma, None)
        machine = SVC(C=self.C_, gamma=self.gamma_).fit(points, labels)
        self.classes_ = machine.classes_
        self.model_ = SpectralModel(
            variant,
            mean,
            deviation,
            machine.support_vectors_,
            machine.dual_coef_[0],
            machine.intercept_[0],
            machine.gamma,
        )
        return self

    def decision_function(self, X: Array) -> Array:
        """The margin of each patch. Except in the paper's variant, turning a patch over negates it."""
        check_is_fitted(self)
        features = self._features(X, self.model_.variant)
        return self.model_.margin(features) if self.variant == "paper" else self.model_.balanced_margin(features)

    def predict(self, X: Array) -> Array:
        return np.where(self.decision_function(X) > 0, 1, -1)

    def save(self, path: PathLike) -> Path:
        """Write the fitted model as plain arrays; `SpectralModel.load` reads them."""
        check_is_fitted(self)
        return self.model_.save(path)
