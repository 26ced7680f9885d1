"""A photo with its true masks, from annotations or from a mask picture."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from figureground import images as pictures
from figureground.borders.labels import parse_regions
from figureground.core.arrays import Array, Mask
from figureground.core.errors import InputError, TooLargeError
from figureground.core.files import PathLike
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.dataset import AnnotatedPhoto, read_annotations
from figureground.dataset.records import MASK
from figureground.evaluation.pairing import pair_masks
from figureground.images import Photo

MAX_OBJECTS = 1000  # In one mask picture.
VOID, TRIMAP_UNKNOWN = 255, 128
MAX_LABEL_BESIDE_VOID = 63  # With larger values, 255 is one of a few greys that were spread over the range.


@dataclass(frozen=True)
class Truth:
    """A photo and what is known of it.

    Attributes
    ----------
    photo : Photo
    instances : list of Instance
        The objects, back to front if their order is known.
    ignored : array, optional
        Pixels that are not scored.
    boxes : list of Box, optional
        The prompt for each object, where a dataset prescribes one.
    notes : Counter
        What was guessed or left out.
    """

    photo: Photo
    instances: list[Instance]
    ignored: Mask | None = None
    boxes: list[Box] | None = None
    notes: Counter[str] = field(default_factory=Counter)


Source = tuple[str, Callable[[], Truth]]
"""A photo's name, and a function that reads it or raises InputError."""


def _annotated(record: AnnotatedPhoto) -> Truth:
    photo, instances, notes = record.open(), [], Counter[str]()
    if record.guess:
        notes[f"{record.name}: {record.guess}"] += 1
    for each in record.annotations(photo):
        if each.shape.crowd:
            notes["crowd annotations left out"] += 1
        elif each.instance is None or not each.instance.area:
            notes["annotations without a mask left out"] += 1
        else:
            instances.append(each.instance)
    return Truth(photo, instances, notes=notes)


def _is_shaded(labels: Array) -> bool:
    """Whether the values below the highest are the shades of a soft edge, which seldom equal their neighbours."""
    inner = labels[:-1, :-1]
    between = (inner > 0) & (inner < labels.max())
    flat = between & (inner == labels[1:, :-1]) & (inner == labels[:-1, 1:])
    return bool(labels.max() > TRIMAP_UNKNOWN and np.count_nonzero(flat) < np.count_nonzero(between) / 2)


def _read_labels(path: Path, frame: Box) -> tuple[Array, Mask | None, str]:
    """A mask picture's label image, its ignored pixels, and how it was read."""
    picture = pictures.read_picture(path)
    transparent = picture.mode in ("LA", "RGBA") and np.asarray(picture)[..., -1].min() < VOID
    if not (transparent or "jfif" in picture.info):
        labels = parse_regions(picture, frame)
        values = set(np.unique(labels).tolist()) - {0}
        if values == {TRIMAP_UNKNOWN, VOID}:
            return labels == VOID, labels == TRIMAP_UNKNOWN, "one object in white, with grey 128 not scored"
        if VOID in values and 0 < max(values - {VOID}, default=0) <= MAX_LABEL_BESIDE_VOID:
            return labels * (labels != VOID), labels == VOID, "an object for each value, with 255 not scored"
        if picture.mode == "P" or not _is_shaded(labels):
            return labels, None, "an object for each value but 0"
    return parse_regions(pictures.read_mask(path), frame), None, "one object, where it is over half opaque or bright"


def _pictured(photos: list[Path], masks: list[Path]) -> Truth:
    if not photos:
        raise InputError("no photo has this mask's name")
    if len(photos) > 1 or len(masks) > 1:
        raise InputError(f"these files share a name, so none was paired: {', '.join(map(str, photos + masks))}")
    photo = pictures.open(photos[0])
    labels, ignored, how = _read_labels(masks[0], photo.frame)
    values = [int(value) for value in np.unique(labels) if value]
    if len(values) > MAX_OBJECTS:
        raise TooLargeError(f"{len(values):,} objects are past the limit of {MAX_OBJECTS:,}; is this a mask?")
    instances = [replace(Instance.trimmed(labels == value, photo.frame), id=value) for value in values]
    note = f"mask pictures read as {how}" if values else "empty mask pictures left out"
    return Truth(photo, instances, ignored, notes=Counter([note]))


def find_truth(annotations: PathLike, images: PathLike | None = None) -> tuple[list[Source], Counter[str]]:
    """The photos that have masks, and notes on those left out. Nothing is decoded yet."""
    pairs, unmasked = pair_masks(Path(annotations), None if images is None else Path(images))
    sources: list[Source] = [(name, partial(_pictured, photos, masks)) for name, photos, masks in pairs]
    if not sources:
        records = read_annotations(annotations, images=images)
        masked = [
            record for record in records if any(shape.kind == MASK or shape.rings for shape in record.item.shapes)
        ]
        if not masked:
            raise InputError(f"{annotations} holds no masks or polygons to measure against")
        sources, unmasked = [(each.name, partial(_annotated, each)) for each in masked], len(records) - len(masked)
    return sources, +Counter({"photos without a mask left out": unmasked})
