"""The result of cutting."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from figureground import finishing, images
from figureground.core import mask_codecs
from figureground.core.arrays import RGB, Array, Floats, Mask
from figureground.core.files import PathLike
from figureground.core.geometry import Box, reframe
from figureground.core.instance import Instance
from figureground.core.lazy import Lazy
from figureground.core.parallel import unlocked_cached_property
from figureground.cutting.hints import Hints, HintsLike, parse_hints
from figureground.cutting.prompt import View
from figureground.cutting.session import Result, Session
from figureground.finishing import Style
from figureground.images import Photo
from figureground.images.drawing import PANEL, contact_sheet, thumbnail

DOUBTFUL_BELOW = 0.7  # Of confidence.


class Cut:
    """One object, cut from a photo.

    Attributes
    ----------
    confidence : float
        The expected IoU of the mask, from 0 to 1; 0 if nothing was found.
    origin : str
        Which method gave it, and which of its answers it is.
    box : Box
        The part of the photo that the mask can lie in.
    box_mask : array
        The mask of `box` alone, read-only; cheaper than `mask` on a large photo.
    """

    def __init__(self, session: Session, result: Result) -> None:
        self.session, self.result, self.instance = session, result, result.instance
        self.confidence, self.origin = result.confidence, result.origin
        self.box, self.box_mask = result.instance.extent, result.instance.mask

    @property
    def photo(self) -> Photo:
        """The whole photo."""
        return self.session.photo

    @property
    def view(self) -> View:
        return self.session.view(self.result.prompt)

    @property
    def mask(self) -> Mask:
        """True on the object; height x width. Each use builds a new array."""
        return self.instance.on(self.photo.frame)

    @unlocked_cached_property
    def matted(self) -> Instance:
        """The instance with its alpha, apart from any transparency of the photo."""
        return self.session.with_alpha(self.result)

    @property
    def alpha(self) -> Floats:
        """The object's opacity from 0 to 1; height x width, float32. Soft on hair and fur."""
        alpha = self.matted.opacity / np.float32(255)
        if (opacity := self.photo.opacity) is not None:
            alpha *= opacity[self.box.slices] / np.float32(np.iinfo(opacity.dtype).max)
        return reframe(alpha, self.box, self.photo.frame)

    @property
    def box_alpha(self) -> Array:
        return self.matted.opacity

    @property
    def area(self) -> int:
        """The number of pixels in the mask."""
        return self.instance.area

    @property
    def bounds(self) -> Box | None:
        """The tight box of the mask, or None if it is empty."""
        return self.instance.bounds

    @property
    def outline_doubtful(self) -> bool:
        """Whether the outline is likely to have a visible flaw, though the area may be right."""
        return self.result.outline_doubtful

    @property
    def doubtful(self) -> bool:
        """Whether a person should look at it: its confidence is under 0.7, or its outline is doubtful."""
        return self.confidence < DOUBTFUL_BELOW or self.outline_doubtful

    @property
    def hypotheses(self) -> Sequence["Cut"]:
        """Up to 12 different cuts, best first, computed as they are asked for. The first is this one."""
        return Hypotheses(chain([self], self._others))

    @cached_property
    def _others(self) -> Sequence["Cut"]:
        # These do not refer to this cut, so its arrays are freed as soon as it is let go.
        return Lazy(map(partial(Cut, self.session), self.session.alternatives(self.result)))

    def refine(self, *, keep: HintsLike = None, drop: HintsLike = None) -> "Cut":
        """A new cut, corrected from this one.

        A hint holds at its own pixels and changes only the part that it points at.
        Earlier hints stay in force where these do not overrule them, and painted pixels stay as they are.

        Parameters
        ----------
        keep, drop : list of (x, y), or array
            Clicks, or boolean masks of the photo's size as scribbles.
        """
        hints = parse_hints(keep, drop, self.photo.frame)
        return self.corrected(hints) if hints else Cut(self.session, self.result)

    def corrected(self, hints: Hints) -> "Cut":
        return Cut(self.session, self.session.refine(self.result, hints))

    def paint(self, *, add: HintsLike = None, erase: HintsLike = None) -> "Cut":
        """A new cut in which exactly these pixels are solid or clear. No other pixel of the mask or alpha changes.

        Parameters
        ----------
        add, erase : array, or list of (x, y)
            Boolean masks of the photo's size, or single pixels.
        """
        paint = parse_hints(add, erase, self.photo.frame, names=("add", "erase"))
        return self.painted(paint) if paint else Cut(self.session, self.result)

    def painted(self, paint: Hints) -> "Cut":
        result = replace(self.result, instance=self.matted)
        return Cut(self.session, self.session.paint(result, paint))

    def _edged(self, hard: bool) -> Instance:
        return Instance(self.box, self.box_mask) if hard else self.matted

    def to_array(self, *, hard: bool = False, **style: Unpack[Style]) -> Array:
        """The cut-out as RGBA, or as RGB on a `background`. The options are those of `save`."""
        return finishing.render(self.photo, self._edged(hard), **style)

    def to_bytes(self, format: str = "PNG", *, hard: bool = False, **style: Unpack[Style]) -> bytes:
        """The cut-out as a PNG, WEBP, TIFF or JPEG file. The options are those of `save`."""
        return finishing.encode(self.photo, self._edged(hard), format, **style)

    def save(self, path: PathLike, *, hard: bool = False, **style: Unpack[Style]) -> Path:
        """Write the cut-out as .png, .webp, .tif or .jpg, atomically and never over the photo.

        Parameters
        ----------
        hard : bool
            A binary edge, with the photo's exact colours.
        **style
            Framing, background and effects: see `figureground.finishing.Style`.
        """
        return finishing.save(self.photo, self._edged(hard), path, **style)

    def save_mask(self, path: PathLike) -> Path:
        """Write the mask as a black and white picture."""
        return images.save(self.mask, path, inputs=[self.photo.path], resolution=self.photo.resolution)

    def to_rle(self) -> dict[str, Any]:
        """The mask as COCO's compressed run lengths, which pycocotools reads."""
        return mask_codecs.to_rle(self.instance, self.photo.frame)

    def to_polygons(self, tolerance: float | None = 1.0) -> list[Array]:
        """The mask's parts as N x 2 arrays of x and y, as COCO reads them. A hole is bridged to its part.

        Parameters
        ----------
        tolerance : float or None
            How many pixels a side may stray from the outline. None takes the most, up to 1, that keeps IoU above 0.98.
        """
        return mask_codecs.to_polygons(self.instance, tolerance)

    def thumbnail(self, side: int = PANEL) -> RGB:
        """The cut highlighted in its surroundings, `side` pixels along the longer side."""
        view = self.view
        return thumbnail(view.rgb, self.instance.on(view.window), side)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_others"}

    def __repr__(self) -> str:
        return f"<Cut of {self.area} pixels in {tuple(self.box)}, confidence {self.confidence:.2f}>"

    def _repr_png_(self) -> bytes:
        return images.encode(self.thumbnail(480))


def hypothesis_sheet(cuts: Sequence[Cut]) -> RGB:
    """Cuts side by side, numbered from 1."""
    return contact_sheet(
        [(f"{n}  {cut.origin}  ({cut.confidence:.2f})", cut.thumbnail()) for n, cut in enumerate(cuts, 1)]
    )


class Hypotheses(Lazy[Cut]):
    """A notebook displays all of them."""

    def _repr_png_(self) -> bytes:
        return images.encode(hypothesis_sheet(self))
