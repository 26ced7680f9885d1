"""What `evaluate` found."""

import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from figureground.core.files import PathLike
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.evaluation import page
from figureground.evaluation.intervals import Interval, mean_interval
from figureground.images import Photo

WORST = 12  # Cuts of each method on the page.
COLUMNS = {"f": "F", "iou": "IoU", "boundary_iou": "boundary IoU", "best_f": "best F of hypotheses"}


class Row(NamedTuple):
    """One method's cut of one object, which is numbered from 1 within its photo."""

    photo: str
    object: int
    label: str | None
    box: Box
    method: str
    f: float
    iou: float
    boundary_iou: float
    best_f: float | None
    seconds: float
    confidence: float | None


@dataclass(repr=False)
class Evaluation:
    """Scores of methods on true masks. Printing it gives the table.

    Attributes
    ----------
    rows : list of Row
        One for each object and method.
    failures : list of (str, str)
        The photos that could not be read, each with the cause.
    notes : Counter
        What was guessed or left out, and how often.
    """

    rows: list[Row] = field(default_factory=list)
    failures: list[tuple[str, str]] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    _worst: dict[str, list[tuple[Row, bytes]]] = field(default_factory=lambda: defaultdict(list))

    def add(self, row: Row, photo: Photo, found: Instance, truth: Instance) -> None:
        """Record a cut, with its picture while it is among its method's worst."""
        self.rows.append(row)
        worst = self._worst[row.method]
        if len(worst) < WORST or row.f < worst[-1][0].f:
            bisect.insort(worst, (row, page.comparison(photo, row.box, found, truth)), key=lambda entry: entry[0].f)
            del worst[WORST:]

    def _of(self, method: str) -> list[Row]:
        return [row for row in self.rows if row.method == method]

    @property
    def methods(self) -> list[str]:
        """The methods' names, in the order in which they ran."""
        return list(self._worst)

    def scores(self, method: str) -> dict[str, Interval]:
        """A method's mean "f", "iou", "boundary_iou" and, if hypotheses were scored, "best_f"."""
        rows = self._of(method)
        columns = {name: [getattr(row, name) for row in rows] for name in COLUMNS}
        photos = [row.photo for row in rows]
        return {name: mean_interval(values, photos) for name, values in columns.items() if None not in values}

    def median_seconds(self, method: str) -> float:
        """A method's usual time from the decoded photo to its first mask."""
        return float(np.median([row.seconds for row in self._of(method)]))

    def _counts(self) -> dict[str, int]:
        return {"photos": len({row.photo for row in self.rows}), "objects": len(self.rows) // max(len(self.methods), 1)}

    def _table(self) -> list[list[str]]:
        scores = {method: self.scores(method) for method in self.methods}
        headings = [COLUMNS[name] for name in next(iter(scores.values()), {})]
        corner = "{objects:,} objects in {photos:,} photos".format(**self._counts())
        return [[corner, *headings, "median ms"]] + [
            [method, *map(str, own.values()), f"{1000 * self.median_seconds(method):.0f}"]
            for method, own in scores.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """Everything but the pictures, ready for JSON."""
        methods = {
            method: {name: score._asdict() for name, score in self.scores(method).items()}
            | {"median_seconds": self.median_seconds(method)}
            for method in self.methods
        }
        details = {"rows": [row._asdict() for row in self.rows], "failures": self.failures, "notes": dict(self.notes)}
        return self._counts() | {"methods": methods} | details

    def save(self, path: PathLike) -> Path:
        """Write one HTML file with the table and each method's worst cuts. It replaces only such a page."""
        galleries = {
            method: [(f"{row.photo}, {row.label or f'object {row.object}'}: F {row.f:.3f}", jpeg) for row, jpeg in own]
            for method, own in self._worst.items()
        }
        return page.write(path, self._table(), page.remarks(self.failures, self.notes), galleries)

    def __repr__(self) -> str:
        return page.text_table(self._table())
