"""Timing, intervals and tables for the benchmarks."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def timed(job: Callable[[], T]) -> tuple[T, float]:
    """The job's result and its wall time in milliseconds."""
    start = time.perf_counter()
    result = job()
    return result, 1000 * (time.perf_counter() - start)


def half_interval(values: Sequence[float]) -> float:
    """Half the width of the mean's 95% normal interval."""
    return float(1.96 * np.std(values, ddof=1) / np.sqrt(len(values)))


def mean_interval(values: Sequence[float]) -> str:
    return f"{np.mean(values):.3f} ± {half_interval(values):.3f}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print(flush=True)


def share_interval(photos: Sequence[Sequence[bool]]) -> str:
    """The share of true values over all photos, with a 95% interval that resamples photos."""
    right, count = np.array([(np.sum(each), len(each)) for each in photos]).T
    draws = np.random.default_rng(0).integers(len(photos), size=(2000, len(photos)))
    low, high = np.percentile(right[draws].sum(axis=1) / count[draws].sum(axis=1), (2.5, 97.5))
    return f"{right.sum() / count.sum():.3f} ({low:.3f} to {high:.3f})"
