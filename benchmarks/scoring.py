"""Scoring cuts on the labelled sets. The peers are slow and deterministic, so their scores are kept."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.peers import Sam, grabcut
from figureground.core.arrays import Array, Mask
from figureground.core.files import write_atomically
from figureground.core.geometry import Box, bounding_box
from figureground.core.metrics import boundary_f
from training.data.sets import Example, examples

PEER_SCORES = Path("runs/peers")
BOUNDARY_TOLERANCE = 0.008  # Of the photo's diagonal, as in the DAVIS benchmark.
SETS = ("grabcut", "weizmann1", "weizmann2", "coco")


def scores(example: Example, mask: Mask) -> tuple[float, float, float]:
    """F, IoU and boundary F. Ignored pixels take the truth's side."""
    truth, counted = example.truth()
    tolerance = np.ceil(BOUNDARY_TOLERANCE * np.hypot(*mask.shape))
    return (*example.score(mask), boundary_f(mask & counted, truth, tolerance))


def box_with_slack(example: Example, slack: Sequence[float] | float) -> Box:
    """The truth's tight box, each side moved out by its share of the size."""
    truth = example.truth()[0]
    tight = bounding_box(truth)
    moved = np.array(tight) + np.multiply(slack, (-tight.width, -tight.height, tight.width, tight.height))
    return Box(*np.round(moved).astype(int).tolist()).intersection(Box.of(truth.shape))


@cache
def _sam() -> Sam:
    return Sam()


def _grabcut_rows(rows: list[Example]) -> list[list[float]]:
    return [list(scores(row, grabcut(row.rgb(), row.box))) for row in rows]


def _sam_rows(rows: list[Example]) -> list[list[float]]:
    """Each row's scores, and then its F with an exactly tight box."""
    encoded = _sam().encode(rows[0].rgb())
    return [
        [*scores(row, _sam().cut(encoded, row.box)), row.score(_sam().cut(encoded, box_with_slack(row, 0)))[0]]
        for row in rows
    ]


PEERS: dict[str, Callable[[list[Example]], list[list[float]]]] = {"grabCut": _grabcut_rows, "SAM": _sam_rows}


def by_photo(rows: Iterable[Example]) -> list[list[Example]]:
    return [list(group) for _, group in groupby(rows, lambda row: row.image)]


def peer_scores(peer: str, name: str) -> Array:
    """One row of scores for each row of an evaluation set. An interrupted run goes on where it stopped."""
    path = PEER_SCORES / f"{peer}-{name}.json"
    known = json.loads(path.read_text()) if path.exists() else []
    for rows in by_photo(examples(f"eval/{name}")[len(known) :]):
        known += PEERS[peer](rows)
        write_atomically(path, json.dumps(known).encode())
    return np.array(known)
