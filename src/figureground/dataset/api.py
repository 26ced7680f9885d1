"""`label` and `read_labels`: the user's arguments are checked here, and trusted below."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import fields

from figureground import images as pictures
from figureground.core.arrays import Array
from figureground.core.choices import METHODS
from figureground.core.errors import InputError, check_choice
from figureground.core.files import PathLike
from figureground.core.instance import label_image
from figureground.dataset import assembly, photos, storage
from figureground.dataset.formats.common import Options
from figureground.dataset.model import MASK, Dataset, Item
from figureground.dataset.placing import Placement
from figureground.dataset.reading import read_dataset
from figureground.dataset.running import divide, run_parts
from figureground.dataset.state import Job
from figureground.dataset.summary import Summary
from figureground.dataset.worker import WRITERS
from figureground.images import Photo


def _fingerprint(dataset: Dataset) -> str:
    """A digest of what the annotations say, wherever they lie."""
    digest = hashlib.sha256(json.dumps([dataset.head.categories, dataset.head.fields]).encode())
    for item in dataset.items:
        shapes = [[getattr(shape, field.name) for field in fields(shape)] for shape in item.shapes]
        digest.update(json.dumps([item.name, item.size, item.id, item.split, item.fields, shapes]).encode())
    return digest.hexdigest()


def _photo_folder(images: PathLike | None) -> str | None:
    folder = None if images is None else storage.location(images)
    if folder and not storage.is_folder(folder):
        raise InputError(f"the photo folder {folder} does not exist")
    return folder


def label(
    annotations: PathLike,
    out: PathLike,
    *,
    images: PathLike | None = None,
    to: str = "coco",
    method: str = "network",
    polygons: bool = False,
    exclusive: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Summary:
    """Turn a dataset of boxes into one of masks. Called again with the same arguments, it resumes.

    Parameters
    ----------
    annotations : a COCO, YOLO, Pascal VOC, labelme, CVAT, Label Studio or CSV file, or a folder of them
    out : the output folder. It, `annotations` and `images` may be fsspec URLs.
    images : the photos' folder, if they are not in a usual place near the annotations
    to : "coco", "yolo", "labelme", "cvat", or "png" for instance and class pictures
    method : as for `cut`
    polygons : write COCO polygons in place of run lengths
    exclusive : give each pixel to one object, the one in front
    workers : how many local threads to use; all cores by default
    scheduler : the address of a Dask scheduler, whose workers then do the cutting
    progress : called with the boxes done and their total

    A missing or broken photo does not stop the job; see `Summary.failures`.
    """
    check_choice("to", to, WRITERS)
    check_choice("method", method, METHODS)
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    if storage.location(annotations) == storage.location(out):
        raise InputError("the output folder must not be the dataset's own; a folder inside it will do")
    folder, dataset = _photo_folder(images), read_dataset(storage.location(annotations))
    parts, options = divide(dataset.items), Options(to, method, polygons and to == "coco", exclusive)
    job = Job(storage.location(out), folder, options, dataset.head, _fingerprint(dataset), len(parts))
    job.begin([*WRITERS[to].OWNS, *assembly.OWNS])
    job.tidy()
    job.put("unread.json", +dataset.unread)
    done, total = 0, sum(shape.wants_cutting for item in dataset.items for shape in item.shapes)
    for boxes in run_parts(job, dataset.items, parts, scheduler, workers):
        done += boxes
        if progress:
            progress(done, total)
    return assembly.assemble(job)


def read_labels(annotations: PathLike, *, images: PathLike | None = None) -> Iterator[tuple[Photo, Array]]:
    """Each photo of a dataset with a label image of its polygons and masks, in which a later one covers an earlier.

    It reads every format that `label` does, MIT LabelMe XML among them.
    """
    folder, dataset = _photo_folder(images), read_dataset(storage.location(annotations))

    if not any(shape.kind == MASK or shape.rings for item in dataset.items for shape in item.shapes):
        raise InputError(f"{annotations} holds no polygons or masks; figureground.label makes masks from boxes")

    def labelled(item: Item) -> tuple[Photo, Array]:
        try:
            photo = pictures.open(photos.photo_bytes(item, (photos.locate(item, folder) or [None])[0]))
            regions = [o.region for o in Placement.of(item, photo, Counter()).outcomes(dataset.head, item) if o.region]
        except InputError as error:
            raise InputError(f"{item.name}: {error}") from error
        return photo, label_image(regions, range(len(regions)), photo.frame)

    return map(labelled, dataset.items)
