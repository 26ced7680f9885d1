"""Masks as run lengths and as polygons, and back."""

from typing import Any

import cv2
import numpy as np

from figureground.core.arrays import Array, Mask
from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.core.instance import Instance

MIN_POLYGON_IOU = 0.98
TOLERANCES = (1.0, 0.75, 0.5, 0.3)  # Pixels; tried in turn where none is given.
_READER_ERROR = 0.12  # Pixels by which a reader may move an outline; pycocotools rounds to fifths.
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


def column_runs(instance: Instance, frame: Box) -> list[int]:
    """Run lengths down the whole photo's columns, as COCO counts, without building the whole mask."""
    rows, columns = instance.mask.shape
    padded = np.zeros((rows + 2, columns), bool)
    padded[1:-1] = instance.mask
    y, x = np.divmod(np.flatnonzero(padded[1:] != padded[:-1]), max(1, columns))
    changes, counts = np.unique((x + instance.extent.x0) * frame.height + y + instance.extent.y0, return_counts=True)
    # A run that ends at the foot of one column and starts again at the head of the next is one run.
    return np.diff(changes[(counts == 1) & (changes < frame.area)], prepend=0, append=frame.area).tolist()


def coco_string(runs: list[int]) -> str:
    """COCO's code: from the fourth run on, differences to the last run of its kind, in signed groups of 5 bits."""
    values = np.array(runs, np.int64)
    values[3:] -= values[1:-2].copy()
    bits = int(np.abs(values).max(initial=0)).bit_length() + 1
    rests = values[:, None] >> np.arange(0, bits, 5)
    goes_on = (rests < -16) | (rests >= 16)
    needed = np.ones(rests.shape, bool)
    needed[:, 1:] = goes_on[:, :-1]
    return (48 + (rests & 31 | goes_on << 5))[needed].astype(np.uint8).tobytes().decode()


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


def to_rle(instance: Instance, frame: Box) -> dict[str, Any]:
    """The mask on a photo of size `frame` as COCO's compressed run lengths, which pycocotools reads."""
    return {"size": list(frame.shape), "counts": coco_string(column_runs(instance, frame))}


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


def _traced(mask: Mask, through_centres: bool) -> list[list[Array]]:
    """For each part, its outline and those of its holes. Between pixels, they are on a grid twice as fine."""
    mask = mask if through_centres else mask.repeat(2, axis=0).repeat(2, axis=1)
    contours, tree = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    parts: dict[int, list[Array]] = {}
    for index in sorted(range(len(contours)), key=lambda index: (tree[0, index, 3] >= 0, -len(contours[index]))):
        parent = tree[0, index, 3]
        parts.setdefault(index if parent < 0 else parent, []).append(contours[index][:, 0].astype(np.int64))
    return list(parts.values())


def _simplified(ring: Array, tolerance: float, through_centres: bool) -> Array:
    """A traced ring in pixels, by Douglas and Peucker's method. One too small to simplify stays exact."""
    exact = ring if through_centres else (ring + 1) // 2
    if not tolerance:
        return exact
    # The midpoints of the pixels' edges follow a slope evenly, where their corners zigzag.
    points = (
        exact if through_centres else (exact + np.roll(exact, 1, axis=0))[(exact != np.roll(exact, 1, 0)).any(1)] / 2
    )
    fewer = cv2.approxPolyDP(points.astype(np.float32), tolerance, closed=True)[:, 0].astype(points.dtype)
    return fewer if 3 <= len(fewer) < len(_corners(exact)) else exact


def _centres_inside(polygons: list[Array], shape: tuple[int, ...]) -> Mask:
    """The pixels whose centres lie inside, by counting the edges above each."""
    starts, ends = np.vstack(polygons) - 0.5, np.vstack([np.roll(each, -1, axis=0) for each in polygons]) - 0.5
    first, stop = np.ceil(np.sort([starts[:, 0], ends[:, 0]], axis=0)).clip(0, shape[1]).astype(int)
    edge = np.repeat(np.arange(len(starts)), stop - first)
    column = first[edge] + np.arange(len(edge)) - np.searchsorted(edge, edge)
    (x0, y0), (x1, y1) = starts[edge].T, ends[edge].T
    row = np.ceil(y0 + (column - x0) * (y1 - y0) / (x1 - x0)).clip(0, shape[0]).astype(int)
    crossings = np.zeros((shape[1], shape[0] + 1), bool)
    np.logical_xor.at(crossings, (column, row), True)
    return np.logical_xor.accumulate(crossings, axis=1)[:, :-1].T


def _lowest_iou(polygons: list[Array], instance: Instance, through_centres: bool) -> float:
    """Of the mask and its polygons as a reader fills them. A pixel that readers may differ on counts as wrong."""
    mask, extent = instance.mask, instance.extent
    if through_centres:
        fills = [filled([each.ravel().tolist() for each in polygons], extent, through_centres=True).on(extent)]
    else:
        shifts = ((0, _READER_ERROR), (0, -_READER_ERROR), (_READER_ERROR, 0), (-_READER_ERROR, 0))
        fills = [_centres_inside([each - extent[:2] + shift for each in polygons], mask.shape) for shift in shifts]
    return np.count_nonzero(np.logical_and.reduce([mask, *fills])) / np.count_nonzero(
        np.logical_or.reduce([mask, *fills])
    )


def to_polygons(
    instance: Instance, tolerance: float | None = 1.0, *, through_centres: bool = False, single: bool = False
) -> list[Array]:
    """A polygon of N x 2 points for each part of the mask, with its holes joined to it by bridges of no width.

    Parameters
    ----------
    tolerance : float or None
        How many pixels the polygon may stray from the outline; 0 is exact. None takes the largest, up to 1, that
        keeps its IoU with the mask above 0.98.
    through_centres : bool
        For readers that fill a polygon together with its outline, as OpenCV and Pillow do. Otherwise the polygon
        runs between pixels, as COCO's tools expect.
    single : bool
        Join all parts into one polygon.
    """
    if tolerance is not None and not 0 <= tolerance < np.inf:
        raise InputError(f"tolerance must be a number of pixels, 0 or more, not {tolerance!r}")
    if not instance.mask.any():
        return []
    parts, extent = _traced(instance.mask, through_centres), instance.extent
    for tried in (*TOLERANCES, 0) if tolerance is None else (tolerance,):
        rings = [joined([_simplified(ring, tried, through_centres) for ring in part]) for part in parts]
        polygons = [_corners(ring) + extent[:2] for ring in ([joined(rings)] if single else rings)]
        if tolerance is None and tried and _lowest_iou(polygons, instance, through_centres) > MIN_POLYGON_IOU:
            break
    return polygons


def filled(rings: list[list[float]], frame: Box, *, through_centres: bool) -> Instance:
    """The pixels inside any of the rings. See `to_polygons` for the two conventions."""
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
