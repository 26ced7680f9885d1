"""Keeping a correction to the part that it points at."""

import cv2
import numpy as np

from figureground.core.arrays import RGB, Array, Mask
from figureground.core.geometry import Box, bounding_box, reframe
from figureground.core.morphology import dilate, opening
from figureground.cutting.hints import DROP, KEEP
from figureground.images.photo import strips

SIDE = 160  # Lengths below are in cells of a grid of this many squared, laid over the window.
SIMILAR = 25  # In each of R, G and B: what counts as the colour under a hint.
MIN_DEPTH, MAX_DEPTH = 5, 48  # How deep in an error a hint spreads over its colour, and how far.
MAX_SPREADING = 16  # More separate marks than this are a drawing, and mean only their own pixels.


def _touching(region: Mask, seeds: Mask) -> Mask:
    """The connected parts of `region` that hold a seed."""
    box, touching = bounding_box(region) or Box(0, 0, 1, 1), np.zeros(region.shape, bool)
    count, parts = cv2.connectedComponents(region[box.slices].view(np.uint8), connectivity=4)
    held = np.bincount(parts[seeds[box.slices] & region[box.slices]], minlength=count) > 0
    for rows in strips(parts.shape):
        touching[box.slices][rows] = held.take(parts[rows].view(np.int32))
    return touching


def _same_colour(rgb: RGB, seeds: Mask, right: Mask, unit: float) -> Mask:
    """The pixels of each hint's colour that are nearer to it than anything that is already `right`.

    People point at the middle of an error, and a method that is sure of itself may give way only at the point.
    """
    spread = np.zeros(seeds.shape, bool)
    marks = cv2.findContours((seeds & ~right).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    for x, y, width, height in map(cv2.boundingRect, marks if len(marks) <= MAX_SPREADING else []):
        mark, reach = Box(x, y, x + width, y + height), round(MAX_DEPTH * unit)
        near = mark.with_halo(reach, seeds.shape)
        own = reframe(seeds[mark.slices], mark, near)
        distance = cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L2, 5)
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


def apply_locally(rgb: RGB, before: Mask, proposal: Mask, marks: Array) -> Mask:
    """Take from a method's new `proposal` only the changes that are connected to a hint of their kind."""
    unit = before.size**0.5 / SIDE
    result = before.copy()
    for mark in (KEEP, DROP):
        if (seeds := marks == mark).any():
            was, now = (before, proposal) if mark == KEEP else (~before, ~proposal)
            change = (now | _same_colour(rgb, seeds, was, unit)) & ~was
            np.copyto(result, mark == KEEP, where=_pointed_at(change, seeds, max(1, round(unit / 2))))
    return result
