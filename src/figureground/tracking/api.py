"""`track`: the user's arguments are checked here, and trusted below."""

import os
from collections.abc import Callable, Iterator, Mapping

from figureground.core.arrays import Mask
from figureground.core.errors import InputError
from figureground.core.files import PathLike
from figureground.core.geometry import Box, BoxLike
from figureground.core.instance import Instance
from figureground.core.masks import as_array, parse_mask
from figureground.cutting import Cut
from figureground.cutting.detections import BoxesLike, Detection, parse_detections
from figureground.cutting.segmenter import Segmenter, make_segmenter
from figureground.tracking.clip import Clip
from figureground.tracking.reading import open_clip
from figureground.tracking.run import Run

Correction = BoxLike | Mask | Cut | None
Corrections = Mapping[int, Mapping[int, Correction]]


def _parse_correction(correction: Correction, frame: Box) -> Detection | Instance:
    if correction is None:
        return Detection(None)
    mask = correction.mask if isinstance(correction, Cut) else as_array(correction)
    if mask is None or mask.ndim < 2:
        return parse_detections([correction], frame)[0]
    return Instance.trimmed(parse_mask(mask, frame, "a correction's mask"), frame)


def plan_run(clip: Clip, segmenter: Segmenter, boxes: BoxesLike, frame: int, corrections: Corrections | None) -> Run:
    """The run that `track` would make of these arguments."""
    frame = clip.check_frame(frame)
    objects = parse_detections(boxes, clip.frame)
    prompts: dict[int, dict[int, Detection | Instance]] = {frame: dict(enumerate(objects))}
    corrections = {} if corrections is None else corrections
    if not isinstance(corrections, Mapping) or not all(isinstance(each, Mapping) for each in corrections.values()):
        raise InputError("corrections must be a dict of the form {frame: {index of the object: box or mask}}")
    for number, corrected in corrections.items():
        for index, correction in corrected.items():
            if index not in range(len(objects)):
                raise InputError(
                    f"frame {number} corrects object {index!r}, but there are {len(objects)} boxes, from 0"
                )
            prompts.setdefault(clip.check_frame(number), {})[int(index)] = _parse_correction(correction, clip.frame)
    return Run(clip, segmenter, objects, frame, prompts)


def track(
    video: PathLike | Clip,
    boxes: BoxesLike,
    *,
    frame: int = 0,
    corrections: Corrections | None = None,
    method: str | None = None,
    quality: str = "fast",
    model: PathLike | None = None,
    checkpoint: PathLike | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[list[Cut]]:
    """Follow objects through a video, forwards and backwards from the frame of their boxes.

    Parameters
    ----------
    video : path or Clip
        A video file, or a folder of frames.
    boxes : list or N x 4 array of (x0, y0, x1, y1), supervision's Detections, or Ultralytics' Results
        One for each object. A box that is empty or off the frame gives empty masks until it is corrected.
    frame : int
        The frame that the boxes are on, counted from 0.
    corrections : {frame: {index of the object: box, boolean mask, Cut or None}}, optional
        Each replaces that frame's mask, and tracking goes on from it, away from `frame`. None means out of sight.
    method, quality, model
        As for `cut`. They draw each frame's outline; the tracker's own network runs with every method.
        "fine" also makes the tracker look in more detail.
    checkpoint : path, optional
        A file that keeps the masks. A later call resumes from it, and redoes only what a new correction changes.
    progress : callable, optional
        Called with the frames tracked and their total.

    Yields
    ------
    list of Cut
        For each frame from the first, in the order of the boxes. An object that is out of sight has an empty mask
        and confidence 0. A cut holds its frame's pixels; `cut.instance` is much smaller to keep.
    """
    segmenter = make_segmenter(
        "network" if method is None else method, quality, None if model is None else os.fspath(model)
    )
    return plan_run(open_clip(video), segmenter, boxes, frame, corrections).cuts(checkpoint, progress)
