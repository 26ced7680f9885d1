"""Means with 95% intervals."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from figureground.core.arrays import Array

Z_95 = 1.96
RESAMPLES = 2000


class Interval(NamedTuple):
    """A mean and the ends of its 95% interval, which are None where there is only one sample."""

    mean: float
    low: float | None
    high: float | None

    def __format__(self, spec: str) -> str:
        mean = format(self.mean, spec := spec or ".3f")
        if self.low is None or self.high is None:
            return mean
        below, above = (format(gap, spec) for gap in (self.mean - self.low, self.high - self.mean))
        return f"{mean} ± {above}" if below == above else f"{mean} ({self.low:{spec}} to {self.high:{spec}})"

    def __str__(self) -> str:
        return format(self)


def mean_interval(values: Sequence[float] | Array, photos: Sequence[Hashable] | None = None) -> Interval:
    """The mean and its normal interval.

    Parameters
    ----------
    values : sequence of float
    photos : sequence, optional
        The photo of each value. Values of one photo are not independent, which widens the interval.
    """
    mean = float(np.mean(values))
    numbers: dict[Hashable, int] = {}
    groups = range(len(values)) if photos is None else [numbers.setdefault(each, len(numbers)) for each in photos]
    residuals = np.bincount(groups, np.subtract(values, mean))
    if len(residuals) < 2:
        return Interval(mean, None, None)
    half = float(Z_95 * residuals.std(ddof=1) * np.sqrt(len(residuals)) / len(values))
    return Interval(mean, mean - half, mean + half)


def share_interval(photos: Sequence[Sequence[bool] | Array]) -> Interval:
    """The share of true values over all photos, with an interval that resamples photos."""
    right, count = np.array([(np.sum(each), len(each)) for each in photos if len(each)]).T
    if len(count) < 2:
        return Interval(float(right.sum() / count.sum()), None, None)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(count), size=len(count)) for _ in range(RESAMPLES))
    low, high = np.percentile([right[draw].sum() / count[draw].sum() for draw in draws], (2.5, 97.5)).tolist()
    return Interval(float(right.sum() / count.sum()), low, high)
