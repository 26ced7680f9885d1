"""What the user asked for, in the form that every method takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from figureground.arrays import Array, Mask
from figureground.cutting.hints import DROP, KEEP, Hints
from figureground.cutting.planes import window_round
from figureground.geometry import Box
from figureground.images import Photo, Recall


@dataclass(frozen=True, eq=False)
class Task:
    """One object to cut. Methods see `photo`, which is the `window` of the whole, and answer on its pixels.

    `box` is None when the main object is wanted. With `inside`, it marks background.
    """

    recall: Recall
    frame: Box
    window: Box
    photo: Photo
    box: Box | None
    inside: bool
    method: str
    select: str
    hints: Hints | None = None

    @classmethod
    def on(cls, photo: Photo, box: Box | None, *, inside: bool, method: str, select: str) -> "Task":
        window = photo.frame if box is None or inside else window_round(box, photo.frame)
        return cls(Recall(photo), photo.frame, window, photo.crop(window), box, inside, method, select)

    def hinted(self, hints: Hints) -> "Task":
        """The task with further hints, its box grown to hold those that keep."""
        task = self
        if self.box and not self.inside and (box := hints.holding_kept(self.box)) != self.box:
            window = window_round(box, self.frame)
            task = replace(self, box=box, window=window, photo=self.recall().crop(window))
        return replace(task, hints=Hints.overlaid([self.hints, hints]) if self.hints else hints)

    @property
    def extent(self) -> Box:
        """The part of the photo that the figure can lie in."""
        return self.box if self.box and not self.inside else self.window

    @cached_property
    def marks(self) -> Array | None:
        return self.hints.on(self.window) if self.hints else None

    def confine(self, values: Array, solid: int = 1) -> Array:
        """Make a mask or an alpha of the window obey the box and the hints, in place."""
        if self.box:
            x0, y0, x1, y1 = self.box.within(self.window)
            parts = (
                [values[y0:y1, x0:x1]] if self.inside else [values[:y0], values[y1:], values[:, :x0], values[:, x1:]]
            )
            for part in parts:
                part[:] = 0
        if self.photo.opacity is not None:
            values[self.photo.opacity == 0] = 0
        if self.marks is not None:
            np.copyto(values, values.dtype.type(solid), where=self.marks == KEEP)
            np.copyto(values, values.dtype.type(0), where=self.marks == DROP)
        return values


@dataclass(frozen=True)
class Answer:
    """A mask of a task's window, its expected IoU, and a few words on where it came from."""

    mask: Mask
    confidence: float
    origin: str


@dataclass(frozen=True)
class Draft:
    """An answer before its edges are drawn at full size.

    `sketch` is a small 8-bit probability, on the same grid for all of one method's drafts for a task.
    """

    sketch: Array
    finish: Callable[[], Mask]
    confidence: float
    origin: str

    def finished(self) -> Answer:
        return Answer(self.finish(), self.confidence, self.origin)
