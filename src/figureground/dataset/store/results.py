"""What reading and cutting a photo gave, and its way into the store."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from figureground.dataset.records import Json
from figureground.dataset.storage import Signature
from figureground.dataset.store.editing import new_annotation, note_label
from figureground.dataset.store.rows import DISCOVERED, PhotoRecord, Picture, ResultRecord, digest
from figureground.dataset.store.tables import Tables

DISCOVERED_LABEL = "object"


class NewMask(NamedTuple):
    """A packed mask for an annotation, or with None for a discovered object."""

    annotation: int | None
    packed: bytes
    confidence: float
    outline_doubtful: bool


@dataclass
class PhotoResult:
    """A worker's answer for one photo.

    Attributes
    ----------
    searched : whether its objects were discovered
    method : the method, quality, model and weights' checksums behind its masks
    order : as in `PhotoRecord`
    """

    photo: int
    signature: Signature | None = None
    picture: Picture | None = None
    error: str | None = None
    masks: list[NewMask] = field(default_factory=list)
    searched: bool = False
    method: Json | None = None
    order: list[Any] | None = None


def store_result(tables: Tables, result: PhotoResult, counts: Counter[str]) -> None:
    """A mask that is there already stays, so two runs on one photo do no harm. Counts "cut" and "replaced"."""
    before = tables.get(PhotoRecord, result.photo)
    assert before
    photo = replace(before, error=result.error, order=result.order or before.order, pictures=list(before.pictures))
    was_searched = False
    if result.picture:
        if (index := photo.index_of(result.picture)) is None:
            index = len(photo.pictures)
            photo.pictures.append(result.picture)
        was_searched = photo.pictures[index].searched
        photo.pictures[index] = replace(result.picture, searched=was_searched or result.searched)
        photo.shown = index
    photo.signature = result.signature
    if photo != before:
        tables.put(photo)
    done = {row.annotation for row in tables.rows(ResultRecord, photo=photo.key) if row.picture == photo.shown}
    masks = [each for each in result.masks if each.annotation not in done and (each.annotation or not was_searched)]
    for mask in masks:
        assert photo.shown is not None
        annotation = mask.annotation or new_annotation(tables, photo, DISCOVERED_LABEL, DISCOVERED).key
        values = tables.put_mask(mask.packed), mask.confidence, mask.outline_doubtful, digest(result.method)[:8]
        tables.put(ResultRecord(tables.new_key(ResultRecord), photo.key, annotation, photo.shown, *values))
    if masks:
        tables.set("methods", tables.setting("methods", {}) | {digest(result.method)[:8]: result.method})
    if result.searched:
        note_label(tables, DISCOVERED_LABEL)
    replaced = before.shown not in (None, photo.shown)
    counts.update(cut=len(masks), replaced=replaced)
    if masks or replaced or photo.error != before.error:
        tables.mark_unpublished()
