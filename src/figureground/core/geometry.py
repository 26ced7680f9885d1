"""Boxes in pixel coordinates."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.errors import InputError

# Coordinates from percentages and normalised labels miss whole numbers by rounding error alone.
_ROUNDING_SLACK = 1e-3


class Box(NamedTuple):
    """A rectangle of pixels; `x1` and `y1` are exclusive."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def of(cls, shape: tuple[int, ...]) -> "Box":
        """The whole of an array of this shape."""
        return cls(0, 0, shape[1], shape[0])

    @property
    def width(self) -> int:
        return self.x1 - self.x0

    @property
    def height(self) -> int:
        return self.y1 - self.y0

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def area(self) -> int:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def slices(self) -> tuple[slice, slice]:
        """The index of this box in an image array."""
        return slice(self.y0, self.y1), slice(self.x0, self.x1)

    def grown(self, dx: int, dy: int) -> "Box":
        return Box(self.x0 - dx, self.y0 - dy, self.x1 + dx, self.y1 + dy)

    def with_halo(self, halo: int, shape: tuple[int, ...]) -> "Box":
        """This box and `halo` pixels round it, as far as they lie in an array of this shape."""
        return self.grown(halo, halo).intersection(Box.of(shape))

    def moved(self, dx: int, dy: int) -> "Box":
        return Box(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)

    def scaled(self, sx: float, sy: float) -> "Box":
        """The box on a grid `sx` times as wide and `sy` times as high, rounded outwards."""
        x0, y0 = (math.floor(value + _ROUNDING_SLACK) for value in (self.x0 * sx, self.y0 * sy))
        x1, y1 = (math.ceil(value - _ROUNDING_SLACK) for value in (self.x1 * sx, self.y1 * sy))
        return Box(x0, y0, max(x1, x0 + 1), max(y1, y0 + 1))

    def intersection(self, other: "Box") -> "Box":
        """The common part, of area 0 where there is none."""
        x0, y0 = max(self.x0, other.x0), max(self.y0, other.y0)
        return Box(x0, y0, max(x0, min(self.x1, other.x1)), max(y0, min(self.y1, other.y1)))

    def union(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        return Box(min(self.x0, other.x0), min(self.y0, other.y0), max(self.x1, other.x1), max(self.y1, other.y1))

    def within(self, outer: "Box") -> "Box":
        """This box in the coordinates of `outer`."""
        return self.moved(-outer.x0, -outer.y0)


BoxLike = Box | str | Iterable[float]


def parse_numbers(value: str | Iterable[float], names: str, what: str) -> list[float]:
    """Read as many finite numbers as `names` lists ("X,Y") from a sequence or from typed text."""
    try:
        parts = re.split(r"[,;\s]+", value.strip(" \t\r\n()[]")) if isinstance(value, str) else list(value)
        numbers = [float(part) for part in parts]
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if len(numbers) != len(names.split(",")) or not all(map(math.isfinite, numbers)):
        raise InputError(f"{what} must be the numbers {names}, not {str(value)[:80]!r}")
    return numbers


def parse_box(value: BoxLike, frame: Box) -> Box:
    """Read a box as people give it: corners in any order, fractions, sticking out of the photo's `frame`.

    The result holds every pixel of the photo that the box touches.
    """
    xa, ya, xb, yb = numbers = parse_numbers(value, "X0,Y0,X1,Y1", "a box")
    text = ",".join(f"{number:g}" for number in numbers)
    if xa == xb or ya == yb:
        raise InputError(f"the box {text} is empty: it is X0,Y0,X1,Y1, with X1 and Y1 exclusive")
    x0, y0 = (math.floor(min(pair) + _ROUNDING_SLACK) for pair in ((xa, xb), (ya, yb)))
    x1, y1 = (math.ceil(max(pair) - _ROUNDING_SLACK) for pair in ((xa, xb), (ya, yb)))
    box = Box(x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)).intersection(frame)
    if not box.area:
        raise InputError(f"the box {text} lies outside the {frame.width} x {frame.height} photo")
    return box


def bounding_box(mask: Mask) -> Box | None:
    """The tight box of a mask, or None if it is empty."""
    rows = np.flatnonzero(mask.any(axis=1))
    if not len(rows):
        return None
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
    return Box(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)


def reframe(array: Array, source: Box, target: Box) -> Array:
    """Lay an array that covers `source` on a new one that covers `target`, zero elsewhere."""
    result = np.zeros(target.shape + array.shape[2:], array.dtype)
    common = source.intersection(target)
    if common.area:
        result[common.within(target).slices] = array[common.within(source).slices]
    return result
