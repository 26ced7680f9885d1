"""What a cutting method provides, and the registry of methods."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pkgutil import resolve_name

import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.choices import METHODS, QUALITIES
from figureground.core.errors import InputError, check_choice
from figureground.core.geometry import Box
from figureground.core.resampling import resize_part
from figureground.cutting.detail import local_colour
from figureground.cutting.prompt import View
from figureground.models import ModelSpec


@dataclass(frozen=True, eq=False)
class Prediction:
    """A method's answer, before its outline is drawn at full size.

    Attributes
    ----------
    probability : from 0 to 255, on a small grid that is the same for all of one method's answers to a view
    confidence : the expected IoU
    origin : a few words on where it came from
    extent : the part of the view that the grid covers; None for all of it
    features : channels x rows x columns over the same part, if the method has any for drawing the outline
    outline_doubtful : the outline is likely to have a visible flaw
    """

    probability: Array
    confidence: float
    origin: str
    extent: Box | None = None
    features: Floats | None = None
    outline_doubtful: bool = False

    def on(self, part: Box, frame: Box) -> "Prediction":
        """A prediction that covers all of `frame`, cropped to a part of it. Its grids stay as fine as they are."""

        def cropped(grid: Array) -> Array:
            if grid.shape == frame.shape:
                return grid[part.slices]
            scale = grid.shape[1] / frame.width, grid.shape[0] / frame.height
            shape = max(1, round(part.height * scale[1])), max(1, round(part.width * scale[0]))
            return resize_part(grid, np.multiply(part, scale * 2), shape)

        features = None if self.features is None else np.stack([cropped(plane) for plane in self.features])
        return replace(self, probability=cropped(self.probability), extent=None, features=features)


class Segmenter(ABC):
    """A cutting method, in stages: `predict` or `correct`, then `upsample`, then `matte`.

    A subclass needs `predict` alone; the other stages have defaults without weights.

    Attributes
    ----------
    specs : the weights files that its results depend on
    fallback : a method whose answers follow this one's, and stand in where it finds nothing
    takes_model : whether it has a `model` option
    reads_hints : whether `correct` is its own, so that a click can choose an object without a box
    max_hypotheses_iou : hypotheses that overlap more than this count as the same
    """

    specs: tuple[ModelSpec, ...] = ()
    fallback: str | None = None
    takes_model = False
    reads_hints = False
    max_hypotheses_iou = 0.95

    def __init__(self, quality: str = "fine", model: str | None = None) -> None:
        self.quality, self.model = quality, model

    @abstractmethod
    def predict(self, view: View) -> Iterator[Prediction]:
        """Answers to the view's box, best first, computed as they are asked for."""

    def correct(self, view: View, previous: Mask, confidence: float) -> Prediction:
        """A new answer for all of the view, given its present mask and its hints.

        By default the mask stands, and a hint changes only the area of its own colour.
        """
        return Prediction(previous * np.uint8(255), confidence, "corrected")

    def upsample(self, view: View, prediction: Prediction) -> tuple[Mask, Array | None]:
        """The mask of the whole view, and its 8-bit alpha if that comes at no extra cost."""
        return local_colour.upsample(view.rgb, prediction.probability), None

    def matte(self, view: View, mask: Mask) -> Array:
        """8-bit alpha for a mask of the whole view."""
        return local_colour.matte(view.rgb, mask)


def make_segmenter(method: str = "network", quality: str = "fine", model: str | None = None) -> Segmenter:
    """The method of that name. Its module is imported now, since one loads PyTorch."""
    check_choice("method", method, METHODS)
    check_choice("quality", quality, QUALITIES)
    kind = resolve_name(METHODS[method])
    if model is not None and not kind.takes_model:
        raise InputError(f'the {method} method takes no model; did you mean method="sam"?')
    return kind(quality, model)
