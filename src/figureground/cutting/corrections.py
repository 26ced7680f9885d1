"""Keeping a correction to the part that it points at."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Mask
from figureground.core.geometry import Box, bounding_box, reframe
from figureground.core.morphology import dilate, opening
from figureground.core.resampling import resize, resize_part
from figureground.cutting.hints import DROP, KEEP, shrunk
from figureground.cutting.segmenter import Prediction

GRID_SIDE = 640  # Changes are chosen on at most this many pixels squared, which is finer than any method looks.
LONGEST_GRID = 32_000  # OpenCV warps nothing longer than 2 ** 15.
SIDE = 160  # Lengths below are in cells of a grid of this many squared, laid over the window.
SIMILAR = 25  # In each of R, G and B: what counts as the colour under a hint.
MIN_DEPTH, MAX_DEPTH = 5, 48  # How deep in an error a hint spreads over its colour, and how far.
MAX_SPREADING = 16  # More separate marks than this are a drawing, and mean only their own pixels.
SOFT_EDGE = 4  # How far a part's hair or blur may reach past its mask.
OUTLINE_SLACK = 1.5  # How far drawing an outline at full size may move it.
CONTEXT = 4  # What drawing it needs to see on each side.
CLICK_SIDE = 2  # Pixels. A longer mark is a stroke.
STROKE_REACH = 1.5  # Of its length: a stroke across a quarter of a part's width reaches all of the part.
FAR_SHARE = 0.1  # So much of a part may lie out of a stroke's reach, as a thin end does.


class Change(NamedTuple):
    """On the grid: where hints of one kind let the mask follow the proposal, and what they take for its colour."""

    mark: int
    allowed: Mask
    spread: Mask


def _touching(region: Mask, seeds: Mask) -> Mask:
    """The connected parts of `region` that hold a seed."""
    box, touching = bounding_box(region) or Box(0, 0, 1, 1), np.zeros(region.shape, bool)
    count, parts = cv2.connectedComponents(region[box.slices].view(np.uint8), connectivity=4)
    held = np.bincount(parts[seeds[box.slices] & region[box.slices]], minlength=count) > 0
    touching[box.slices] = held.take(parts.view(np.int32))
    return touching


def _mark_boxes(seeds: Mask) -> list[Box]:
    """The bounds of each separate click or stroke."""
    outlines = cv2.findContours(seeds.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [Box(x, y, x + width, y + height) for x, y, width, height in map(cv2.boundingRect, outlines)]


def _distance_to(mask: Mask) -> Array:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)


def _same_colour(rgb: RGB, seeds: Mask, right: Mask, unit: float) -> Mask:
    """The pixels of each hint's colour that are nearer to it than anything that is already `right`.

    People point at the middle of an error, and a method that is sure of itself may give way only at the point.
    """
    spread = np.zeros(seeds.shape, bool)
    marks, reach = _mark_boxes(seeds & ~right), round(MAX_DEPTH * unit)
    for mark in marks if len(marks) <= MAX_SPREADING else []:
        near = mark.with_halo(reach, seeds.shape)
        own = reframe(seeds[mark.slices], mark, near)
        distance = _distance_to(own)
        if (depth := distance[right[near.slices]].min(initial=reach)) > MIN_DEPTH * unit:
            colours: Array = cv2.blur(rgb[near.slices], (2 * round(unit) + 1,) * 2)
            colour = np.median(colours[own], axis=0)
            spread[near.slices] |= (distance <= depth) & (cv2.inRange(colours, colour - SIMILAR, colour + SIMILAR) > 0)
    # Blurring mixes the colours along an outline, which would leave a rim standing there.
    rim = round(unit) + 1
    return spread | (dilate(spread, rim) & dilate(right, rim))


def _pointed_at(change: Mask, seeds: Mask, cell: int) -> Mask:
    """The parts of a `change` that the seeds lie in."""
    # A sliver along the outline would link the hinted part to changes far away.
    bodies = opening(change, cell)
    lonely = seeds & ~dilate(bodies, cell)
    parts = bodies | _touching(change, lonely) if lonely.any() else bodies
    return dilate(_touching(parts, dilate(seeds, cell)), 2 * cell) & change


def _in_proportion(change: Mask, seeds: Mask) -> Mask:
    """A `change` less the parts that are far larger than the strokes in them. A click takes a part of any size.

    Of such a part, a stroke changes only what lies within its own width.
    """
    marks = _mark_boxes(seeds)
    strokes = [mark for mark in marks if max(mark.shape) > CLICK_SIDE]
    if not strokes:
        return change
    far, clicks = change.copy(), seeds.copy()
    for mark in strokes:
        far[mark.with_halo(round(STROKE_REACH * math.hypot(*mark.shape)), far.shape).slices] = False
        clicks[mark.slices] = False
    if not far.any():
        return change
    count, parts = cv2.connectedComponents(change.view(np.uint8))
    sizes, far_sizes, clicked = (np.bincount(parts[pixels], minlength=count) for pixels in (change, far, clicks))
    whole = (far_sizes <= FAR_SHARE * sizes) | (clicked > 0)
    result = change & whole.take(parts.view(np.int32))
    for mark in strokes if len(strokes) <= MAX_SPREADING else []:
        width = 2 * _distance_to(~np.pad(seeds[mark.slices], 1)).max()
        near = mark.with_halo(math.ceil(width), seeds.shape)
        result[near.slices] |= change[near.slices] & (_distance_to(reframe(seeds[mark.slices], mark, near)) <= width)
    return result


class Correction:
    """What new hints change in a mask. That is decided on a grid, so only the changed part is visited at full size.

    The arguments cover a window: its colours, its present mask, and the marks of the new hints.
    """

    def __init__(self, rgb: RGB, before: Mask, marks: Array) -> None:
        self._rgb, self._frame = rgb, Box.of(before.shape)
        scale = min(1, GRID_SIDE / before.size**0.5)
        self.grid = tuple(min(max(1, round(scale * size)), LONGEST_GRID) for size in before.shape)
        self._unit = math.prod(self.grid) ** 0.5 / SIDE
        self._cell = max(1, round(self._unit / 2))
        cover, marks = resize(before * np.uint8(255), self.grid), shrunk(marks, self.grid)
        # A cell is right only if all of it is, so that a hint finds a speck or a wire that is finer than the grid.
        kinds = (KEEP, marks == KEEP, cover == 255), (DROP, marks == DROP, cover == 0)
        self._kinds = [
            (mark, seeds, right) for mark, seeds, right in kinds if (dilate(seeds, 3 * self._cell) & ~right).any()
        ]

    @property
    def is_needed(self) -> bool:
        """Whether anything at or beside the hints disagrees with them."""
        return bool(self._kinds)

    def changes(self, proposal: Mask) -> list[Change]:
        """Of a method's new `proposal` on the grid, the changes that a hint of their kind points at."""
        rgb, changes = resize(self._rgb, self.grid), []
        for mark, seeds, right in self._kinds:
            spread = _same_colour(rgb, seeds, right, self._unit)
            offered = (spread | (proposal if mark == KEEP else ~proposal)) & ~right
            taken = _in_proportion(_pointed_at(offered, seeds, self._cell), seeds)
            # At full size the outline may lie a little further out, but not in what was declined.
            allowed = taken | (dilate(taken, math.ceil(OUTLINE_SLACK * self._unit)) & ~offered)
            changes.append(Change(mark, allowed, spread))
        return changes

    def _enlarged(self, cells: Mask, part: Box, shape: tuple[int, ...]) -> Mask:
        """The cells over a part of the window, at another size."""
        edges = np.multiply(part, (self.grid[1] / self._frame.width, self.grid[0] / self._frame.height) * 2)
        return resize_part(cells * np.uint8(255), edges, shape) > 127

    def focus(self, changes: Sequence[Change], prediction: Prediction) -> tuple[Box, Prediction] | None:
        """The part of the window that holds the changes, and a prediction for it that has no outline far from them."""
        allowed = np.any([change.allowed for change in changes], axis=0)
        near = dilate(allowed, math.ceil((SOFT_EDGE + CONTEXT) * self._unit))
        if not (bounds := bounding_box(near)):
            return None
        scale = self._frame.width / self.grid[1], self._frame.height / self.grid[0]
        part = bounds.scaled(*scale).intersection(self._frame)
        cropped = prediction.on(part, self._frame)
        probability, near = cropped.probability, self._enlarged(near, part, cropped.probability.shape)
        rim = probability[dilate(near, 1) & ~near]
        flat = np.uint8(255 if rim.size and rim.mean() > 127 else 0)
        return part, replace(cropped, probability=np.where(near, probability, flat))

    def applied(self, changes: Sequence[Change], part: Box, before: Mask, proposal: Mask) -> Mask:
        """The corrected mask of that part, from its present mask and the proposal at full size."""
        result = before
        for mark, allowed, spread in changes:
            wanted = proposal if mark == KEEP else ~proposal
            if spread.any():
                wanted = wanted | self._enlarged(spread, part, part.shape)
            changed = wanted & self._enlarged(allowed, part, part.shape)
            result = result | changed if mark == KEEP else result & ~changed
        return result


def merge_alpha(mask: Mask, before: Mask, alpha: Array, proposal: Mask, proposed_alpha: Array, window: Box) -> None:
    """Bring `alpha` up to a corrected mask: it takes the proposal's where that was taken, and near there.

    The arrays cover one part of the `window`.
    """
    changed = mask != before
    near = dilate(changed, math.ceil(SOFT_EDGE * window.area**0.5 / SIDE))
    np.copyto(alpha, mask * np.uint8(255), where=changed)
    np.copyto(alpha, proposed_alpha, where=near & (mask == proposal))


def with_room(box: Box, needed: Box, frame: Box) -> Box:
    """A box that had to grow to `needed` for a hint, with room on those sides for the rest of the hinted part.

    People point at the middle of a missing part, so it goes on at least as far again, and often further.
    """
    steps = [new - old for old, new in zip(box, needed, strict=True)]
    room = [math.copysign(max(box.shape) // 2, step) if step else 0 for step in steps]
    return Box(*(new + step + int(more) for new, step, more in zip(needed, steps, room, strict=True))).intersection(
        frame
    )
