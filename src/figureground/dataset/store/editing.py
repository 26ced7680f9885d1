"""People's edits: checking them against the versions that they were made on, storing them, and taking them back."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from figureground.core.errors import InputError
from figureground.core.geometry import Box, parse_numbers, reframe
from figureground.core.instance import Instance
from figureground.dataset.records import BOX, Json, Shape, numbers
from figureground.dataset.store.database import Conflict
from figureground.dataset.store.resolving import Resolved, ResolvedPhoto, resolve
from figureground.dataset.store.rows import ADDED, AnnotationRecord, EditRecord, PhotoRecord, pack_mask
from figureground.dataset.store.tables import Tables

_CHANGES = ("added", "mask", "box", "label", "approved", "deleted", "attributes")


@dataclass(frozen=True, kw_only=True)
class Edit:
    """A change to one annotation, or a new annotation. What is None stays as it is.

    Attributes
    ----------
    annotation, photo : int
        The key of the annotation to change, or else that of the photo to add one to.
    version : str
        The version of that annotation or photo on which the change was made.
    instance : Instance
        The new mask, with any alpha and confidence. Without a confidence it has 1.
    box : (x0, y0, x1, y1)
        The new box. It leaves the mask as it is. An added annotation without one has the bounds of its mask.
    label : str
        The new class, which is made if the dataset lacks it.
    approved, deleted : bool
        A change of mask, box or label clears an earlier approval.
    attributes : dict
        Properties to set, such as `track_id`, which are exported where the format has a place for them.
    extra : JSON
        Stored with the mask, and never exported.
    """

    version: str
    annotation: int | None = None
    photo: int | None = None
    instance: Instance | None = None
    box: Sequence[float] | None = None
    label: str | None = None
    approved: bool | None = None
    deleted: bool | None = None
    attributes: Json | None = None
    extra: Any = None


class Saved(NamedTuple):
    """The id by which an action is taken back, and the new version of each annotation that it concerns, by key."""

    action: str
    versions: dict[int, str]


class Action(NamedTuple):
    """Edits that were saved together: when, to which annotations, and the names of the fields that they set."""

    id: str
    time: float
    undone: bool
    annotations: list[int]
    changes: list[str]


def photo_key(tables: Tables, edit: Edit) -> int:
    """The photo that an edit concerns."""
    if edit.annotation is None and edit.photo is None:
        raise InputError("an edit names an annotation, or a photo to add one to")
    row = tables.get(AnnotationRecord, edit.annotation) if edit.annotation is not None else None
    if (key := row.photo if row else edit.photo if edit.annotation is None else None) is None:
        raise Conflict(f"the dataset has no annotation {edit.annotation}")
    return key


def present_photo(tables: Tables, key: int) -> PhotoRecord:
    if (photo := tables.get(PhotoRecord, key)) is None or not photo.present:
        raise Conflict(f"the dataset has no photo {key}")
    return photo


def new_annotation(tables: Tables, photo: PhotoRecord, label: str, origin: str) -> AnnotationRecord:
    """Store an annotation that the source lacks, with an id that no other has had."""
    tables.set("last_id", number := tables.setting("last_id", 0) + 1)
    key, shape = tables.new_key(AnnotationRecord), Shape(0, BOX, [], id=number)
    tables.put(record := AnnotationRecord(key, photo.key, label, shape, key, origin, picture=photo.shown))
    return record


def note_label(tables: Tables, label: str) -> None:
    if label not in (labels := tables.setting("labels", [])):
        tables.set("labels", [*labels, label])


def _checked_mask(instance: Instance, frame: Box) -> bytes:
    planes = [(instance.mask, bool), *([] if instance.alpha is None else [(instance.alpha, np.uint8)])]
    if any(plane.shape != instance.extent.shape or plane.dtype != kind for plane, kind in planes):
        raise InputError("a mask must be boolean, its alpha 8-bit, and both of the shape of their extent")
    if not 0 <= (instance.confidence or 0) <= 1:
        raise InputError(f"a confidence is from 0 to 1, not {instance.confidence}")
    if (inside := instance.extent.intersection(frame)) != instance.extent:
        alpha = None if instance.alpha is None else reframe(instance.alpha, instance.extent, inside)
        instance = Instance(inside, instance.on(inside), alpha)
    return pack_mask(instance)


def _checked_box(box: Sequence[float]) -> list[float]:
    xa, ya, xb, yb = numbers(parse_numbers(box, "X0,Y0,X1,Y1", "a box"))
    if xa == xb or ya == yb:
        raise InputError("the box is empty")
    return [min(xa, xb), min(ya, yb), max(xa, xb), max(ya, yb)]


def _target(tables: Tables, photo: ResolvedPhoto, edit: Edit) -> Resolved:
    """The annotation that an edit changes, if that is still as it was. A new one is stored."""
    name = photo.record.item.name
    if edit.annotation is not None:
        found = next((each for each in photo.annotations if each.record.key == edit.annotation), None)
        if found is None or found.version != edit.version:
            raise Conflict(f"this object of {name} has changed since it was shown")
        return found
    if edit.version != photo.record.version:
        raise Conflict(f"{name} has changed since it was shown")
    if edit.instance is None or edit.label is None:
        raise InputError("a new object needs a mask and a label")
    return Resolved(new_annotation(tables, photo.record, edit.label, ADDED), edit.label)


def _record(tables: Tables, photo: ResolvedPhoto, edit: Edit, action: str) -> EditRecord:
    if edit.label is not None and not (isinstance(edit.label, str) and edit.label.strip()):
        raise InputError("a label must not be empty")
    target, shown = _target(tables, photo, edit), photo.record.shown
    if shown is None or (placement := photo.placement()) is None:
        raise InputError(f"{photo.record.item.name} cannot be edited: {photo.error or 'it has not been read'}")
    row = EditRecord(tables.new_key(EditRecord), photo.record.key, target.record.key, shown, action, time.time())
    row.added, row.approved, row.deleted = edit.annotation is None or None, edit.approved, edit.deleted
    row.box, row.label, row.extra = None if edit.box is None else _checked_box(edit.box), edit.label, edit.extra
    if edit.instance is not None:
        row.mask = tables.put_mask(_checked_mask(edit.instance, placement.frame))
        row.confidence = 1.0 if edit.instance.confidence is None else round(float(edit.instance.confidence), 4)
    row.basis, row.attributes = row.mask or target.mask, edit.attributes
    if row.basis is None and target.record.shape.needs_cutting and (edit.approved or row.box):
        raise InputError(f"this box of {photo.record.item.name} has no mask yet")
    if edit.label is not None:
        note_label(tables, edit.label)
    target.apply(row)  # For the next edit of this action, which names the same version.
    return row


def _saved(tables: Tables, action: str, rows: list[EditRecord]) -> Saved:
    photos = (
        resolve(tables, photo) for key in {row.photo for row in rows} for photo in tables.rows(PhotoRecord, key=key)
    )
    versions = {each.record.key: each.version for photo in photos for each in photo.annotations}
    return Saved(action, {row.annotation: versions[row.annotation] for row in rows if row.annotation in versions})


def apply(tables: Tables, edits: Sequence[Edit], action: str) -> Saved:
    """Store edits, each checked against the state before all of them. An action that is known is not repeated."""
    if not (rows := list(tables.rows(EditRecord, action=action))):
        before = cache(lambda key: resolve(tables, present_photo(tables, key)))
        rows = [_record(tables, before(photo_key(tables, edit)), edit, action) for edit in edits]
        for row in rows:
            tables.put(row)
        if rows:
            tables.mark_unpublished()
    return _saved(tables, action, rows)


def set_undone(tables: Tables, action: str, undone: bool) -> Saved:
    if not (rows := list(tables.rows(EditRecord, action=action))):
        raise Conflict("the dataset has no such edit")
    if rows[0].undone != undone:
        for row in rows:
            tables.put(replace(row, undone=undone))
        tables.mark_unpublished()
    return _saved(tables, action, rows)


def history(tables: Tables, photo: PhotoRecord) -> list[Action]:
    actions: dict[str, Action] = {}
    for row in (row for row in tables.rows(EditRecord, photo=photo.key) if row.picture == photo.shown):
        action = actions.setdefault(row.action, Action(row.action, row.time, row.undone, [], []))
        action.annotations.append(row.annotation)
        action.changes.extend(
            name for name in _CHANGES if getattr(row, name) is not None and name not in action.changes
        )
    return list(actions.values())[::-1]
