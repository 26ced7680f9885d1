"""What goes behind the object: nothing, a colour, another picture, or its own background out of focus."""

import cv2
import numpy as np

from figureground.core.arrays import Array
from figureground.core.geometry import Box, reframe
from figureground.core.morphology import dilate
from figureground.core.resampling import resize, resize_part
from figureground.finishing.cutout import Cutout
from figureground.finishing.framing import Layout
from figureground.finishing.interpolation import fill_smoothly
from figureground.finishing.style import RGBA
from figureground.images import Photo, profiles
from figureground.images.pixels import blend, fitted, full_scale, in_depth_of, solid, to_bytes

BLUR_SIDE = 256  # A blurred background is made at this size, and enlarged.
BLUR_SIGMA = 3.5  # At that size.
BLUR_SAMPLES = 3  # Along each side of one of its pixels.


def in_photo_colours(colour: RGBA, photo: Photo) -> RGBA:
    """The values that look like an sRGB colour in the photo's profile and depth."""
    rgb = np.array([[colour[:3]]], np.uint8)
    if set(colour[:3]) not in ({0}, {255}):
        rgb = profiles.convert(rgb, None, photo.profile)
    return tuple(in_depth_of(photo.pixels, np.append(rgb, np.uint8(colour[3]))).tolist())


def _covering(picture: Photo, canvas: Box, photo: Photo) -> Array:
    """The middle of a picture, scaled to cover the canvas, on white where it is transparent."""
    scale = min(picture.width / canvas.width, picture.height / canvas.height)
    width, height = max(1, round(canvas.width * scale)), max(1, round(canvas.height * scale))
    part = Box(0, 0, width, height).moved((picture.width - width) // 2, (picture.height - height) // 2)
    pixels = picture.pixels[part.slices]
    if picture.opacity is not None:
        pixels = blend(pixels, picture.opacity[part.slices], (full_scale(pixels),) * 3)
    if scale > 1:  # Colours are converted at the smaller of the two sizes.
        pixels = resize(pixels, canvas.shape)
    if picture.profile != photo.profile:
        pixels = profiles.convert(to_bytes(pixels), picture.profile, photo.profile)
    pixels = in_depth_of(photo.pixels, pixels)
    return pixels if scale > 1 else cv2.resize(pixels, canvas.shape[::-1], interpolation=cv2.INTER_LINEAR)


def _blurred(photo: Photo, cutout: Cutout, layout: Layout) -> Array:
    """The photo without the object, blurred, and framed as the object is, as far as that covers the canvas."""
    shape = fitted(photo.frame.shape, BLUR_SIDE)

    def shrunk(samples: Array) -> Array:
        """Colours and alpha are sampled at the same places, so even a hair is left out of both or of neither."""
        size = BLUR_SAMPLES * shape[1], BLUR_SAMPLES * shape[0]
        sampled = cv2.resize(samples, size, interpolation=cv2.INTER_LINEAR)
        return sampled if sampled.ndim == 3 else (sampled > 0) * np.uint8(255)

    hidden = reframe(cutout.alpha, cutout.box, photo.frame)
    if photo.opacity is not None:
        hidden |= ~photo.opacity
    pixels, hidden = (
        cv2.resize(shrunk(each), shape[::-1], interpolation=cv2.INTER_AREA) for each in (photo.pixels, hidden)
    )
    known = ~dilate(hidden > 0, 1)
    if not known.any():
        return solid(layout.canvas.shape, (full_scale(pixels),) * 3, pixels.dtype)
    soft = cv2.GaussianBlur(fill_smoothly(pixels, known), (0, 0), BLUR_SIGMA)
    shown = layout.placed(photo.frame)
    steps = np.divide(shape, np.maximum(shown.shape, 1))[::-1].tolist() * 2
    corners = np.multiply(layout.canvas.within(shown), steps).reshape(2, 2)
    reach = (corners[1] - corners[0]) / 2
    reach *= min(1, *(np.divide(shape[::-1], 2 * reach)))
    middle = corners.mean(axis=0).clip(reach, shape[::-1] - reach)
    edges = np.concatenate([middle - reach, middle + reach])
    small = resize_part(soft, edges, fitted(layout.canvas.shape, BLUR_SIDE))
    return cv2.resize((small + 0.5).astype(pixels.dtype), layout.canvas.shape[::-1], interpolation=cv2.INTER_LINEAR)


def make_canvas(background: RGBA | str | Photo | None, photo: Photo, cutout: Cutout, layout: Layout) -> Array:
    """The canvas in the photo's depth and profile: RGB if the background is opaque, or else RGBA."""
    if background is None:  # Quicker than np.zeros, whose memory comes in small pages.
        return solid(layout.canvas.shape, (0, 0, 0, 0), photo.pixels.dtype)
    if isinstance(background, Photo):
        return _covering(background, layout.canvas, photo)
    if isinstance(background, str):
        return _blurred(photo, cutout, layout)
    colour = in_photo_colours(background, photo)
    return solid(layout.canvas.shape, colour[:3] if background[3] == 255 else colour, photo.pixels.dtype)
