"""Borders whose owners people have labelled, and how answers are scored against them."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from figureground import images
from figureground.borders.contours import Contours, trace
from figureground.borders.labels import parse_regions
from figureground.core.arrays import RGB, Array
from figureground.core.errors import InputError
from figureground.core.geometry import Box, parse_numbers

OWNERS, REGIONS = ".owners.csv", ".regions.png"
COLUMNS = "x", "y", "front", "back"


@dataclass(frozen=True)
class LabelledBorders:
    """A photo NAME.jpg, beside its label image NAME.regions.png and NAME.owners.csv of x,y,front,back."""

    image: Path

    @classmethod
    def in_folder(cls, folder: Path) -> list["LabelledBorders"]:
        """One for each owners file, sorted by name."""
        files = sorted(folder.iterdir()) if folder.is_dir() else []
        photos = {file.stem: file for file in files if images.is_photo_name(file.name)}
        names = (file.name.removesuffix(OWNERS) for file in files if file.name.endswith(OWNERS))
        return [cls(photos.get(name, folder / f"{name}.jpg")) for name in names]

    @cached_property
    def rgb(self) -> RGB:
        return images.open(self.image).rgb

    @cached_property
    def regions(self) -> Array:
        return parse_regions(self.image.with_suffix(REGIONS), Box.of(self.rgb.shape))

    @cached_property
    def owners(self) -> Array:
        """Rows of x, y, front, back."""
        path = self.image.with_suffix(OWNERS)
        lines = path.read_text("utf-8-sig", "replace").splitlines() or [""]
        delimiter = max(",;\t", key=lines[0].count)
        try:
            rows = [
                row for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if any(map(str.strip, row))
            ]
            places = [[heading.strip().lower() for heading in rows[0]].index(name) for name in COLUMNS]
            cells = [[row[place] for place in places] for row in rows[1:]]
        except (ValueError, IndexError, csv.Error):
            raise InputError(f"{path.name} must have the columns {','.join(COLUMNS)}, named in its first row") from None
        owners = np.reshape(
            [parse_numbers(" ".join(row), ",".join(COLUMNS), f"a row of {path.name}") for row in cells], (-1, 4)
        )
        if len(unknown := np.setdiff1d(owners[:, 2:], self.contours.names)):
            raise InputError(f"{path.name} names the region {unknown[0]:g}, which the label image lacks")
        return owners

    @cached_property
    def contours(self) -> Contours:
        return trace(self.regions)

    def votes(self) -> Array:
        """P x 2: how many labelled points give each pair's border to its first region, and to its second."""
        count, (first, second) = len(self.contours.names), self.contours.pairs.T
        keys = np.sort(np.searchsorted(self.contours.names, self.owners[:, 2:]) @ (count, 1))
        asked = np.stack([first * count + second, second * count + first], axis=1)
        return (np.searchsorted(keys, asked, "right") - np.searchsorted(keys, asked)).astype(float)

    def score(self, points: Array, front: Array, back: Array) -> tuple[Array, Array]:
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
