"""What the user asked for, and the part of the photo that a method looks at."""

from dataclasses import dataclass, replace
from functools import cached_property

from figureground.core.arrays import RGB, Array
from figureground.core.geometry import Box
from figureground.cutting.hints import DROP, KEEP, Hints
from figureground.images import Photo

SELECTIONS = ("auto", "one", "all")  # Three meanings of a box.
MARGIN = 0.1  # Context on each side of the box, as a share of its size.
SLACK = 0.06  # Of an object's size: about what people leave round it when they draw its box.
MIN_MARGIN = 3  # Pixels, so that tiny boxes have context too.


def loose_box(bounds: Box, frame: Box) -> Box:
    """The box that a person would draw round an object's bounds."""
    return bounds.with_halo(2 + round(SLACK * max(bounds.shape)), frame.shape)


def window_round(box: Box, frame: Box) -> Box:
    """The box with its context, inside the photo's `frame`."""
    dx, dy = (max(MIN_MARGIN, round(MARGIN * size)) for size in (box.width, box.height))
    return box.grown(dx, dy).intersection(frame)


@dataclass(frozen=True, eq=False)
class Prompt:
    """Which object is wanted, in the photo's coordinates.

    Attributes
    ----------
    box : round the object; None for the main object
    inverted : the box marks ground, and the figure lies outside it
    select : one of `SELECTIONS`
    hints : clicks and scribbles, which a method interprets
    painted : pixels that were set exactly, and overrule all else
    """

    box: Box | None = None
    inverted: bool = False
    select: str = "auto"
    hints: Hints | None = None
    painted: Hints | None = None

    @property
    def figure_box(self) -> Box | None:
        """The box, if the figure lies in it."""
        return None if self.inverted else self.box

    def _holding(self, marks: Hints) -> "Prompt":
        return replace(self, box=marks.holding_kept(self.figure_box)) if self.figure_box else self

    def with_hints(self, hints: Hints) -> "Prompt":
        """The prompt with further hints, its box grown to hold those that keep."""
        return replace(self._holding(hints), hints=hints.over(self.hints))

    def with_paint(self, paint: Hints) -> "Prompt":
        """The prompt with further painted pixels, its box grown to hold those that add."""
        return replace(self._holding(paint), painted=paint.over(self.painted))


@dataclass(frozen=True, eq=False)
class View:
    """The `window` of a photo round a prompt. Methods see its pixels alone, and answer in its coordinates."""

    whole: Photo
    prompt: Prompt

    @cached_property
    def window(self) -> Box:
        box = self.prompt.figure_box
        return window_round(box, self.whole.frame) if box else self.whole.frame

    @property
    def extent(self) -> Box:
        """The part of the photo that the figure can lie in."""
        return self.prompt.figure_box or self.window

    @property
    def frame(self) -> Box:
        """The window, in its own coordinates."""
        return Box.of(self.window.shape)

    @property
    def box(self) -> Box | None:
        """The prompt's box, in the window's coordinates."""
        return self.prompt.box.within(self.window) if self.prompt.box else None

    @property
    def figure_box(self) -> Box | None:
        return None if self.prompt.inverted else self.box

    @property
    def rgb(self) -> RGB:
        return self.whole.brightened[self.window.slices]

    @property
    def marks(self) -> Array | None:
        """KEEP, DROP or 0 for each pixel of the window, if there are hints."""
        return self.prompt.hints.on(self.window) if self.prompt.hints else None

    def confine(self, values: Array, solid: int = 1, area: Box | None = None) -> Array:
        """Make a mask or an alpha obey the box, the hints and the paint, in place.

        It covers the window, or else that `area` of the photo.
        """
        area = area or self.window
        if box := self.prompt.box:
            x0, y0, x1, y1 = box.intersection(area).within(area)
            outside = [values[:y0], values[y1:], values[:, :x0], values[:, x1:]]
            for part in [values[y0:y1, x0:x1]] if self.prompt.inverted else outside:
                part[:] = 0
        if self.whole.opacity is not None:
            values[self.whole.opacity[area.slices] == 0] = 0
        for fixed in filter(None, (self.prompt.hints, self.prompt.painted)):
            common = fixed.extent.intersection(area)
            part, marks = values[common.within(area).slices], fixed.on(common)
            part[marks == KEEP], part[marks == DROP] = solid, 0
        return values
