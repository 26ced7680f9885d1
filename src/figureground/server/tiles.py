"""Photos and masks in tiles. A pixel of level n covers a square of 2 ** n pixels of the photo."""

import io
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from figureground import images
from figureground.core.arrays import Array
from figureground.core.errors import InputError
from figureground.core.geometry import Box, reframe
from figureground.core.instance import Instance
from figureground.cutting.hints import Hints, shrunk
from figureground.images import Photo
from figureground.images.pixels import to_bytes

TILE = 512
SMALLEST_LEVEL = 320  # The longer side of the last level is at most this.


def level_for(box: Box, side: int) -> int:
    """The first level on which a box of the photo is at most `side` pixels long."""
    return (max(0, max(box.shape) - 1) // side).bit_length()


def _halved(pixels: Array) -> Array:
    rows, columns = pixels.shape[:2]
    if rows % 2 or columns % 2:
        pixels = cv2.copyMakeBorder(pixels, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def pyramid(photo: Photo) -> list[Photo]:
    """The photo at each level, from 0."""
    levels = [photo]
    while max((last := levels[-1]).frame.shape) > SMALLEST_LEVEL:
        opacity = None if last.opacity is None else _halved(to_bytes(last.opacity))
        levels.append(Photo(_halved(to_bytes(last.pixels)), opacity, profile=last.profile))
    return levels


def photo_png(photo: Photo) -> bytes:
    """Eight bits of the photo's own colours and opacity."""
    colours = to_bytes(photo.pixels)
    samples = colours if photo.opacity is None else np.dstack([colours, to_bytes(photo.opacity)])
    return images.encode(samples, profile=photo.profile)


def tile_box(levels: list[Photo], level: int, column: int, row: int) -> Box:
    """A tile, in the pixels of its level."""
    if level < len(levels):
        box = Box(0, 0, TILE, TILE).moved(column * TILE, row * TILE).intersection(levels[level].frame)
        if box.area:
            return box
    raise InputError(f"the photo has no tile {column}, {row} on level {level}")


def on_level(box: Box, level: int) -> Box:
    """The pixels of a level that a box of the photo touches."""
    return box.scaled(2**-level, 2**-level)


def opacity_on(instance: Instance, box: Box, level: int) -> Array:
    """The mean opacity under each pixel of a box of that level."""
    common = box.intersection(on_level(instance.extent, level))
    if not common.area:
        return np.zeros(box.shape, np.uint8)
    source = common.scaled(2**level, 2**level)
    if instance.alpha is None:
        opacity = instance.on(source) * np.uint8(255)
    else:
        opacity = reframe(instance.alpha, instance.extent, source)
    for _ in range(level):
        opacity = _halved(opacity)
    return reframe(opacity, common, box)


def reduced(instance: Instance, frame: Box, level: int) -> Instance:
    """An instance on a level, whose size is `frame`."""
    if not level:
        return instance
    extent = on_level(instance.extent, level).intersection(frame)
    opacity = opacity_on(instance, extent, level)
    return replace(instance, extent=extent, mask=opacity > 127, alpha=None if instance.alpha is None else opacity)


def reduced_hints(hints: Hints | None, level: int) -> Hints | None:
    """Hints on a level. Even a single pixel survives."""
    if not hints or not level:
        return hints
    extent = on_level(hints.extent, level)
    return Hints(extent, shrunk(hints.on(extent.scaled(2**level, 2**level)), extent.shape))


def opacity_png(opacity: Array) -> bytes:
    """A black picture with this alpha, at one byte a pixel."""
    picture = Image.fromarray(np.ascontiguousarray(opacity))
    picture.putpalette(bytes(768))
    picture.save(buffer := io.BytesIO(), "PNG", transparency=bytes(range(256)), compress_level=1)
    return buffer.getvalue()
