"""The patches as a graph of neighbours, and smooth labellings of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.cutting.adaptive.patches import Patches

TEMPERATURES = np.geomspace(1, 0.25, 8, dtype=np.float32)  # As accurate on training photos as an exact minimum cut.


@dataclass(frozen=True)
class PatchGraph:
    """Each patch's area; and for each pair that touch, their numbers, their border's length and its colour step."""

    areas: Array
    first: Array
    second: Array
    lengths: Array
    contrasts: Array

    @cached_property
    def weakness(self) -> Array:
        """1 for a border without contrast, falling to 1/e at the picture's mean contrast."""
        return np.exp(-self.contrasts / (np.average(self.contrasts, weights=self.lengths) + 1e-6))

    def outlines(self, figures: Mask) -> Array:
        """For each row of `figures`, the length of each border that lies between figure and ground."""
        return (figures[:, self.first] != figures[:, self.second]) * self.lengths.astype(np.float32)

    def smooth(self, odds: Array, costs: Array, smoothness: Array) -> Mask:
        """For each row of log `odds`, a figure that follows them but cuts few costly borders (mean-field annealing).

        `costs` has an entry for each border, and `smoothness` a factor on them for each row.
        """
        bonds = np.zeros((len(self.areas),) * 2, np.float32)
        bonds[self.first, self.second] = bonds[self.second, self.first] = costs
        factors, gains = smoothness[:, None].astype(np.float32), (odds * self.areas).astype(np.float32)
        scales, sides = (self.areas + factors * bonds.sum(axis=1)).astype(np.float32), np.zeros_like(gains)
        for temperature in TEMPERATURES:
            sides = np.tanh((gains + factors * (sides @ bonds)) / (temperature * scales))
        return sides > 0

    def path_lengths(self, sources: Mask, steps: Array) -> Array:
        """The shortest path to each patch from `sources`, where crossing a border costs its entry in `steps`."""
        tails, heads = np.concatenate([self.first, self.second]), np.concatenate([self.second, self.first])
        lengths, steps = np.where(sources, 0, np.inf), np.tile(steps, 2)
        while (shorter := (offers := lengths[tails] + steps) < lengths[heads]).any():
            np.minimum.at(lengths, heads[shorter], offers[shorter])
        return lengths


def patch_graph(lab: Floats, patches: Patches) -> PatchGraph:
    labels, count = patches.labels, patches.count
    padded = np.pad(lab, ((1, 1), (1, 1), (0, 0)), mode="edge")
    keys, steps = [], []
    for dy, dx in ((0, 1), (1, 0)):
        y, x = np.nonzero(np.diff(labels, axis=dx))
        one, other = labels[y, x], labels[y + dy, x + dx]
        keys.append(np.minimum(one, other) * count + np.maximum(one, other))
        # From a pixel before to a pixel after the pair, since a real edge is a little blurred.
        steps.append(np.linalg.norm(padded[y + 1 - dy, x + 1 - dx] - padded[y + 1 + 2 * dy, x + 1 + 2 * dx], axis=1))
    pairs, border, lengths = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    contrasts = np.bincount(border, np.concatenate(steps)) / lengths
    return PatchGraph(patches.sums(), pairs // count, pairs % count, lengths, contrasts)
