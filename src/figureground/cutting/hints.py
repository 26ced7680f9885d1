"""Clicks and scribbles."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.core.geometry import Box, bounding_box, parse_numbers, reframe
from figureground.core.masks import as_array, parse_mask

KEEP, DROP = 1, -1
HintsLike = Iterable[Iterable[float] | str] | Array | None


@dataclass(frozen=True, eq=False)
class Hints:
    """`marks` covers `extent` and holds KEEP, DROP or 0 for each pixel."""

    extent: Box
    marks: Array

    def on(self, box: Box) -> Array:
        return reframe(self.marks, self.extent, box)

    @classmethod
    def overlaid(cls, series: Iterable["Hints"], extent: Box) -> "Hints":
        """All of them, where the later overrule the earlier. `extent` holds theirs."""
        first = next(series := iter(series))
        marks = first.on(extent)
        for each in series:
            np.copyto(marks[each.extent.within(extent).slices], each.marks, where=each.marks != 0)
        return cls(extent, marks)

    def over(self, earlier: "Hints | None") -> "Hints":
        return Hints.overlaid([earlier, self], self.extent.union(earlier.extent)) if earlier else self

    def holding_kept(self, box: Box) -> Box:
        """The box, grown to hold every kept pixel."""
        kept = bounding_box(self.marks == KEEP)
        return box.union(kept.moved(self.extent.x0, self.extent.y0)) if kept else box


def _scribble(item: object) -> Array | None:
    """The item as an array, unless it is one point or N x 2 of them."""
    array = as_array(item)
    is_plane = array is not None and array.ndim == 2 and (array.dtype == bool or array.shape[1] != 2)
    return array if is_plane else None


def _pieces(hints: HintsLike, name: str, frame: Box) -> list[tuple[Box, Array]]:
    """Each click or scribble as a small mask and the box that it covers."""
    if hints is None:
        return []
    if _scribble(hints) is not None or isinstance(hints, str):
        items: list = [hints]
    elif isinstance(hints, Iterable):
        items = list(hints)
    else:
        raise InputError(f"{name} must be a list of (x, y) points or a boolean mask, not {hints!r}")
    if items and isinstance(items[0], int | float | np.number):
        items = [items]
    pieces: list[tuple[Box, Array]] = []
    for item in items:
        if (scribble := _scribble(item)) is None:
            x, y = parse_numbers(item, "X,Y", f"a {name} point")
            if not (0 <= x < frame.width and 0 <= y < frame.height):
                raise InputError(f"the {name} point {x:g},{y:g} lies outside the {frame.width} x {frame.height} photo")
            pieces.append((Box(int(x), int(y), int(x) + 1, int(y) + 1), np.ones((1, 1), bool)))
        elif extent := bounding_box(mask := parse_mask(scribble, frame, f"the {name} mask")):
            pieces.append((extent, mask[extent.slices]))
    return pieces


def parse_hints(
    keep: HintsLike, drop: HintsLike, frame: Box, names: tuple[str, str] = ("keep", "drop")
) -> Hints | None:
    """Check the user's hints against the photo's `frame`. None if there are none."""
    pieces = [(KEEP, *piece) for piece in _pieces(keep, names[0], frame)]
    pieces += [(DROP, *piece) for piece in _pieces(drop, names[1], frame)]
    if not pieces:
        return None
    extent = reduce(Box.union, (box for _, box, _ in pieces))
    marks = np.zeros(extent.shape, np.int8)
    for mark, box, pixels in pieces:
        part = marks[box.within(extent).slices]
        if len(clashes := np.argwhere(pixels & (part == -mark))):
            y, x = clashes[0]
            raise InputError(f"the pixel {box.x0 + x},{box.y0 + y} is in both {names[0]} and {names[1]}")
        part[pixels] = mark
    return Hints(extent, marks)


def shrunk(marks: Array, shape: tuple[int, ...]) -> Array:
    """Marks on a grid of another size, on which even a single pixel survives."""
    rows, columns = ((2 * np.arange(old) + 1) * new // (2 * old) for new, old in zip(shape, marks.shape, strict=True))
    (rows, tops), (columns, lefts) = np.unique(rows, return_index=True), np.unique(columns, return_index=True)
    # A cell that holds both kinds becomes DROP, all of whose bits are set.
    bands = [np.bitwise_or.reduce(band) for band in np.split(marks, tops[1:])]
    result = np.zeros(shape, np.int8)
    result[np.ix_(rows, columns)] = np.bitwise_or.reduceat(bands, lefts, axis=1)
    return result
