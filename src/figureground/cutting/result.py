"""The result of cutting."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from figureground import images
from figureground.arrays import Array, Floats, Mask
from figureground.cutting import methods
from figureground.cutting.export import Style, render
from figureground.cutting.hints import Hints, HintsLike, parse_hints
from figureground.cutting.hypotheses import Lazy
from figureground.cutting.matting import matte
from figureground.cutting.task import Answer, Task
from figureground.files import PathLike, check_not_input, write_atomically
from figureground.geometry import Box, bounding_box, reframe
from figureground.regions import Region
from figureground.threads import unlocked_property


class Cut:
    """One object, cut from a photo. It stores only the part of the photo round its box.

    Attributes
    ----------
    confidence : the expected IoU of the mask, from 0 to 1; 0 if nothing was found
    origin : which method and reading gave it
    box : the part of the photo that the mask can lie in
    box_mask : the mask of `box` alone, read-only; cheaper than `mask` on a large photo
    """

    def __init__(self, task: Task, answer: Answer) -> None:
        self.task, self._answer = task, answer
        self.confidence, self.origin, self.box = min(float(answer.confidence), 1.0), answer.origin, task.extent
        self.box_mask: Mask = answer.mask[self.box.within(task.window).slices]
        self.box_mask.flags.writeable = False

    @property
    def mask(self) -> Mask:
        """True on the object; height x width. Each use builds a new array."""
        return reframe(self.box_mask, self.box, self.task.frame)

    @property
    def alpha(self) -> Floats:
        """The object's opacity from 0 to 1; height x width, float32. Soft on hair and fur."""
        alpha = self._window_alpha / np.float32(255)
        if (opacity := self.task.photo.opacity) is not None:
            alpha *= opacity / np.float32(np.iinfo(opacity.dtype).max)
        return reframe(alpha, self.task.window, self.task.frame)

    @unlocked_property
    def _window_alpha(self) -> Array:
        return self.task.confine(matte(self.task.photo.rgb, self._answer.mask), 255)

    @property
    def box_alpha(self) -> Array:
        """The alpha of `box` alone, from 0 to 255, apart from any transparency of the photo."""
        return self._window_alpha[self.box.within(self.task.window).slices]

    @property
    def region(self) -> Region:
        return Region(self.box, self.box_mask)

    @property
    def area(self) -> int:
        return self.region.area

    @property
    def bounds(self) -> Box | None:
        """The tight box of the mask, or None if it is empty."""
        tight = bounding_box(self.box_mask)
        return tight.moved(self.box.x0, self.box.y0) if tight else None

    @property
    def hypotheses(self) -> Sequence["Cut"]:
        """Up to 12 different cuts, best first, computed as they are asked for. The first is this one."""
        return Hypotheses(chain([self], self._others))

    @cached_property
    def _others(self) -> Sequence["Cut"]:
        # These do not refer to this cut, so its arrays are freed as soon as it is let go.
        return Lazy(map(partial(Cut, self.task), methods.alternatives(self.task, self._answer)))

    def refine(self, *, keep: HintsLike = None, drop: HintsLike = None) -> "Cut":
        """A new cut, corrected from this one.

        Parameters
        ----------
        keep, drop : (x, y) clicks, or boolean masks of the photo's size as scribbles

        A hint holds at its own pixels and changes only the part that it points at.
        Earlier hints stay in force where these do not overrule them.
        """
        hints = parse_hints(keep, drop, self.task.frame)
        return self.corrected(hints) if hints else Cut(self.task, self._answer)

    def corrected(self, hints: Hints) -> "Cut":
        """`refine` for hints that are already checked."""
        task = self.task.hinted(hints)
        before = Answer(reframe(self.box_mask, self.box, task.window), self.confidence, self.origin)
        return Cut(task, methods.corrected(task, before, hints.on(task.window)))

    def to_array(self, *, hard: bool = False, **style: Unpack[Style]) -> Array:
        """The cut-out as RGBA, or as RGB on a `background`. The options are those of `save`."""
        alpha = self._answer.mask * np.uint8(255) if hard else self._window_alpha
        return render(self.task.photo, alpha, self.task.window, self.task.frame, **style)

    def to_bytes(self, format: str = "PNG", *, hard: bool = False, **style: Unpack[Style]) -> bytes:
        """The cut-out as a PNG, WEBP, TIFF or JPEG file. The options are those of `save`."""
        format = images.format_of(f"cut.{format}")
        if format == "JPEG" and style.get("background") is None:
            style["background"] = "white"
        samples, photo = self.to_array(hard=hard, **style), self.task.photo
        return images.encode(samples, format, profile=photo.profile, white=photo.white)

    def save(self, path: PathLike, *, hard: bool = False, **style: Unpack[Style]) -> Path:
        """Write the cut-out as .png, .webp, .tif or .jpg, atomically and never over the photo.

        Parameters
        ----------
        hard : a binary edge, with the photo's exact colours
        background : a solid colour, such as "white", "#336699" or (51, 102, 153); white for JPEG if not given
        crop : crop to the object, and not to the photo's size
        canvas : (width, height) to centre the object on, shrinking it if it does not fit
        padding : pixels left free round the object, with `crop` or `canvas`
        """
        check_not_input(path, [self.task.photo.path])
        return write_atomically(path, self.to_bytes(images.format_of(path), hard=hard, **style))

    def save_mask(self, path: PathLike) -> Path:
        """Write the mask as a black and white picture."""
        return images.save(self.mask, path, inputs=[self.task.photo.path])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_others"}

    def __repr__(self) -> str:
        return f"<Cut of {self.area} pixels in {tuple(self.box)}, confidence {self.confidence:.2f}>"

    def _repr_png_(self) -> bytes:
        from figureground.cutting.pictures import thumbnail

        return images.encode(thumbnail(self, 480))


class Hypotheses(Lazy[Cut]):
    """A notebook displays all of them."""

    def _repr_png_(self) -> bytes:
        from figureground.cutting.pictures import hypothesis_sheet

        return images.encode(hypothesis_sheet(self))
