"""A contact shadow, from the object's outline alone: dark where it touches the ground, and a soft pool round that."""

import math

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.geometry import Box
from figureground.finishing.cutout import Cutout
from figureground.images.pixels import full_scale, in_depth_of

GRID = 320  # Cells across the object. A shadow is smooth, so it is drawn small and enlarged.
MAX_SLOPE = 0.55  # Seen from above, the line on which an object stands can rise this steeply.
# In shares of the object's width:
REACH = 0.09  # How far the shadow goes past the object, sideways and down.
CONTACT_GAP, CONTACT_BLUR = 0.012, 0.006
POOL_GAP, POOL_DEPTH, POOL_BLUR = 0.12, 0.035, (0.034, 0.02)
POOL_STRENGTH = 0.75


def shadow_box(body: Box) -> Box:
    """The part of the canvas that an object's shadow can darken."""
    reach = math.ceil(REACH * body.width)
    return Box(body.x0 - reach, body.y0, body.x1 + reach, body.y1 + reach)


def _ground_line(lowest: Array, present: Mask) -> Array:
    """For each column, the row of the ground: the lower convex hull of the outline, where that is flat enough."""
    columns = np.arange(len(lowest))
    points = np.stack([columns, lowest], axis=1)[present]
    # With two corners far above, the hull's other corners are those of its lower side.
    corners = np.vstack([points, [(points[0, 0] - 0.5, -1e4), (points[-1, 0] + 0.5, -1e4)]]).astype(np.float32)
    hull = cv2.convexHull(corners)[:, 0]
    hull = hull[hull[:, 1] > -1e4]
    hull = hull[np.argsort(hull[:, 0])]
    line = np.interp(columns, hull[:, 0], hull[:, 1], -1e4, -1e4)
    return (line - MAX_SLOPE * np.abs(columns[:, None] - columns)).max(axis=1)


def _darkness(silhouette: Mask) -> Floats:
    present, rows = silhouette.any(axis=0), np.arange(len(silhouette), dtype=np.float32)[:, None]
    lowest = len(silhouette) - 1 - silhouette[::-1].argmax(axis=0)
    ground = _ground_line(lowest, present)
    gap, height = (ground - lowest) / GRID, ((ground - rows) / GRID).astype(np.float32)
    contact = present * np.exp(-gap / CONTACT_GAP) * (np.abs(height) < 1.5 * CONTACT_BLUR)
    pool = present / (1 + np.square(gap / POOL_GAP)) * (np.abs(height - POOL_DEPTH / 2) < POOL_DEPTH)
    contact = cv2.GaussianBlur(contact.astype(np.float32), (0, 0), CONTACT_BLUR * GRID)
    pool = cv2.GaussianBlur(pool.astype(np.float32), (0, 0), POOL_BLUR[0] * GRID, sigmaY=POOL_BLUR[1] * GRID)
    return 1 - (1 - contact) * (1 - POOL_STRENGTH * pool)


def draw_shadow(canvas: Array, cutout: Cutout, body: Box, strength: float) -> None:
    """Darken an RGB or RGBA canvas, in place, under a cut-out whose bounds are `body`."""
    box = shadow_box(body)
    box = box._replace(y0=max(box.y0, body.y1 - 2 * body.width))  # The ground line cannot rise so far.
    cells = GRID / body.width
    size = max(1, round(box.width * cells)), max(1, round(box.height * cells))
    to_grid = np.array([[cells, 0, (cutout.box.x0 - box.x0) * cells], [0, cells, (cutout.box.y0 - box.y0) * cells]])
    to_grid[:, 2] += (cells - 1) / 2
    silhouette = cv2.warpAffine(cutout.alpha, to_grid, size) > full_scale(canvas) // 4
    if not silhouette.any():
        return
    darkness = in_depth_of(canvas, np.rint(_darkness(silhouette) * (strength * 255)).astype(np.uint8))
    top = max(0, int(darkness.any(axis=1).argmax()) - 1)
    box = box._replace(y0=box.y0 + round(top * box.height / size[1]))
    part = box.intersection(Box.of(canvas.shape))
    if not part.area:
        return
    darkness = cv2.resize(darkness[top:], box.shape[::-1], interpolation=cv2.INTER_LINEAR)[part.within(box).slices]
    under, full = canvas[part.slices], full_scale(canvas)
    if canvas.shape[2] == 3:
        cv2.multiply(under, cv2.cvtColor(~darkness, cv2.COLOR_GRAY2RGB), under, 1 / full)
    elif not under.any():
        under[..., 3] = darkness
    else:
        Cutout(part, np.zeros((*part.shape, 3), canvas.dtype), darkness).paste(canvas)
