"""Masks as run lengths and as polygons, and back."""

import cv2
import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.core.instance import Instance

_BRIDGE_SAMPLES = 300  # Points of each outline that are tried as the ends of a bridge.
_OVERSAMPLE, _OVERSAMPLE_UP_TO = 5, 500_000  # Outlines matter less in larger areas.


def runs_of(mask: Mask) -> list[int]:
    """Run lengths along the rows, starting with background."""
    changes = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
    return np.diff(changes, prepend=0, append=mask.size).tolist()


def from_runs(runs: list[int], shape: tuple[int, int]) -> Mask:
    if min(runs, default=0) < 0 or sum(runs) != shape[0] * shape[1]:
        raise InputError(f"a mask's run lengths do not add up to its size of {shape[1]} x {shape[0]}")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(shape)


def column_runs(region: Instance, frame: Box) -> list[int]:
    """Run lengths down the whole photo's columns, as COCO counts, without building the whole mask."""
    x, y = np.nonzero(np.diff(region.mask.T, axis=1, prepend=False, append=False))
    changes, counts = np.unique((x + region.extent.x0) * frame.height + y + region.extent.y0, return_counts=True)
    # A run that ends at the foot of one column and starts again at the head of the next is one run.
    return np.diff(changes[(counts == 1) & (changes < frame.area)], prepend=0, append=frame.area).tolist()


def coco_string(runs: list[int]) -> str:
    """COCO's code: from the fourth run on, differences to the last run of its kind, in signed groups of 5 bits."""
    code = bytearray()
    for index, run in enumerate(runs):
        value = run - runs[index - 2] if index > 2 else run
        while not -16 <= value < 16:
            code.append(48 + (value & 31 | 32))
            value >>= 5
        code.append(48 + (value & 31))
    return code.decode()


def coco_runs(code: str) -> list[int]:
    runs: list[int] = []
    value = bits = 0
    for group in (character - 48 for character in code.encode()):
        value, bits = value | (group & 31) << bits, bits + 5
        if bits > 64:
            raise InputError("a mask's run lengths are damaged")
        if not group & 32:
            runs.append(value - (group >> 4 & 1) * (1 << bits) + (runs[-2] if len(runs) > 2 else 0))
            value = bits = 0
    return runs


def bridged(ring: Array, other: Array) -> Array:
    """One outline that goes round both, joined there and back where they are nearest."""
    steps = [-(-len(points) // _BRIDGE_SAMPLES) for points in (ring, other)]
    offsets = ring[:: steps[0], None] - other[:: steps[1]]
    near, far = np.multiply(
        np.unravel_index(np.einsum("ijk,ijk->ij", offsets, offsets).argmin(), offsets.shape[:2]), steps
    )
    return np.vstack([ring[: near + 1], other[far:], other[: far + 1], ring[near:]])


def joined(rings: list[Array]) -> Array:
    """All outlines as one. Those nearest to the first join it first, which keeps the bridges short."""
    whole, *rest = rings
    for other in sorted(rest, key=lambda ring: np.square(ring.mean(axis=0) - rings[0].mean(axis=0)).sum()):
        whole = bridged(whole, other)
    return whole


def _corners(ring: Array) -> Array:
    """The ring without repeated points and points in the middle of straight stretches; at least three."""
    moves = (ring != np.roll(ring, 1, axis=0)).any(axis=1)
    ring = ring[moves] if moves.any() else ring[:1]
    ring = ring[(2 * ring != np.roll(ring, 1, axis=0) + np.roll(ring, -1, axis=0)).any(axis=1) | (len(ring) < 3)]
    return np.resize(ring, (max(len(ring), 3), 2))


def outlines(region: Instance, *, through_centres: bool, single: bool = False) -> list[Array]:
    """A polygon for each part, with its holes joined to it; with `single`, one polygon for all.

    `through_centres` suits readers that fill a polygon together with its outline, as OpenCV and Pillow do.
    Otherwise the polygon runs between pixels, as COCO's tools expect.
    """
    if not region.mask.any():
        return []
    mask = region.mask if through_centres else region.mask.repeat(2, axis=0).repeat(2, axis=1)
    contours, tree = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    parts: dict[int, list[Array]] = {}
    for index in sorted(range(len(contours)), key=lambda index: (tree[0, index, 3] >= 0, -len(contours[index]))):
        ring = contours[index][:, 0].astype(np.int64)
        parent = tree[0, index, 3]
        parts.setdefault(index if parent < 0 else parent, []).append(ring if through_centres else (ring + 1) // 2)
    rings = [joined(part) for part in parts.values()]
    return [_corners(ring) + region.extent[:2] for ring in ([joined(rings)] if single else rings)]


def filled(rings: list[list[float]], frame: Box, *, through_centres: bool) -> Instance:
    """The pixels inside any of the rings. See `outlines` for the two conventions."""
    polygons = [np.reshape(ring, (-1, 2)) for ring in rings if ring]
    points = np.vstack(polygons or [np.zeros((1, 2))])
    box = Box(*np.floor(points.min(axis=0)).astype(int).tolist(), *(points.max(axis=0) + 2).astype(int).tolist())
    box = box.intersection(frame)
    zoom = 1 if through_centres or box.area > _OVERSAMPLE_UP_TO else _OVERSAMPLE
    canvas = np.zeros((box.height * zoom, box.width * zoom), np.uint8)
    for polygon in polygons if box.area else []:
        corners = (polygon - box[:2]) * zoom - (0 if through_centres else 0.51)
        cv2.fillPoly(canvas, [np.rint(corners).astype(np.int32)], (1,))
    return Instance.trimmed(canvas[zoom // 2 :: zoom, zoom // 2 :: zoom] > 0, box)
