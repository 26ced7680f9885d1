"""`cut_many` and `segment`: several boxes of one photo."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from figureground.core.errors import InputError, check_choice
from figureground.core.files import PathLike
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.parallel import parallel_map
from figureground.cutting.api import open_session
from figureground.cutting.detections import BoxesLike, Detection, is_ultralytics, parse_detections, single
from figureground.cutting.overlaps import resolve_overlaps
from figureground.cutting.prompt import SELECTIONS, Prompt
from figureground.cutting.result import Cut
from figureground.cutting.session import Result, Session
from figureground.images import ImageLike

PARALLEL_FROM = 8  # Boxes. Fewer do not repay loading the network again for single threads.


def empty_result(origin: str) -> Result:
    """An empty mask with confidence 0. Its box is one pixel, so that it costs nothing on any photo."""
    box, mask = Box(0, 0, 1, 1), np.zeros((1, 1), bool)
    mask.flags.writeable = False
    return Result(Prompt(box), Instance(box, mask, np.zeros((1, 1), np.uint8), 0.0), origin)


def cut_boxes(
    session: Session, detections: Sequence[Detection], *, select: str = "auto", independent: bool = False
) -> list[Result]:
    """A result for each detection, with its label and id. The options are those of `cut_many`."""

    def cut(detection: Detection) -> Result:
        box = detection.box
        result = session.cut(Prompt(box, select=select)) if box else empty_result("the box is empty or off the photo")
        return replace(result, instance=replace(result.instance, label=detection.label, id=detection.id))

    results = list(parallel_map(cut, detections, 1 if len(detections) < PARALLEL_FROM else None))
    return results if independent else resolve_overlaps(results)


def cut_many(
    image: ImageLike,
    boxes: BoxesLike,
    *,
    method: str | None = None,
    quality: str = "fine",
    model: PathLike | None = None,
    select: str = "auto",
    independent: bool = False,
) -> list[Cut]:
    """Cut each of several boxes from one photo, which is decoded once.

    Parameters
    ----------
    image : path, bytes, binary file, Pillow image, array or Photo
        The photo.
    boxes : list or N x 4 array of (x0, y0, x1, y1), supervision's Detections, or Ultralytics' Results
        In pixels. A box that is empty or off the photo gives an empty mask with confidence 0.
    method, quality, model, select
        As for `cut`.
    independent : bool
        Cut each box as if it were the only one. By default, a mask leaves out the objects of the other boxes.

    Returns
    -------
    list of Cut
        In the order of the boxes. A detector's classes and tracker ids are in `cut.instance.label` and `.id`.
    """
    check_choice("select", select, SELECTIONS)
    session = open_session(image, method=method, quality=quality, model=model)
    detections = parse_detections(boxes, session.photo.frame)
    return [Cut(session, result) for result in cut_boxes(session, detections, select=select, independent=independent)]


def segment(
    image: ImageLike,
    detections: Any,
    *,
    method: str | None = None,
    quality: str = "fine",
    model: PathLike | None = None,
    independent: bool = False,
) -> Any:
    """Give a detector's boxes their masks.

    Parameters
    ----------
    image : path, bytes, binary file, Pillow image, array or Photo
        The photo. An array is RGB, not OpenCV's BGR.
    detections : supervision's Detections, or Ultralytics' Results
        Ultralytics' results are converted by supervision, which must then be installed.
    method, quality, model, independent
        As for `cut_many`.

    Returns
    -------
    supervision.Detections
        A copy with `mask` set, and each mask's expected IoU in `data["mask_confidence"]`. All else is unchanged.
    """
    session = open_session(image, method=method, quality=quality, model=model)
    frame, detections = session.photo.frame, single(detections)
    boxes = parse_detections(detections, frame)
    if is_ultralytics(detections):
        from supervision import Detections

        detections = Detections.from_ultralytics(detections)
    elif not hasattr(detections, "tracker_id"):
        raise InputError("segment takes supervision's Detections or Ultralytics' Results; for boxes, use cut_many")
    results = cut_boxes(session, boxes, select="one", independent=independent)
    masks = np.zeros((len(results), *frame.shape), bool)
    for mask, result in zip(masks, results, strict=True):
        result.instance.paint(mask, True)
    segmented = deepcopy(replace(detections, mask=None))
    segmented.mask = masks
    segmented.data["mask_confidence"] = np.array([result.confidence for result in results], np.float32)
    return segmented
