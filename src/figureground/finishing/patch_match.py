"""For each patch on a grid over a hole, a like patch from outside it (PatchMatch: Barnes and others, 2009).

All patches try a candidate at once, so each step is one array operation.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from figureground.core.arrays import Array, Floats, Mask

PATCH = 8
DISTANCE_COST = 6  # Near sources are likelier to be right. One a picture's length away costs this many times more.
VERTICAL_COST = 2.5  # Scenes change faster from top to bottom than from side to side.
_DIRECTIONS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])


def touching(mask: Mask) -> Mask:
    """For each place at which a patch fits, by its top left corner, whether it holds a pixel of the mask."""
    grown = cv2.dilate(mask.view(np.uint8), np.ones((PATCH, PATCH), np.uint8), anchor=(0, 0))
    return grown[: 1 - PATCH, : 1 - PATCH].view(bool)


def windows(image: Array, side: int = PATCH) -> Array:
    """A view of every patch of an image: rows x columns x side x side x channels."""
    return sliding_window_view(image, (side, side, image.shape[2]), writeable=True)[:, :, 0]


class Matches:
    """The patches that touch a hole, and the source of each.

    Attributes
    ----------
    targets, sources : N x 2, the row and column of each patch's corner
    known : the share of each target that lies outside the hole
    costs : the mean squared difference between the two
    """

    def __init__(self, hole: Mask, stride: int, rng: np.random.Generator) -> None:
        self.stride, self.rng, self.usable = stride, rng, ~touching(hole)
        self._choices = np.flatnonzero(self.usable)
        active = ~self.usable[::stride, ::stride]
        self.targets = np.argwhere(active) * stride
        self.known = 1 - windows(hole[..., None])[tuple(self.targets.T)].mean(axis=(1, 2, 3), dtype=np.float32)
        # The nearest patch stands in at the other places of the grid.
        _, nearest = cv2.distanceTransformWithLabels(
            (~active).view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        self._index = nearest - 1
        self.sources = self._anywhere()
        self.costs: Floats = np.ones(len(self.targets), np.float32)

    def _anywhere(self) -> Array:
        return np.stack(np.divmod(self.rng.choice(self._choices, len(self.targets)), self.usable.shape[1]), axis=1)

    def nearest(self, corners: Array) -> Array:
        """The index of the patch nearest to each of N places."""
        rows, columns = ((corners + self.stride // 2) // self.stride).clip(0, np.subtract(self._index.shape, 1)).T
        return self._index[rows, columns]

    def _checked(self, sources: Array) -> tuple[Array, Mask]:
        sources = sources.clip(0, np.subtract(self.usable.shape, 1))
        return sources, self.usable[sources[:, 0], sources[:, 1]]

    def inherit(self, coarser: "Matches") -> None:
        """Start from the matches at half the size."""
        parents = coarser.nearest((self.targets - PATCH // 2) // 2)
        sources, usable = self._checked(self.targets + 2 * (coarser.sources - coarser.targets)[parents])
        self.sources[usable], self.costs = sources[usable], np.where(usable, coarser.costs[parents], np.float32(1e6))

    def improve(self, image: Array, rounds: int, reach: int) -> None:
        """Try the neighbours' offsets, and random places within `reach`, on an 8-bit image."""
        patches, count = windows(image), len(self.targets)
        wanted = patches[self.targets[:, 0], self.targets[:, 1]].reshape(count, -1)

        def cost(which: Array, sources: Array) -> Floats:
            found = patches[sources[:, 0], sources[:, 1]].reshape(len(sources), -1)
            differences = cv2.absdiff(wanted[which], found)
            squares = cv2.reduce(differences, 1, cv2.REDUCE_SUM2, dtype=cv2.CV_32F)[:, 0] / wanted.shape[1]
            distances = np.hypot(*((sources - self.targets[which]) * (VERTICAL_COST, 1)).T, dtype=np.float32) / max(
                image.shape
            )
            return squares * (1 + DISTANCE_COST * distances)

        def attempt(candidates: Array) -> None:
            candidates, usable = self._checked(candidates)
            if len(which := np.flatnonzero(usable & (candidates != self.sources).any(axis=1))):
                costs = cost(which, candidates[which])
                better = costs < self.costs[which]
                self.sources[which[better]], self.costs[which[better]] = candidates[which[better]], costs[better]

        self.costs = cost(np.arange(count), self.sources)
        for round in range(rounds):
            for step in _DIRECTIONS * self.stride * (1 + 2 * (round % 2)):
                attempt(self.targets + (self.sources - self.targets)[self.nearest(self.targets + step)])
            if reach >= max(image.shape):
                attempt(self._anywhere())
            radius = reach
            while radius:
                attempt(self.sources + self.rng.integers(-radius, radius, (count, 2), endpoint=True))
                radius //= 3
