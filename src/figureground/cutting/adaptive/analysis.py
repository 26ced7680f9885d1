"""The paper's method from end to end, on one small picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from figureground.core.arrays import RGB, Array, Floats, Mask
from figureground.cutting.adaptive.distances import DISTANCES
from figureground.cutting.adaptive.gaussians import fit_gaussians
from figureground.cutting.adaptive.labelling import Candidate, label_gradually
from figureground.cutting.adaptive.patches import (
    INITIAL_BANDWIDTHS,
    Patches,
    adaptive_patches,
    mean_shift_patches,
    to_lab,
)


@dataclass(frozen=True)
class Analysis:
    """Each step of the method. `candidates` label the adapted `patches`; `background` is the prior's pixels."""

    lab: Floats
    background: Mask
    initial: Patches
    patches: Patches
    candidates: list[Candidate]

    def mask_of(self, candidate: Candidate) -> Mask:
        return candidate.figure[self.patches.labels]

    def figure_map(self, distance: str) -> Array:
        """The mean soft label of each pixel over one distance's trials."""
        soft = [candidate.soft for candidate in self.candidates if candidate.distance == distance]
        return (np.mean(soft, axis=0) if soft else np.zeros(self.patches.count))[self.patches.labels]


def analyse(rgb: RGB, background: Mask, *, distances: Sequence[str] = tuple(DISTANCES), adapt: bool = True) -> Analysis:
    """Label a picture's patches from a mask of known background (Chen, Cui and Chan, section 2).

    Parameters
    ----------
    rgb : the picture; the bandwidths suit about 50,000 pixels
    background : true where the picture is known to be background
    distances : any of "D_K" and "D_M"
    adapt : whether to adapt the bandwidths to the picture, or keep the initial ones
    """
    lab = to_lab(rgb)
    initial, patches = adaptive_patches(lab) if adapt else [mean_shift_patches(lab, *INITIAL_BANDWIDTHS)] * 2
    gaussians = fit_gaussians(lab, patches.labels)
    prior = patches.sums(background) > 0
    candidates = [
        candidate
        for name in distances
        for candidate in label_gradually(name, DISTANCES[name](gaussians), prior, patches.sums())
    ]
    return Analysis(lab, background, initial, patches, candidates)
