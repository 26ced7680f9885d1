"""A contact shadow, from the object's outline alone: dark where it touches the ground, and a soft pool round that."""

import math

import cv2
import numpy as np

from figureground.core.arrays import Array, Floats, Mask
from figureground.core.geometry import Box
from figureground.finishing.cutout import Cutout
from figureground.images.pixels import full_scale, in_depth_of

GRID = 224  # Cells across the object. A shadow is smooth, so it is drawn small and enlarged.
MAX_SLOPE = 0.55  # Seen from above, the line on which an object stands can rise this steeply.
POOL_STRENGTH = 0.9
# In shares of the object's width:
REACH = 0.12  # How far the shadow goes past the object, sideways and down.
CONTACT_GAP, POOL_GAP, POOL_LIFT = 0.012, 0.22, 0.04  # Heights above the ground at which each part has faded.
POOL_FRONT, POOL_DEPTH = 0.02, 0.14  # How far the pool lies before the object, and behind its front.
CONTACT_BLUR, POOL_BLUR = 0.006, (0.055, 0.02)  # The pool's is across and down.
_FAR = -1e4


def shadow_box(body: Box) -> Box:
    """The part of the canvas that an object's shadow can darken."""
    reach = math.ceil(REACH * body.width)
    return Box(body.x0 - reach, body.y0, body.x1 + reach, body.y1 + reach)


def _lower_hull(lowest: Array, present: Array) -> Array:
    """For each column, the row of the lower convex hull of the outline; far above where there is no object."""
    points = np.stack([np.arange(len(lowest)), lowest], axis=1)[present]
    # With two corners far above, the hull's other corners are those of its lower side.
    corners = np.vstack([points, [(points[0, 0] - 0.5, _FAR), (points[-1, 0] + 0.5, _FAR)]]).astype(np.float32)
    hull: Array = cv2.convexHull(corners)[:, 0]
    columns, rows = hull[np.argsort(hull[:, 0])].T
    return np.interp(np.arange(len(lowest)), columns, rows)


def _darkness(silhouette: Mask) -> Floats:
    """The object stands on those parts of its lower hull that are low and flat, and that its outline is near."""
    present, lowest = np.asarray(silhouette.any(axis=0)), len(silhouette) - 1 - silhouette[::-1].argmax(axis=0)
    hull, columns = _lower_hull(lowest, present), np.arange(len(lowest))
    ground = (hull - MAX_SLOPE * np.abs(columns[:, None] - columns)).max(axis=1)
    lift, gap = (ground - hull) / GRID, (ground - lowest) / GRID
    height = ((hull - np.arange(len(silhouette))[:, None]) / GRID).astype(np.float32)
    contact = present * np.exp(-gap / CONTACT_GAP) * (np.abs(height) < 1.5 * CONTACT_BLUR)
    pool = present * np.exp(-lift / POOL_LIFT) / (1 + np.square(gap / POOL_GAP))
    pool = pool * (height > -POOL_FRONT) * (1 - height / POOL_DEPTH).clip(0, 1)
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
    darkness: Array = in_depth_of(canvas, np.rint(_darkness(silhouette) * (strength * 255)).astype(np.uint8))
    top = max(0, int(darkness.any(axis=1).argmax()) - 1)
    box = box._replace(y0=box.y0 + round(top * box.height / size[1]))
    part = box.intersection(Box.of(canvas.shape))
    if not part.area:
        return
    darkness = cv2.resize(darkness[top:], box.shape[::-1], interpolation=cv2.INTER_LINEAR)[part.within(box).slices]
    under, full = canvas[part.slices], full_scale(canvas)
    if canvas.shape[2] == 3:
        cv2.multiply(under, cv2.cvtColor(cv2.bitwise_not(darkness), cv2.COLOR_GRAY2RGB), under, 1 / full)
    elif not under.any():
        under[..., 3] = darkness
    else:
        Cutout(part, np.zeros((*part.shape, 3), canvas.dtype), darkness).paste(canvas)
