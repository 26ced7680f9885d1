"""Fitting the spectral model that ships."""

from figureground.borders import WORKING_SIDE
from figureground.borders.spectral.estimator import SpectralClassifier
from figureground.models import WEIGHTS
from training.data.spectral_patches import berkeley, patches_of

SEARCH_PATCHES, FIT_PATCHES = 10, 40  # From each training photo. The search costs the square of its patches.


def train_spectral() -> None:
    search = SpectralClassifier(working_side=WORKING_SIDE).fit(patches_of(berkeley(SEARCH_PATCHES)))
    print(f"spectral: C {search.C_:.3f}, gamma {search.gamma_:.3f}, cross-validated accuracy {search.cv_score_:.3f}")
    final = SpectralClassifier(C=search.C_, gamma=search.gamma_, working_side=WORKING_SIDE).fit(
        patches_of(berkeley(FIT_PATCHES))
    )
    final.save(WEIGHTS / "spectral.npz")
