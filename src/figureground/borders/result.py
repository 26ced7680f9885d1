"""The result of `ownership`."""

from functools import cached_property
from typing import Any

import numpy as np

from figureground import images
from figureground.borders.contours import Contours
from figureground.borders.ordering import depth_order
from figureground.borders.pictures import ownership_sheet
from figureground.borders.view import View
from figureground.core.arrays import RGB, Array

PAIR_KEYS = "front", "back", "confidence", "length"


class Borders:
    """Who owns each border between regions. Two regions have one owner along all of their border.

    Attributes
    ----------
    points : N x 2 (x, y), each midway between two neighbouring pixels of different regions
    front, back : N labels: the owner at each point, and the other side
    confidence : N chances, from 0.5 to 1, that the owner is right
    order : all labels, back to front
    regions : the label image
    pairs : a record for each two regions that touch: front, back, confidence, and length in points
    """

    def __init__(self, contours: Contours, view: View, odds: Array) -> None:
        self.contours, self.view = contours, view
        self.points, self.regions = contours.points, contours.labels
        self._ranked = np.where(odds[:, None] >= 0, contours.pairs, contours.pairs[:, ::-1]).T
        columns = [*contours.names[self._ranked], 1 / (1 + np.exp(-np.abs(odds))), contours.pair_lengths.astype(int)]
        self.pairs = np.rec.fromarrays(
            columns, [(key, column.dtype) for key, column in zip(PAIR_KEYS, columns, strict=True)]
        )
        self.front, self.back, self.confidence = (column[contours.pair_of_point] for column in columns[:3])

    @cached_property
    def order(self) -> list[int]:
        weights = self.pairs.length * (2 * self.pairs.confidence - 1)
        return self.contours.names[
            depth_order(len(self.contours.names), self._ranked[0], self._ranked[1], weights)
        ].tolist()

    def to_dict(self) -> dict[str, Any]:
        """The order and the pairs, ready for JSON."""
        return {
            "order": self.order,
            "borders": [dict(zip(PAIR_KEYS, pair, strict=True)) for pair in self.pairs.tolist()],
        }

    def ticks(self) -> tuple[Array, Array]:
        """Evenly spaced (x, y) points on the borders, and at each a unit vector towards the owner."""
        contours = self.contours
        second_owns = self._ranked[0] == contours.pairs[:, 1]
        return contours.sites, contours.normals * np.where(second_owns, 1, -1)[contours.pair_of_site, None]

    def plot(self) -> RGB:
        """The borders with ticks towards their owners, beside the depth order."""
        return ownership_sheet(self.view, self.regions, self.contours.names, self.order, *self.ticks())

    def __repr__(self) -> str:
        return f"<Borders between {len(self.order)} regions, back to front {self.order[:20]}>"

    def _repr_png_(self) -> bytes:
        return images.encode(self.plot())
