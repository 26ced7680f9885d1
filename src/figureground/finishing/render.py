"""From a window and its alpha to the picture that is saved."""

import io
from pathlib import Path
from typing import TypedDict, Unpack

import cv2
import numpy as np
from PIL import Image, ImageColor

from figureground import images
from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.core.files import PathLike, check_not_input, write_atomically
from figureground.core.geometry import Box, bounding_box, parse_numbers, reframe
from figureground.core.instance import Instance
from figureground.finishing.colours import COLOUR_RADII, clean_colours
from figureground.images import Photo, check_size
from figureground.images.photo import blend, in_depth_of, set_opacity

Colour = str | tuple[int, int, int]


class Style(TypedDict, total=False):
    background: Colour | None
    crop: bool
    canvas: tuple[int, int] | str | None
    padding: int


def parse_colour(colour: Colour) -> tuple[int, ...]:
    """A CSS colour, or red, green and blue from 0 to 255."""
    try:
        return ImageColor.getrgb(str(colour).strip())[:3]
    except ValueError:
        numbers = parse_numbers(colour, "R,G,B", "a colour that is no name or #hex code")
    if not all(0 <= number <= 255 for number in numbers):
        raise InputError(f"a colour's values run from 0 to 255, unlike {colour}")
    return tuple(round(number) for number in numbers)


def parse_canvas(canvas: tuple[int, int] | str, padding: int) -> tuple[int, int]:
    text = canvas.lower().replace("x", ",") if isinstance(canvas, str) else canvas
    width, height = map(round, parse_numbers(text, "WIDTH,HEIGHT", "a canvas"))
    if min(width, height) <= 2 * padding:
        raise InputError(f"a canvas of {width} x {height} with padding {padding} leaves no room for the object")
    check_size(width, height)
    return width, height


def check_style(**style: Unpack[Style]) -> None:
    canvas, padding, background = style.get("canvas"), style.get("padding", 0), style.get("background")
    if not isinstance(padding, int) or padding < 0 or (padding and not style.get("crop") and canvas is None):
        raise InputError("padding must be a whole number from 0, and goes with crop or canvas")
    if canvas is not None:
        parse_canvas(canvas, padding)
    if background is not None:
        parse_colour(background)


def _in_profile(colour: tuple[int, ...], profile: bytes | None) -> tuple[int, ...]:
    """The values that look like an sRGB colour under the photo's profile."""
    if not profile or set(colour) in ({0}, {255}):
        return colour
    from PIL import ImageCms

    try:
        pixel = ImageCms.profileToProfile(
            Image.new("RGB", (1, 1), colour), ImageCms.createProfile("sRGB"), io.BytesIO(profile)
        )
    except ImageCms.PyCMSError:  # Viewers ignore a profile that cannot be read.
        return colour
    return tuple(np.asarray(pixel)[0, 0].tolist())


def _shrunk(rgba: Array, width: int, height: int) -> Array:
    """Resample with colours weighted by opacity, so that blanked pixels do not darken the edge."""
    weighted = rgba.astype(np.float32)
    weighted[..., :3] *= weighted[..., 3:]
    small: Array = cv2.resize(weighted, (width, height), interpolation=cv2.INTER_AREA)
    small[..., :3] *= (small[..., 3:] >= 0.5) / np.maximum(small[..., 3:], 0.5)
    return (small + 0.5).astype(rgba.dtype)


def cut_out(photo: Photo, alpha: Array) -> Array:
    """RGBA in the photo's depth, with clean edge colours and nothing under clear pixels."""
    opacity = in_depth_of(photo.pixels, alpha)
    if photo.opacity is not None:
        opacity = cv2.multiply(opacity, photo.opacity, scale=1 / np.iinfo(opacity.dtype).max)
    rgba = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2RGBA)
    if photo.opacity is None:
        for tile, colours in clean_colours(photo.pixels, alpha):
            rgba[tile.slices][..., :3] = colours
    return set_opacity(rgba, opacity)


def render(
    photo: Photo,
    instance: Instance,
    *,
    background: Colour | None = None,
    crop: bool = False,
    canvas: tuple[int, int] | str | None = None,
    padding: int = 0,
) -> Array:
    """Lay out the cut-out of an instance."""
    check_style(background=background, crop=crop, canvas=canvas, padding=padding)
    frame, window = photo.frame, instance.extent.with_halo(COLOUR_RADII[0], photo.frame.shape)
    rgba = cut_out(photo.crop(window), reframe(instance.opacity, instance.extent, window))
    if crop or canvas is not None:
        window = bounding_box(rgba[..., 3]) or Box.of(rgba.shape)
        rgba, frame = rgba[window.slices], window.grown(padding, padding)
    if canvas is not None:
        width, height = parse_canvas(canvas, padding)
        scale = min((width - 2 * padding) / window.width, (height - 2 * padding) / window.height)
        if scale < 1:
            rgba = _shrunk(rgba, *(max(1, round(size * scale)) for size in (window.width, window.height)))
        window = Box.of(rgba.shape).moved((width - rgba.shape[1]) // 2, (height - rgba.shape[0]) // 2)
        frame = Box(0, 0, width, height)
    check_size(frame.width, frame.height)
    rgba = rgba if window == frame else reframe(rgba, window, frame)
    if background is None:
        return rgba
    ground = tuple(round(value * photo.white / 255) for value in _in_profile(parse_colour(background), photo.profile))
    return blend(rgba, rgba[..., 3], ground)


def encode(photo: Photo, instance: Instance, format: str = "PNG", **style: Unpack[Style]) -> bytes:
    """The finished picture as a PNG, WEBP, TIFF or JPEG file."""
    format = images.format_of(f"cut.{format}")
    if format == "JPEG" and style.get("background") is None:
        style["background"] = "white"
    return images.encode(render(photo, instance, **style), format, profile=photo.profile, white=photo.white)


def save(photo: Photo, instance: Instance, path: PathLike, **style: Unpack[Style]) -> Path:
    """Write the finished picture, atomically and never over the photo."""
    check_not_input(path, [photo.path])
    return write_atomically(path, encode(photo, instance, images.format_of(path), **style))
