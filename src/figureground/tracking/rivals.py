"""Tracks that find the same thing: look-alikes that touch, or one that is hidden behind another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.geometry import Box
from figureground.core.resampling import resize_part
from figureground.discovery.outlines import EXCLUDED, bounds_of, box_iou
from figureground.tracking.search import centre_of
from figureground.tracking.target import Sighting, Target

Key = TypeVar("Key")
SOME, MOST = 0.3, 0.7  # Of one mask, held by another: they have run together, or they are of one object.
COMPARABLE = 0.4  # A track whose box is under this share of another's may be of a part of it, as a face of a person.
MERGED = 1.3  # A sighting whose box is this many times as large as any of its claimants expects holds more than one.
GRID = 48, 48  # On which two masks are compared.


def _mask_on(sighting: Sighting, box: Box) -> Mask:
    window = sighting.encoding.window
    scale = np.tile(np.divide(sighting.logits.shape, window.shape)[::-1], 2)
    padded = np.pad(sighting.logits, 1, constant_values=EXCLUDED)
    return resize_part(padded, np.multiply(box.within(window), scale) + 1, GRID) > 0


def _held(a: Sighting, b: Sighting) -> float:
    """The share of the second mask that lies in the first."""
    if not a.box.intersection(b.box).area:
        return 0.0
    inner = _mask_on(b, b.box)
    return float(np.count_nonzero(inner & _mask_on(a, b.box)) / (np.count_nonzero(inner) or 1))


def _distances(sighting: Sighting, box: Box) -> Array:
    """From the box's centre to each logit, in units of the box's size."""
    window, shape = sighting.encoding.window, sighting.logits.shape
    cells = (np.indices(shape)[::-1].transpose(1, 2, 0) + 0.5) * np.divide(window.shape, shape)[::-1] + window[:2]
    return np.linalg.norm((cells - centre_of(box)) / np.maximum(box.shape[::-1], 1), axis=2)


def _share(sighting: Sighting, own: Box, others: Sequence[Box]) -> Sighting | None:
    """The part of a sighting that is nearer to where its own object was expected than to the others."""
    nearest = _distances(sighting, own) <= np.min([_distances(sighting, box) for box in others], axis=0)
    logits = np.where(nearest, sighting.logits, EXCLUDED)
    box = bounds_of(logits, sighting.encoding.window)
    return box and replace(sighting, logits=logits, box=box)


def settle_claims(targets: Mapping[Key, Target], found: Mapping[Key, Sighting]) -> dict[Key, Sighting]:
    """A sighting of several objects is shared out. One of a single object goes to the track that expected it most."""
    expected = {key: targets[key].motion.expected for key in found}
    ranked = sorted(
        found, key=lambda key: (targets[key].hidden, -box_iou(found[key].box, expected[key]) - found[key].quality)
    )
    settled: dict[Key, Sighting | None] = {}
    for key in ranked:
        sighting = found[key]
        held = {other: share for other in ranked if other != key and (share := _held(sighting, found[other])) > SOME}
        rivals = [other for other, share in held.items() if min(share, _held(found[other], sighting)) > MOST]
        comparable = (expected[other] for other in held if expected[other].area > COMPARABLE * expected[key].area)
        near = [box for box in comparable if box.intersection(sighting.box).area]
        sighting = replace(sighting, crowded=bool(near))
        if near and sighting.box.area > MERGED * max(box.area for box in (expected[key], *near)):
            settled[key] = _share(sighting, expected[key], near)
        else:
            settled[key] = None if any(settled.get(other) for other in rivals) else sighting
    return {key: sighting for key, sighting in settled.items() if sighting}
