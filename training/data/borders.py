"""The Berkeley figure/ground labels, and how answers are scored against them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from figureground.borders.contours import Contours, trace
from figureground.core.arrays import RGB, Array
from training.data.sets import data_root


@dataclass(frozen=True)
class LabelledPhoto:
    image: Path

    @cached_property
    def rgb(self) -> RGB:
        return np.asarray(Image.open(self.image).convert("RGB"))

    @cached_property
    def regions(self) -> Array:
        return np.asarray(Image.open(self.image.with_suffix(".regions.png")))

    @cached_property
    def owners(self) -> Array:
        """Rows of x, y, front, back."""
        return np.loadtxt(self.image.with_suffix(".owners.csv"), delimiter=",", skiprows=1, ndmin=2)

    @cached_property
    def contours(self) -> Contours:
        return trace(self.regions)

    def votes(self) -> Array:
        """P x 2: how many labelled points give each pair's border to its first region, and to its second."""
        count = len(self.contours.names)
        tally = np.zeros((count, count))
        np.add.at(tally, tuple(np.searchsorted(self.contours.names, self.owners[:, 2:]).T), 1)
        first, second = self.contours.pairs.T
        return np.stack([tally[first, second], tally[second, first]], axis=1)

    def judge(self, points: Array, front: Array, back: Array) -> tuple[Array, Array]:
        """For each labelled point: whether the nearest answer on the same border is right, and its index."""
        right, nearest = np.zeros(len(self.owners), bool), np.zeros(len(self.owners), int)
        answered, asked = np.sort([front, back], axis=0).T, np.sort(self.owners[:, 2:], axis=1)
        for pair in np.unique(asked, axis=0):
            rows, options = (np.flatnonzero((pairs == pair).all(axis=1)) for pairs in (asked, answered))
            if len(options):
                gaps = np.square(self.owners[rows, None, :2] - points[options]).sum(axis=2)
                nearest[rows] = options[gaps.argmin(axis=1)]
                right[rows] = front[nearest[rows]] == self.owners[rows, 2]
        return right, nearest


def labelled_photos(part: str) -> list[LabelledPhoto]:
    """The photos of "train" or "eval"."""
    return [LabelledPhoto(path) for path in sorted((data_root() / "ownership" / part).glob("*.jpg"))]
