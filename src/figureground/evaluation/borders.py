"""Borders whose owners people have labelled, and how answers are scored against them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from figureground import images
from figureground.borders.contours import Contours, trace
from figureground.borders.labels import parse_regions
from figureground.core.arrays import RGB, Array
from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.dataset.formats.cells import find_header, key_of, plain_number, rows_of
from figureground.dataset.formats.common import error_context
from figureground.dataset.records import numbers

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
        text, points = path.read_text("utf-8-sig", "replace"), []
        if (header := find_header(text, set(COLUMNS).issubset)) is None:
            raise InputError(f"{path.name} must have the columns {','.join(COLUMNS)}, named in a header")
        above, separator = header
        with error_context(path.name):
            (_, headings), *rows = rows_of(text, separator, above)
            for line, row in rows:
                cells = dict(zip(map(key_of, headings), row, strict=False))
                with error_context(f"line {line}"):
                    points.append(numbers(plain_number(cells[name], separator) for name in COLUMNS))
        owners = np.reshape(points, (-1, 4))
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
