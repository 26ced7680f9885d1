"""Outline and alpha from the colours on each side of the edge, without weights."""

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Floats, Mask
from figureground.core.geometry import Box
from figureground.cutting.detail import matting
from figureground.cutting.detail.upsampling import sharpen

FINISH_RADIUS = 5  # Of the neighbourhood whose figure and ground colours decide a pixel on the edge.
FAINT = 20.0  # The difference between those colours below which the patches' edge stands.


def _by_local_colour(rgb: RGB, rough: Array, tile: Box) -> Floats:
    """Give each pixel near the edge to the side whose nearby colour it is closer to."""
    context = tile.with_halo(FINISH_RADIUS, rough.shape)
    image = rgb[context.slices].astype(np.float32)
    share: Array = cv2.blur(rough[context.slices] * np.float32(1 / 255), (3, 3))
    size = (2 * FINISH_RADIUS + 1,) * 2
    figure, ground = (
        cv2.divide(cv2.blur(image * weight, size), cv2.blur(weight, size))
        for side in (share, 1 - share)
        for weight in [cv2.merge([np.square(np.square(side)) + np.float32(1e-6)] * 3)]
    )
    span, total = figure - ground, np.ones((1, 3), np.float32)
    lean = cv2.transform((image - (figure + ground) / 2) * span, total) / (cv2.transform(span * span, total) + FAINT**2)
    vote = cv2.GaussianBlur(
        share + 1.6 * lean.clip(-0.5, 0.5) * (cv2.blur(share * (1 - share), (3, 3)) > 0.02), (3, 3), 0
    )
    return (2 * vote - 0.5).clip(0, 1)[tile.within(context).slices]


def upsample(rgb: RGB, probability: Array) -> Mask:
    """Enlarge an 8-bit probability to a mask of the picture's size."""
    return sharpen(rgb, probability, _by_local_colour)


def matte(rgb: RGB, mask: Mask) -> Array:
    """8-bit alpha for a mask."""
    return matting.matte(rgb, mask)
