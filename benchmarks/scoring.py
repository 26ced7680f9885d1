"""Scoring cuts on the labelled sets. The peers are slow and deterministic, so their scores are kept."""

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np

from benchmarks.peers import PEERS
from figureground.core.arrays import Array
from figureground.core.files import write_atomically
from figureground.core.geometry import Box, bounding_box
from training.data.sets import Example, Matte

Row = TypeVar("Row", Example, Matte)


def box_with_slack(example: Example, slack: Sequence[float] | float) -> Box:
    """The truth's tight box, each side moved out by its share of the size."""
    truth = example.truth()[0]
    tight = bounding_box(truth)
    moved = np.array(tight) + np.multiply(slack, (-tight.width, -tight.height, tight.width, tight.height))
    return Box(*np.round(moved).astype(int).tolist()).intersection(Box.of(truth.shape))


def by_photo(rows: Iterable[Row]) -> list[list[Row]]:
    return [list(group) for _, group in groupby(rows, lambda row: row.image)]


def kept_scores(name: str, rows: list[Row], score: Callable[[list[Row]], list[Sequence[float]]]) -> Array:
    """`score` for each photo's rows, kept under a name. An interrupted run goes on where it stopped."""
    path = PEERS / f"{name.replace('/', '-')}.json"
    known = json.loads(path.read_text()) if path.exists() else []
    for own in by_photo(rows[len(known) :]):
        known += np.array(score(own), float).tolist()
        write_atomically(path, json.dumps(known).encode())
    return np.array(known)
