"""Keeping a correction to the part that it points at."""

import math

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Mask
from figureground.core.geometry import Box, bounding_box, reframe
from figureground.core.morphology import dilate, opening
from figureground.cutting.hints import DROP, KEEP
from figureground.images.pixels import strips

SIDE = 160  # Lengths below are in cells of a grid of this many squared, laid over the window.
SIMILAR = 25  # In each of R, G and B: what counts as the colour under a hint.
MIN_DEPTH, MAX_DEPTH = 5, 48  # How deep in an error a hint spreads over its colour, and how far.
MAX_SPREADING = 16  # More separate marks than this are a drawing, and mean only their own pixels.
SOFT_EDGE = 4  # How far a part's hair or blur may reach past its mask.
CLICK_SIDE = 2  # Pixels. A longer mark is a stroke.
STROKE_REACH = 1.5  # Of its length: a stroke across a quarter of a part's width reaches all of the part.
FAR_SHARE = 0.1  # So much of a part may lie out of a stroke's reach, as a thin end does.


def _touching(region: Mask, seeds: Mask) -> Mask:
    """The connected parts of `region` that hold a seed."""
    box, touching = bounding_box(region) or Box(0, 0, 1, 1), np.zeros(region.shape, bool)
    count, parts = cv2.connectedComponents(region[box.slices].view(np.uint8), connectivity=4)
    held = np.bincount(parts[seeds[box.slices] & region[box.slices]], minlength=count) > 0
    for rows in strips(parts.shape):
        touching[box.slices][rows] = held.take(parts[rows].view(np.int32))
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
    return spread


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


def apply_locally(rgb: RGB, before: Mask, proposal: Mask, marks: Array) -> Mask:
    """Take from a method's new `proposal` only the changes that a hint of their kind points at."""
    unit = before.size**0.5 / SIDE
    result = before.copy()
    for mark in (KEEP, DROP):
        if (seeds := marks == mark).any():
            was, now = (before, proposal) if mark == KEEP else (~before, ~proposal)
            change = (now | _same_colour(rgb, seeds, was, unit)) & ~was
            pointed_at = _pointed_at(change, seeds, max(1, round(unit / 2)))
            np.copyto(result, mark == KEEP, where=_in_proportion(pointed_at, seeds))
    return result


def merge_alpha(mask: Mask, before: Mask, old_alpha: Array, proposal: Mask, proposed_alpha: Array) -> Array:
    """Alpha for a corrected mask: the proposal's where that was taken and near there, and elsewhere the old one."""
    changed, alpha = mask != before, old_alpha.copy()
    if bounds := bounding_box(changed):
        reach = math.ceil(SOFT_EDGE * mask.size**0.5 / SIDE)
        near = bounds.with_halo(reach, mask.shape).slices
        np.copyto(alpha[near], mask[near] * np.uint8(255), where=changed[near])
        np.copyto(
            alpha[near], proposed_alpha[near], where=dilate(changed[near], reach) & (mask[near] == proposal[near])
        )
    return alpha


def with_room(box: Box, needed: Box, frame: Box) -> Box:
    """A box that had to grow to `needed` for a hint, with room on those sides for the rest of the hinted part.

    People point at the middle of a missing part, so it goes on at least as far again, and often further.
    """
    steps = [new - old for old, new in zip(box, needed, strict=True)]
    room = [math.copysign(max(box.shape) // 2, step) if step else 0 for step in steps]
    return Box(*(new + step + int(more) for new, step, more in zip(needed, steps, room, strict=True))).intersection(
        frame
    )
