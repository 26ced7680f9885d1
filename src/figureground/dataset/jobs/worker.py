"""The work on a part of a dataset: the same code in a local thread and on a Dask worker.

A worker reads photos and returns results. It writes nothing, so it needs no way to the job's folder.
"""

import os
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from figureground import discovery, images
from figureground.core.errors import InputError
from figureground.core.files import PathLike
from figureground.core.geometry import Box, parse_box
from figureground.core.instance import Instance
from figureground.core.parallel import single_threaded
from figureground.cutting import Cut, Prompt, Session
from figureground.cutting.detections import Detection
from figureground.cutting.many import cut_boxes, empty_result
from figureground.cutting.segmenter import Segmenter, make_segmenter
from figureground.dataset import storage
from figureground.dataset.output.overlaps import depth_order, masks_checksum
from figureground.dataset.placing import Placement
from figureground.dataset.reading import photo_bytes
from figureground.dataset.records import ROTATED, Annotation, Json
from figureground.dataset.store.results import NewMask, PhotoResult
from figureground.dataset.store.rows import AnnotationRecord, PhotoRecord, Picture, checksum, pack_mask, unpack_mask
from figureground.images import Photo

ROTATED_MARGIN = 0.15


@dataclass(frozen=True)
class CutOptions:
    """How a job's boxes are cut. The fields are as for `cut`."""

    method: str = "network"
    quality: str = "fine"
    model: str | None = None

    @classmethod
    def of(cls, method: str | None, quality: str, model: PathLike | None) -> "CutOptions":
        """From a user's arguments, which are checked."""
        options = cls("network" if method is None else method, quality, None if model is None else os.fspath(model))
        options.segmenter()
        return options

    def segmenter(self) -> Segmenter:
        return make_segmenter(self.method, self.quality, self.model)

    def described(self, segmenter: Segmenter, discovers: bool) -> Json:
        """All that a mask depends on besides its photo and its box."""
        specs = (*segmenter.specs, *(discovery.SPECS if discovers else ()))
        return vars(self) | {"weights": {spec.file: spec.checksum for spec in specs}}


@dataclass
class PhotoTask:
    """One photo to read and cut.

    Attributes
    ----------
    file : where it is
    annotations : those of the source
    done : the keys of those that have a mask, for each of the photo's pictures
    """

    photo: PhotoRecord
    file: str
    annotations: list[AnnotationRecord] = field(default_factory=list)
    done: dict[int | None, set[int]] = field(default_factory=dict)

    def uncut(self, picture: int | None) -> list[AnnotationRecord]:
        done = self.done.get(picture, set())
        return [row for row in self.annotations if row.shape.needs_cutting and row.key not in done]


@dataclass(frozen=True)
class Plan:
    """What holds for all of a run's photos. Without `cutting`, they are only read."""

    format: str
    cutting: CutOptions | None = None
    discovers: bool = False
    needs_depth: bool = False


def _cut_rotated(session: Session, points: list[float]) -> tuple[Instance, Cut]:
    """Turn the box upright, cut it, and turn the mask back."""
    photo, corners = session.photo, np.reshape(points, (4, 2)).astype(np.float32)
    around = parse_box([*corners.min(axis=0), *corners.max(axis=0)], photo.frame)
    width, height = (int(np.clip(round(np.hypot(*(corners[end] - corners[0]))), 1, sum(photo.frame))) for end in (1, 3))
    box = Box(0, 0, width, height).moved(*(1 + round(ROTATED_MARGIN * size) for size in (width, height)))
    upright = np.array([box[:2], (box.x1, box.y0), (box.x0, box.y1)], np.float32)
    matrix, size = cv2.getAffineTransform(upright - 0.5, corners[[0, 1, 3]] - 0.5), (box.x1 + box.x0, box.y1 + box.y0)
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    turned = Session(
        images.open(cv2.warpAffine(photo.rgb, matrix, size, None, flags, cv2.BORDER_REPLICATE)), session.segmenter
    )
    cut = Cut(turned, turned.cut(Prompt(box, select="one")))
    matrix[:, 2] = np.subtract(matrix[:, 2], around[:2])
    return Instance(around, cv2.warpAffine(cut.mask * np.uint8(255), matrix, (around.width, around.height)) > 127), cut


def _box_on(photo: Photo, annotation: Annotation) -> Box | None:
    try:
        return parse_box(annotation.box, photo.frame)
    except InputError:
        return None


def _new_mask(annotation: int | None, cut: Cut, instance: Instance | None = None) -> NewMask:
    packed = pack_mask(replace(instance or cut.instance, alpha=None))
    return NewMask(annotation, packed, round(cut.confidence, 4), bool(cut.outline_doubtful))


def _cut(session: Session, annotations: dict[int, Annotation]) -> list[NewMask]:
    """A box that is empty or off the photo gets an empty mask."""
    boxes = {key: _box_on(session.photo, each) for key, each in annotations.items()}
    upright = [key for key, each in annotations.items() if each.shape.kind != ROTATED and boxes[key]]
    detections = [Detection(boxes[key], annotations[key].label) for key in upright]
    results = dict(zip(upright, cut_boxes(session, detections, select="one"), strict=True))
    masks = []
    for key, annotation in annotations.items():
        if key in results or not boxes[key]:
            masks.append(_new_mask(key, Cut(session, results.get(key) or empty_result("no box"))))
        else:
            instance, cut = _cut_rotated(session, annotation.shape.points)
            masks.append(_new_mask(key, cut, instance))
    return masks


def _discover(session: Session) -> list[NewMask]:
    return [_new_mask(None, Cut(session, result)) for result in discovery.find_objects(session)]


def _work_on(task: PhotoTask, plan: Plan, segmenter: Segmenter | None, result: PhotoResult) -> None:
    record = task.photo
    if (signature := storage.signature(task.file)) is None:
        raise InputError(f"the photo was not found at {task.file}")
    data, photo = photo_bytes(record.item, task.file, plan.format), None
    own = checksum(data)
    if (picture := next((each for each in record.pictures if each.file_checksum == own), None)) is None:
        picture = Picture.of(data, photo := images.open(data))
    result.signature, result.picture, index = signature, picture, record.index_of(picture)
    uncut, searches = task.uncut(index), plan.discovers and (index is None or not record.pictures[index].searched)
    if not (plan.cutting and segmenter and (uncut or searches)):
        return
    session = Session(photo := photo or images.open(data), segmenter)
    placement = Placement.of(record.item, photo.frame[2:], photo.orientation)
    placed = {row.key: placement.annotation(row.shape, row.label, plan.format) for row in task.annotations}
    result.masks = _discover(session) if searches else _cut(session, {row.key: placed[row.key] for row in uncut})
    result.searched, result.method = searches, plan.cutting.described(segmenter, searches)
    if plan.needs_depth and not task.done.get(index):  # Spares the writing of the output its costliest step.
        new = {mask.annotation or -place: unpack_mask(mask.packed) for place, mask in enumerate(result.masks)}
        given = {key: each.instance for key, each in placed.items() if not each.shape.crowd}
        instances = [each for each in (given | new).values() if each and each.area]
        result.order = [masks_checksum(instances), depth_order(photo, instances, bool(segmenter.specs))]


@single_threaded()
def work_on(plan: Plan, tasks: list[PhotoTask]) -> list[PhotoResult]:
    """Whatever goes wrong with a photo costs only that photo."""
    segmenter = plan.cutting.segmenter() if plan.cutting else None
    results = [PhotoResult(task.photo.key) for task in tasks]
    for task, result in zip(tasks, results, strict=True):
        try:
            _work_on(task, plan, segmenter, result)
        except InputError as error:
            result.error = str(error)
        except Exception as error:
            result.error = f"it could not be cut ({' '.join(repr(error).split())})"
    return results
