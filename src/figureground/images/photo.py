"""A decoded photo."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array
from figureground.core.errors import InputError
from figureground.core.files import PathLike, write_atomically
from figureground.core.geometry import Box
from figureground.core.resampling import resize
from figureground.images.pixels import as_integers, blend, fitted, full_scale, to_bytes
from figureground.images.writing import Resolution, encode, format_of

SENSOR_BITS = (8, 10, 12, 14, 16)  # Depths that cameras store, unscaled, in 16-bit files.
NOTEBOOK_SIDE = 720


@dataclass(frozen=True, eq=False, repr=False)
class Photo:
    """A photo as a viewer shows it. Make one with `figureground.open`.

    Attributes
    ----------
    pixels : array
        Height x width x 3, uint8 or uint16. White is the type's maximum.
    opacity : array or None
        Height x width, of the same type; None for an opaque photo.
    profile : bytes or None
        The ICC profile of `pixels`; None for sRGB.
    resolution : (float, float) or None
        Pixels per inch, across and down.
    path : Path or None
        The file that it came from. No output is written over it.
    orientation : int
        The EXIF orientation, 1 to 8, that was applied.
    notes : tuple of str
        What was left out or changed in reading the file, such as its later pages.
    """

    pixels: Array
    opacity: Array | None = None
    profile: bytes | None = None
    resolution: Resolution | None = None
    path: Path | None = None
    orientation: int = 1
    notes: tuple[str, ...] = ()

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    @property
    def frame(self) -> Box:
        """The box that is the whole photo."""
        return Box(0, 0, self.width, self.height)

    def _on_grey(self, white: int) -> RGB:
        rgb = to_bytes(self.pixels, white)
        return rgb if self.opacity is None else blend(rgb, to_bytes(self.opacity), (128, 128, 128))

    @cached_property
    def rgb(self) -> RGB:
        """The colours in 8 bits. What transparency hides is replaced by grey."""
        return self._on_grey(full_scale(self.pixels))

    @cached_property
    def brightened(self) -> RGB:
        """What the methods look at: `rgb`, but with its full contrast if 16-bit pixels use only their lower bits."""
        used = 16 if self.pixels.dtype == np.uint8 else int(self.pixels.max()).bit_length()
        bits = next(bits for bits in SENSOR_BITS if bits >= used)
        return self.rgb if bits == 16 else self._on_grey(2**bits - 1)

    def crop(self, box: Box) -> "Photo":
        """A part of the photo. One of less than half does not keep the rest alive; a larger one shares its pixels."""
        if box == self.frame:
            return self
        take = np.array if 2 * box.area < self.frame.area else np.asarray
        opacity = None if self.opacity is None else take(self.opacity[box.slices])
        return replace(self, pixels=take(self.pixels[box.slices]), opacity=opacity)

    def to_array(self) -> Array:
        """The pixels as RGB, or as RGBA if the photo has transparency."""
        return self.pixels if self.opacity is None else np.dstack([self.pixels, self.opacity])

    def to_bytes(self, format: str = "PNG") -> bytes:
        """The photo as a PNG, WEBP, TIFF or JPEG file, with its profile and resolution."""
        return encode(self.to_array(), format_of(f"photo.{format}"), profile=self.profile, resolution=self.resolution)

    def save(self, path: PathLike) -> Path:
        """Write .png, .webp, .tif or .jpg, atomically and never over the file that the photo came from."""
        return write_atomically(path, self.to_bytes(format_of(path)), inputs=[self.path])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return (np.array if copy else np.asarray)(self.to_array(), dtype)

    def __repr__(self) -> str:
        return f"<Photo of {self.width} x {self.height}{f' from {self.path}' if self.path else ''}>"

    def _repr_png_(self) -> bytes:
        shape = fitted(self.frame.shape, min(NOTEBOOK_SIDE, max(self.frame.shape)))
        return encode(resize(self.rgb, shape), profile=self.profile)


def from_array(array: Array) -> Photo:
    """A photo from grey, grey and alpha, RGB or RGBA samples."""
    if not array.size or array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] > 4):
        raise InputError(
            f"an image array must be height x width, with 1 to 4 channels last, not of shape {array.shape}"
        )
    samples = np.ascontiguousarray(np.atleast_3d(as_integers(array)))
    channels = samples.shape[2]
    opacity = np.ascontiguousarray(samples[..., -1]) if channels in (2, 4) else None
    if opacity is not None and opacity.min() == full_scale(opacity):
        opacity = None
    if channels < 3:
        samples = cv2.cvtColor(np.ascontiguousarray(samples[..., 0]), cv2.COLOR_GRAY2RGB)
    elif channels == 4:
        samples = cv2.cvtColor(samples, cv2.COLOR_RGBA2RGB)
    return Photo(samples, opacity)
