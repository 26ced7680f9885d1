"""Outline and alpha from the colours on each side of the edge, without weights."""

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Floats, Mask
from figureground.core.geometry import Box
from figureground.core.tiles import busy_cells, on_tiles
from figureground.cutting.detail.upsampling import sharpen

RADIUS = 5  # Of the neighbourhood whose figure and ground colours decide a pixel on the edge.
FAINT = 20.0  # The difference between those colours below which the given edge stands.
SOFT_REACH = 2  # Pixels on each side of a mask's edge in which alpha may be partial.
SNAP = 0.05  # Alpha this near to 0 or 1 is noise, and becomes exactly clear or solid.


def _local_mean(image: Floats, weight: Floats) -> Floats:
    """The weighted mean colour round each pixel."""
    size = (2 * RADIUS + 1,) * 2
    weights: Floats = cv2.merge([weight + np.float32(1e-6)] * 3)
    return cv2.divide(cv2.blur(image * weights, size), cv2.blur(weights, size))


def _dot(first: Floats, second: Floats) -> Floats:
    return cv2.transform(first * second, np.ones((1, 3), np.float32))


def _redraw_outline(rgb: RGB, rough: Array, tile: Box) -> Floats:
    """Give each pixel near the edge to the side whose nearby colour it is closer to."""
    context = tile.with_halo(RADIUS, rough.shape)
    image = rgb[context.slices].astype(np.float32)
    share: Array = cv2.blur(rough[context.slices] * np.float32(1 / 255), (3, 3))
    figure, ground = (_local_mean(image, np.square(np.square(side))) for side in (share, 1 - share))
    span = figure - ground
    lean = _dot(image - (figure + ground) / 2, span) / (_dot(span, span) + FAINT**2)
    near_edge = cv2.blur(share * (1 - share), (3, 3)) > 0.02
    vote = cv2.GaussianBlur(share + 1.6 * lean.clip(-0.5, 0.5) * near_edge, (3, 3), 0)
    return (2 * vote - 0.5).clip(0, 1)[tile.within(context).slices]


def upsample(rgb: RGB, probability: Array) -> Mask:
    """Enlarge an 8-bit probability to a mask of the picture's size."""
    return sharpen(rgb, probability, _redraw_outline)


def _unmix(rgb: RGB, solid: Array, tile: Box) -> Array:
    """8-bit alpha on one tile: the least-squares mixture of the nearby figure and ground colours.

    The smoothed mask is the prior. It prevails where the two colours are alike, or explain the pixels badly.
    """
    context = tile.with_halo(RADIUS + SOFT_REACH + 2, solid.shape)
    image, mask = rgb[context.slices].astype(np.float32), solid[context.slices] * np.float32(1 / 255)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * SOFT_REACH + 1,) * 2)
    inner, outer = cv2.erode(mask, disc), cv2.dilate(mask, disc)
    # Parts and gaps too thin to have an inside take their colour from the mask itself.
    figure, ground = _local_mean(image, inner + mask / 50), _local_mean(image, 1 - outer + (1 - mask) / 50)
    span, offset = figure - ground, image - ground
    contrast, along = _dot(span, span), _dot(offset, span)
    residual = offset - span * (along / (contrast + 1)).clip(0, 1)[..., None]
    doubt = FAINT**2 + 16 * cv2.blur(_dot(residual, residual), (5, 5))
    alpha = (along + doubt * cv2.GaussianBlur(mask, (3, 3), 0.6)) / (contrast + doubt)
    alpha = np.clip(alpha * (1 + 2 * SNAP) - SNAP, inner, outer)
    return (255 * alpha[tile.within(context).slices] + 0.5).astype(np.uint8)


def matte(rgb: RGB, mask: Mask) -> Array:
    """8-bit alpha for a mask: soft within two pixels of its edge, as far as the colours there are mixed."""
    solid = mask * np.uint8(255)
    cells = busy_cells(cv2.blur(solid, (2 * SOFT_REACH + 1,) * 2), 0)
    alpha = solid.copy()
    for tile, values in on_tiles(lambda tile: _unmix(rgb, solid, tile), cells, mask.shape, RADIUS + SOFT_REACH):
        alpha[tile.slices] = values
    return alpha
