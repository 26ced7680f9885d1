"""Operations on arrays of 8-bit or 16-bit samples."""

from collections.abc import Callable

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array
from figureground.core.errors import InputError, TooLargeError
from figureground.core.parallel import parallel_map, thread_count

MAX_PIXELS = 250_000_000  # Above the 200 megapixels of the largest phone cameras.
STRIP_PIXELS = 2**16  # As many as stay in the processor's cache.
TASK_PIXELS = 2**19  # As many as are worth handing to a thread.


def check_size(first: int = 0, second: int = 0, *, limit: int = MAX_PIXELS) -> None:
    """Refuse a picture whose two sides make too many pixels."""
    if first * second > limit:
        raise TooLargeError(f"{first} x {second} pixels is past the limit of {limit / 10**6:g} megapixels")


def strips(shape: tuple[int, ...], pixels: int = STRIP_PIXELS) -> list[slice]:
    """A picture's rows in groups of about so many pixels."""
    step = max(1, pixels // max(1, shape[1]))
    return [slice(top, min(top + step, shape[0])) for top in range(0, shape[0], step)]


def on_strips(job: Callable[[slice], object], shape: tuple[int, ...]) -> None:
    """Run a job on each group of a picture's rows, on the threads of one cut."""
    list(parallel_map(job, strips(shape, TASK_PIXELS), thread_count()))


def fitted(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """(rows, columns) in the same proportion, the longer being `side`."""
    scale = side / max(shape[:2])
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def full_scale(samples: Array) -> int:
    """The value that stands for white, or for opaque."""
    return int(np.iinfo(samples.dtype).max)


def to_bytes(samples: Array, white: int = 65535) -> RGB:
    """Scale 16-bit samples, in which `white` is full brightness, to 8 bits."""
    if samples.dtype == np.uint8:
        return samples
    return cv2.convertScaleAbs(samples.reshape(len(samples), -1), alpha=255 / white).reshape(samples.shape)


def in_depth_of(pixels: Array, samples: Array) -> Array:
    """Samples of either depth, on the scale of `pixels`."""
    if pixels.dtype == samples.dtype:
        return samples
    return to_bytes(samples) if pixels.dtype == np.uint8 else samples * np.uint16(257)


def partial_pixels(alpha: Array) -> tuple[Array, Array]:
    """The rows and columns at which alpha is neither clear nor solid."""
    between: Array = cv2.inRange(alpha, np.array([1.0]), np.array([full_scale(alpha) - 1.0]))
    return np.divmod(np.flatnonzero(between.view(bool)), alpha.shape[1])


def blend(colours: Array, opacity: Array, ground: tuple[int, ...]) -> Array:
    """Lay RGB colours on a solid ground. Colours and opacity share one integer type."""
    result = solid(opacity.shape, ground, colours.dtype)
    on_strips(lambda rows: composite(result[rows], colours[rows], opacity[rows]), opacity.shape)
    return result


def solid(shape: tuple[int, ...], colour: tuple[int, ...], dtype: np.dtype) -> Array:
    """A picture of one colour."""
    picture = np.empty((*shape, len(colour)), dtype)
    row = np.tile(np.array(colour, dtype), (shape[1], 1))  # Copying rows is much faster than copying pixels.
    on_strips(lambda rows: np.copyto(picture[rows], row), shape)
    return picture


def composite(under: Array, colours: Array, alpha: Array) -> None:
    """Lay RGB colours over RGB or RGBA, in place (Porter and Duff's "over"). No alpha is premultiplied."""
    full, partial = full_scale(alpha), partial_pixels(alpha)
    top, bottom = alpha[partial][:, None] / np.float32(full), under[partial].astype(np.float32)
    if under.shape[2] == 4:
        total = top + (1 - top) * bottom[:, 3:] / full
        top, bottom[:, 3:] = top / total, total * full
    bottom[:, :3] += top * (colours[partial] - bottom[:, :3])
    opaque = cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA) if under.shape[2] == 4 else colours
    cv2.copyTo(opaque, (alpha == full).view(np.uint8), under)
    under[partial] = bottom + 0.5


def as_integers(array: Array) -> Array:
    """An array as 8-bit or 16-bit samples. Other types declare no range, so it is taken from the values."""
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
