"""Where the object goes on the canvas, and how large."""

import math
from typing import NamedTuple

import numpy as np

from figureground.core.arrays import Mask
from figureground.core.geometry import Box, bounding_box
from figureground.finishing.cutout import Cutout
from figureground.finishing.shadow import shadow_box
from figureground.finishing.style import CheckedStyle
from figureground.images.pixels import full_scale

FAINT = 0.1  # Alpha below this has no say in the object's size.
EDGE_SLACK = 0.003  # Of the photo's side, and at least 2 pixels: a mask that ends this near the edge reaches it.
PROBE_DEPTH = 0.03  # Of the object's size: how far inside the edge its width is measured again.
MIN_CONTACT = 0.04  # Of the object's side: less than this at the edge is a tip.
MIN_WIDTH_RATIO = 0.6  # An outline that only grazes the edge is much narrower there than just inside.
MAX_OVERFLOW = 0.25  # The share of an object that may leave the canvas, by a side at which it is cut off anyway.


class Sides(NamedTuple):
    left: bool = False
    top: bool = False
    right: bool = False
    bottom: bool = False


class Layout(NamedTuple):
    """The `canvas`; the part of the photo that is the object's `body`; and the `place` on the canvas for that."""

    canvas: Box
    body: Box
    place: Box
    cut_off: Sides

    def placed(self, box: Box) -> Box:
        """Where another part of the photo goes."""
        scale = np.divide(self.place.shape, self.body.shape)[::-1].tolist() * 2
        corners = np.rint(np.multiply(box.within(self.body), scale)).astype(int).tolist()
        return Box(*corners).moved(self.place.x0, self.place.y0)


def _cut_depth(mask: Mask, gap: int, slack: int) -> int | None:
    """If a mask, whose first row is `gap` from the photo's edge, is cut off there: the row from which it is solid."""
    if gap > slack:
        return None
    start = min(slack - gap, len(mask) // 8)
    widths = np.count_nonzero(mask[: start + 1], axis=1)
    inside = np.count_nonzero(mask[min(start + math.ceil(PROBE_DEPTH * max(mask.shape)), len(mask) - 1)])
    if widths.max() < max(MIN_CONTACT * mask.shape[1], MIN_WIDTH_RATIO * inside):
        return None
    return int(np.argmax(widths >= 0.9 * widths.max()))


def body_of(cutout: Cutout, frame: Box) -> tuple[Box, Sides]:
    """The bounds of the object, and the edges of the photo that cut it off."""
    mask = cutout.alpha > int(FAINT * full_scale(cutout.alpha))
    if not (tight := bounding_box(mask)):
        return cutout.box, Sides()
    mask, box = mask[tight.slices], tight.moved(cutout.box.x0, cutout.box.y0)
    slack = max(2, round(EDGE_SLACK * max(frame.shape)))
    views, gaps = (mask.T, mask, mask.T[::-1], mask[::-1]), np.abs(np.subtract(box, frame))
    depths = [_cut_depth(view, gap, slack) for view, gap in zip(views, gaps.tolist(), strict=True)]
    left, top, right, bottom = (depth or 0 for depth in depths)
    body = Box(box.x0 + left, box.y0 + top, box.x1 - right, box.y1 - bottom)
    return body, Sides(*(depth is not None for depth in depths))


def _scale(sizes: tuple[int, int], canvas: tuple[int, int], rooms: list[float], cut_off: Sides, limit: float) -> float:
    """The largest scale up to `limit` at which the object has room, unless it has to reach two opposite edges."""
    fitting = [room / size for room, size in zip(rooms, sizes, strict=True)]
    spanning = [canvas[axis] / sizes[axis] for axis in (0, 1) if cut_off[axis] and cut_off[axis + 2]]
    allowed = [fitting[axis] / (1 - MAX_OVERFLOW * (cut_off[axis] or cut_off[axis + 2])) for axis in (0, 1)]
    for span in sorted(spanning, reverse=True):
        if span <= min(*allowed, limit):
            return span
    return min(*fitting, limit)


def _on_canvas(body: Box, cut_off: Sides, canvas: tuple[int, int], style: CheckedStyle) -> Box:
    sizes, margin = (body.width, body.height), style.padding + style.outline
    rooms: list[float] = []
    for axis, side in enumerate(canvas):
        free = (not cut_off[axis]) + (not cut_off[axis + 2])
        rooms.append(max(1, min(side - free * margin, side * (style.fill if style.fill and free else 1))))
    scale = _scale(sizes, canvas, rooms, cut_off, math.inf if style.fill else 1)
    width, height = (max(1, round(size * scale)) for size in sizes)

    def start(axis: int, size: int) -> int:
        first, last, spare = cut_off[axis], cut_off[axis + 2], canvas[axis] - size
        if first == last:
            return spare if first and axis == 1 and spare > 0 else spare // 2  # Between two edges, it stands.
        gap = max(spare, canvas[axis] - round(rooms[axis]))  # What overflows leaves by the side that is cut off.
        return spare - gap if first else gap

    return Box(0, 0, width, height).moved(start(0, width), start(1, height))


def lay_out(cutout: Cutout, frame: Box, style: CheckedStyle) -> Layout:
    """Frame the cut-out of a photo of size `frame`."""
    if not cutout.box.area:
        return Layout(Box(0, 0, *style.canvas) if style.canvas else frame, frame, frame, Sides())
    framed = style.canvas is not None or style.fill is not None
    body, cut_off = body_of(cutout, frame) if framed or style.shadow else (cutout.box, Sides())
    if style.crop and style.canvas is None:
        outer = cutout.box.grown(style.outline, style.outline)
        if style.shadow and not cut_off.bottom:
            outer = outer.union(shadow_box(body.grown(style.outline, style.outline)))
        if style.fill:
            outer = outer.union(body.grown(*(round(size * (1 / style.fill - 1) / 2) for size in body.shape[::-1])))
        outer = outer.grown(style.padding, style.padding)
        return Layout(Box.of(outer.shape), body, body.within(outer), cut_off)
    if not framed:
        return Layout(frame, body, body, cut_off)
    canvas = style.canvas or (frame.width, frame.height)
    return Layout(Box(0, 0, *canvas), body, _on_canvas(body, cut_off, canvas, style), cut_off)
