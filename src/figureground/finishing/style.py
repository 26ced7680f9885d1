"""The options of a finished picture, and their checks."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypedDict

import numpy as np
from PIL import ImageColor

from figureground import images
from figureground.core.errors import InputError
from figureground.core.geometry import parse_numbers
from figureground.images import ImageLike, Photo, check_size

Colour = str | tuple[int, ...]
RGBA = tuple[int, ...]
BLUR = "blur"
DEFAULT_SHADOW = 0.6
MAX_OUTLINE = 1000
_CSS_RGB = re.compile(r"rgba?\( *(\d+)[, ]+(\d+)[, ]+(\d+)(?:[, /]+(?P<alpha>[\d.]+)(?P<percent>%)?)? *\)", re.I)


class Style(TypedDict, total=False):
    """The options of `Cut.save`, `Cut.to_bytes` and `Cut.to_array`.

    Attributes
    ----------
    background : colour, "blur" or image
        Behind the object: a CSS colour or (r, g, b); the photo's own background, blurred; or a picture, which is
        scaled to cover the canvas. By default it is transparent, or white in a JPEG.
    crop : bool
        Crop to the object, with its outline and shadow.
    canvas : (width, height) or "WxH"
        Centre the object on a canvas, and shrink it if it does not fit. An object that is cut off by an edge of the
        photo stays against that edge.
    padding : int
        Pixels left free with `crop` or `canvas`.
    fill : float
        Scale the object, up or down, to this share of the canvas, which is the photo's size by default.
    shadow : bool or float
        A contact shadow under the object, or its strength from 0 to 1. True is 0.6.
    outline : int
        The width of a sticker border, in pixels of the output.
    outline_colour : colour
        White by default.
    """

    background: Colour | ImageLike | None
    crop: bool
    canvas: tuple[int, int] | str | None
    padding: int
    fill: float | None
    shadow: bool | float
    outline: int
    outline_colour: Colour


@dataclass(frozen=True)
class CheckedStyle:
    """A `Style` with every value present and parsed. Colours are RGBA."""

    background: RGBA | str | Photo | None
    crop: bool
    canvas: tuple[int, int] | None
    padding: int
    fill: float | None
    shadow: float
    outline: int
    outline_colour: RGBA


def parse_colour(colour: Colour | list[int]) -> RGBA:
    """A CSS colour, or red, green, blue and perhaps alpha, from 0 to 255."""
    text = str(colour).strip()
    with suppress(ValueError):
        if css := _CSS_RGB.fullmatch(text):  # Pillow would take CSS's alpha of 1 for 1 of 255.
            alpha = float(css["alpha"] or 1) / (100 if css["percent"] else 1)
            colour = (*map(int, css.group(1, 2, 3)), round(alpha * 255 if alpha <= 1 else alpha))
        else:
            colour = (0, 0, 0, 0) if text.lower() == "transparent" else ImageColor.getrgb(text)
    names = "R,G,B,A" if (colour.count(",") + 1 if isinstance(colour, str) else len(colour)) == 4 else "R,G,B"
    numbers = parse_numbers(colour, names, "a colour that is no name or #hex code")
    are_shares = any(0 < number < 1 for number in numbers) or (max(numbers) == 1 and "." in text)
    if are_shares or not all(0 <= number <= 255 for number in numbers):
        raise InputError(f"a colour's values run from 0 to 255, unlike {text}")
    return (*map(round, numbers), 255)[:4]


def _parse_background(background: Any) -> RGBA | str | Photo | None:
    if background is None:
        return None
    if isinstance(background, str) and background.strip().lower() == BLUR:
        return BLUR
    if isinstance(background, str | tuple | list) or getattr(background, "ndim", None) == 1:
        try:
            colour = parse_colour(background)
            return colour if colour[3] else None
        except InputError:
            if not isinstance(background, str) or not (images.is_photo_name(background) or os.path.lexists(background)):
                raise
    return images.open(background)


def _parse_canvas(canvas: tuple[int, int] | str, margin: int) -> tuple[int, int]:
    if isinstance(canvas, str):
        if re.search(r"\.\d{3}(?!\d)", canvas):
            raise InputError(f"the canvas {canvas} may have thousands marks; write it as 1000x800")
        sides = re.fullmatch(r"\s*([\d.]+) *(?:px)? *[x*\N{MULTIPLICATION SIGN}] *([\d.]+) *(?:px)?\s*", canvas, re.I)
        canvas = " ".join(sides.groups()) if sides else canvas
    width, height = map(round, parse_numbers(canvas, "WIDTH,HEIGHT", "a canvas"))
    if min(width, height) <= 2 * margin:
        raise InputError(f"a canvas of {width} x {height} with a margin of {margin} leaves no room for the object")
    check_size(width, height)
    return width, height


def check_style(
    *,
    background: Colour | ImageLike | None = None,
    crop: bool = False,
    canvas: tuple[int, int] | str | None = None,
    padding: int = 0,
    fill: float | None = None,
    shadow: bool | float = False,
    outline: int = 0,
    outline_colour: Colour = "white",
) -> CheckedStyle:
    """Parse the options of a `Style`, and open its background picture.

    Raises
    ------
    InputError
        With the name of an option that cannot be used.
    """
    if not isinstance(padding, Integral) or padding < 0 or (padding and not crop and canvas is None and fill is None):
        raise InputError("padding must be a whole number from 0, and goes with crop, canvas or fill")
    if fill is not None and not (isinstance(fill, Real) and 0.01 <= fill <= 1):
        raise InputError(f"fill must be a share of the canvas from 0.01 to 1, such as 0.85, not {fill!r}")
    shadow = DEFAULT_SHADOW * bool(shadow) if isinstance(shadow, bool | np.bool_) else shadow
    if not (isinstance(shadow, Real) and 0 <= shadow <= 1):
        raise InputError(f"shadow must be true, false or a strength from 0 to 1, not {shadow!r}")
    if isinstance(outline, bool) or not (isinstance(outline, Integral) and 0 <= outline <= MAX_OUTLINE):
        raise InputError(f"outline must be a whole number of pixels from 0 to {MAX_OUTLINE}, not {outline!r}")
    if not isinstance(outline_colour, str | tuple | list):
        raise InputError(f"outline_colour must be a colour, not {outline_colour!r}")
    return CheckedStyle(
        _parse_background(background),
        bool(crop),
        None if canvas is None else _parse_canvas(canvas, padding + outline),
        int(padding),
        fill,
        float(shadow),
        int(outline),
        parse_colour(outline_colour),
    )
