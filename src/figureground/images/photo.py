"""A decoded photo."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array
from figureground.core.errors import InputError
from figureground.core.geometry import Box

SENSOR_BITS = (8, 10, 12, 14, 16)  # Depths that cameras store, unscaled, in 16-bit files.
STRIP_PIXELS = 2**16


@dataclass(frozen=True, eq=False, repr=False)
class Photo:
    """A photo as a viewer shows it. Make one with `figureground.open`.

    Attributes
    ----------
    pixels : height x width x 3, uint8 or uint16, exactly as stored
    opacity : height x width, of the same type, or None for an opaque photo
    white : the value in `pixels` that stands for full brightness
    profile : the ICC profile of `pixels`, if any
    path : the file that it came from, if any; no output is written over it
    orientation : the EXIF orientation, 1 to 8, that was applied
    source : where to decode it again: its file with a checksum, or its bytes
    """

    pixels: Array
    opacity: Array | None = None
    white: int = 255
    profile: bytes | None = None
    path: Path | None = None
    orientation: int = 1
    source: tuple[Path, int] | bytes | None = None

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

    @cached_property
    def rgb(self) -> RGB:
        """The 8-bit colours that the methods look at. What transparency hides is replaced by grey."""
        rgb = to_bytes(self.pixels, self.white)
        return rgb if self.opacity is None else blend(rgb, to_bytes(self.opacity), (128, 128, 128))

    def __repr__(self) -> str:
        return f"<Photo of {self.width} x {self.height}{f' from {self.path}' if self.path else ''}>"

    def _repr_png_(self) -> bytes:
        from figureground.core.resampling import resize
        from figureground.images import encode
        from figureground.images.drawing import fitted

        return encode(resize(self.rgb, fitted(self.frame.shape, min(720, max(self.frame.shape)))), profile=self.profile)

    def crop(self, box: Box) -> "Photo":
        """A part of the photo. One of less than half does not keep the rest alive; a larger one shares its pixels."""
        if box == self.frame:
            return self
        take = np.array if 2 * box.area < self.frame.area else np.asarray
        opacity = None if self.opacity is None else take(self.opacity[box.slices])
        return replace(self, pixels=take(self.pixels[box.slices]), opacity=opacity)


def strips(shape: tuple[int, ...]) -> list[slice]:
    """A picture's rows in groups that stay in the processor's cache."""
    step = max(1, STRIP_PIXELS // max(1, shape[1]))
    return [slice(top, min(top + step, shape[0])) for top in range(0, shape[0], step)]


def to_bytes(samples: Array, white: int = 65535) -> RGB:
    """Scale 16-bit samples, in which `white` is full brightness, to 8 bits."""
    if samples.dtype == np.uint8:
        return samples
    return cv2.convertScaleAbs(samples.reshape(len(samples), -1), alpha=255 / white).reshape(samples.shape)


def in_depth_of(pixels: Array, alpha: Array) -> Array:
    """8-bit alpha on the scale of `pixels`."""
    return alpha if pixels.dtype == np.uint8 else alpha * np.uint16(257)


def blend(colours: Array, opacity: Array, ground: tuple[int, ...]) -> Array:
    """Lay RGB or RGBA colours on a solid ground. Colours and opacity share one integer type."""
    full, groups = np.iinfo(colours.dtype).max, strips(opacity.shape)
    result = np.empty((*opacity.shape, 3), colours.dtype)
    plain = np.full(result[groups[0]].shape, ground, colours.dtype)
    for rows in groups:
        share, part = opacity[rows] / np.float32(full), colours[rows]
        figure = cv2.cvtColor(part, cv2.COLOR_RGBA2RGB) if part.shape[2] == 4 else part
        result[rows] = plain[: len(share)]
        cv2.copyTo(figure, (share == 1).view(np.uint8), result[rows])
        partial = np.divmod(np.flatnonzero((share > 0) & (share < 1)), share.shape[1])
        weight = share[partial][:, None]
        result[rows][partial] = figure[partial] * weight + np.array(ground, np.float32) * (1 - weight) + 0.5
    return result


def set_opacity(rgba: Array, opacity: Array) -> Array:
    """Give RGBA a new alpha channel, in place, and blank its clear pixels."""
    for rows in strips(opacity.shape):
        rgba[rows, :, 3] = opacity[rows]
        rgba[rows] = cv2.copyTo(rgba[rows], (opacity[rows] > 0).view(np.uint8))
    return rgba


def _as_integers(array: Array) -> Array:
    if array.dtype == np.uint8 or array.dtype == np.uint16:
        return array
    if array.dtype.kind == "b":
        return array * np.uint8(255)
    if array.dtype.kind not in "uif":
        raise InputError(f"an image array must hold numbers, not {array.dtype}")
    low, high = float(array.min()), float(array.max())
    if not np.isfinite(high - low):
        raise InputError("the image holds NaN or infinite values; replace them first, as with numpy.nan_to_num")
    if array.dtype.kind != "f" and low >= 0 and high <= 65535:
        return array.astype(np.uint8 if high <= 255 and array.itemsize != 2 else np.uint16)
    for white in (1, 255):
        # Resampling overshoots a range a little.
        if low >= -0.25 * white and white / 255 * (white > 1) < high <= 1.25 * white:
            return np.clip(array * np.float32(255 / white) + 0.5, 0, 255).astype(np.uint8)
    return ((array.astype(np.float64) - low) * (65535 / (high - low or 1)) + 0.5).astype(np.uint16)


def from_array(array: Array) -> Photo:
    """A photo from grey, grey and alpha, RGB or RGBA samples."""
    if not array.size or array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] > 4):
        raise InputError(
            f"an image array must be height x width, with 1 to 4 channels last, not of shape {array.shape}"
        )
    samples = np.ascontiguousarray(np.atleast_3d(_as_integers(array)))
    channels = samples.shape[2]
    opacity = np.ascontiguousarray(samples[..., -1]) if channels in (2, 4) else None
    if opacity is not None and opacity.min() == np.iinfo(opacity.dtype).max:
        opacity = None
    if channels < 3:
        samples = cv2.cvtColor(np.ascontiguousarray(samples[..., 0]), cv2.COLOR_GRAY2RGB)
    elif channels == 4:
        samples = cv2.cvtColor(samples, cv2.COLOR_RGBA2RGB)
    used = 8 if samples.dtype == np.uint8 else int(samples.max()).bit_length()
    return Photo(samples, opacity, white=2 ** next(bits for bits in SENSOR_BITS if bits >= used) - 1)
