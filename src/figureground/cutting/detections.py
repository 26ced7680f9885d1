"""Boxes as detectors give them. Their libraries are recognised by their attributes, and are not imported."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from figureground.core.errors import InputError
from figureground.core.geometry import Box, BoxLike, parse_box, parse_numbers

BoxesLike = Iterable[BoxLike] | Any
"""A list or an N x 4 array of boxes, supervision's `Detections` or Ultralytics' `Results`."""


@dataclass(frozen=True)
class Detection:
    """A box in a photo, or None for one that is empty or off it, with its class and tracker id if it has them."""

    box: Box | None
    label: str | None = None
    id: int | None = None


def is_ultralytics(boxes: Any) -> bool:
    return hasattr(boxes, "orig_shape") and hasattr(boxes, "names")


def single(boxes: Any) -> Any:
    """Ultralytics answers even one photo with a list of `Results`."""
    if not (isinstance(boxes, list | tuple) and boxes and is_ultralytics(boxes[0])):
        return boxes
    if len(boxes) > 1:
        raise InputError(f"these are a detector's results for {len(boxes)} photos; pass those for this photo alone")
    return boxes[0]


def _listed(values: Any) -> Any:
    return values.tolist() if hasattr(values, "tolist") else values


def _columns(boxes: Any, frame: Box) -> tuple[Any, Any, Any]:
    """The corners, and the labels and the ids or None."""
    if is_ultralytics(boxes):
        rows, columns = boxes.orig_shape
        if (rows, columns) != frame.shape:
            raise InputError(
                f"the detector saw {columns} x {rows} pixels, but the photo is {frame.width} x {frame.height}"
            )
        found = boxes.obb if boxes.boxes is None else boxes.boxes
        if found is None:
            raise InputError("the detector's results hold no boxes")
        return found.xyxy, [boxes.names[int(number)] for number in found.cls], found.id
    if hasattr(boxes, "tracker_id"):
        return boxes.xyxy, boxes.data.get("class_name", boxes.class_id), boxes.tracker_id
    return getattr(boxes, "xyxy", boxes), None, None


def _box_or_none(corners: list[float], frame: Box) -> Box | None:
    try:
        return parse_box(corners, frame)
    except InputError:
        return None


def parse_detections(boxes: BoxesLike, frame: Box) -> list[Detection]:
    """Check the user's boxes against the photo's `frame`."""
    rows, labels, ids = map(_listed, _columns(single(boxes), frame))
    if isinstance(rows, str) or not isinstance(rows, Iterable):
        raise InputError(f"boxes must be a list of boxes, not {boxes!r}")
    rows = list(rows)
    if rows and isinstance(rows[0], Real):
        raise InputError("each of the boxes must be the numbers X0,Y0,X1,Y1; for one box, pass [box]")
    corners = [parse_numbers(row, "X0,Y0,X1,Y1", "each of the boxes") for row in rows]
    found = [_box_or_none(each, frame) for each in corners]
    # Detectors let a normalised box stick out of the photo a little.
    if any(found) and min(frame.shape) > 2 and max(map(max, corners)) < 1.5:
        raise InputError("the boxes look normalised to 0..1; multiply x by the photo's width and y by its height")
    labels, ids = ([None] * len(found) if column is None else column for column in (labels, ids))
    return [
        Detection(box, None if label is None else str(label), None if id is None else int(id))
        for box, label, id in zip(found, labels, ids, strict=True)
    ]
