"""What a photo's annotations are now: their source, with the results and edits that apply to it."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from figureground import images
from figureground.core.errors import InputError
from figureground.dataset.placing import Placement
from figureground.dataset.records import (
    APPROVED,
    BOX,
    DELETED,
    EDITED,
    MASK,
    ROTATED,
    UNCUT,
    UNREVIEWED,
    Annotation,
    Json,
    LabelledPhoto,
    without,
)
from figureground.dataset.store.rows import (
    ADDED,
    SOURCE,
    AnnotationRecord,
    EditRecord,
    PhotoRecord,
    ResultRecord,
    digest,
    unpack_mask,
)
from figureground.dataset.store.tables import Tables


@dataclass
class Resolved:
    """An annotation after its edits. Its mask is still a key, so that listing it costs little."""

    record: AnnotationRecord
    label: str
    result: ResultRecord | None = None
    mask: str | None = None
    confidence: float | None = None
    box: list[float] | None = None
    attributes: Json = field(default_factory=dict)
    extra: Any = None
    edited: bool = False
    approved: bool = False
    deleted: bool = False
    version: str = ""

    def apply(self, edit: EditRecord) -> None:
        if edit.mask is not None:
            self.mask, self.confidence, self.extra = edit.mask, edit.confidence, None
        if any(value is not None for value in (edit.mask, edit.box, edit.label)):
            self.edited, self.approved = True, False
        self.box, self.label = edit.box or self.box, edit.label or self.label
        self.attributes |= edit.attributes or {}
        self.extra = self.extra if edit.extra is None else edit.extra
        self.deleted = self.deleted if edit.deleted is None else edit.deleted
        if edit.approved is not None:
            # If the correction that was approved has been taken back, nobody has approved what is left.
            self.approved = edit.approved and edit.basis == self.mask

    @property
    def state(self) -> str:
        if self.deleted:
            return DELETED
        if self.mask is None and self.record.shape.needs_cutting:
            return UNCUT
        return APPROVED if self.approved else EDITED if self.edited else UNREVIEWED

    @property
    def shown_confidence(self) -> float | None:
        """A mask that a person approved counts as right."""
        return 1.0 if self.approved and self.mask else self.confidence

    @property
    def outline_doubtful(self) -> bool:
        return bool(
            self.result and self.result.outline_doubtful and self.mask == self.result.mask and not self.approved
        )


@dataclass
class ResolvedPhoto:
    """A photo's record with its annotations, deleted ones among them.

    Attributes
    ----------
    set_aside : how many edits were made on another picture, or on an annotation that is gone
    """

    record: PhotoRecord
    annotations: list[Resolved] = field(default_factory=list)
    set_aside: int = 0

    @property
    def live(self) -> list[Resolved]:
        return [each for each in self.annotations if not each.deleted]

    def placement(self) -> Placement | None:
        """None while the photo's size is unknown. Raises InputError if the annotations were made on another."""
        picture = self.record.picture
        return Placement.of(self.record.item, picture.size, picture.orientation) if picture and picture.size else None

    @property
    def error(self) -> str | None:
        try:
            self.placement()
        except InputError as error:
            return self.record.error or str(error)
        return self.record.item.error or self.record.error


def resolve(tables: Tables, photo: PhotoRecord) -> ResolvedPhoto:
    results = {row.annotation: row for row in tables.rows(ResultRecord, photo=photo.key) if row.picture == photo.shown}
    edits = [row for row in tables.rows(EditRecord, photo=photo.key) if not row.undone]
    applicable: dict[int, list[EditRecord]] = defaultdict(list)
    for edit in edits:
        applicable[edit.annotation] += [edit] * (edit.picture == photo.shown)
    resolved, version = ResolvedPhoto(photo, set_aside=len(edits)), photo.version
    records = sorted(
        tables.rows(AnnotationRecord, photo=photo.key), key=lambda row: (row.origin != SOURCE, row.position)
    )
    for record in (row for row in records if photo.present and row.present and row.picture in (None, photo.shown)):
        own, result = applicable[record.key], results.get(record.key)
        resolved.set_aside -= len(own)
        if record.origin == ADDED and not any(edit.added for edit in own):
            continue
        annotation = Resolved(record, record.label, result)
        if result:
            annotation.mask, annotation.confidence = result.mask, result.confidence
        for edit in own:
            annotation.apply(edit)
        keys = [edit.key for edit in own]
        annotation.version = digest(version, record.key, record.shape.points, annotation.label, annotation.mask, keys)
        resolved.annotations.append(annotation)
    return resolved


def load_masks(tables: Tables, annotations: list[Resolved]) -> dict[str, bytes]:
    return {each.mask: tables.mask(each.mask) for each in annotations if each.mask}


def _annotation(resolved: Resolved, placement: Placement | None, format: str, masks: Mapping[str, bytes]) -> Annotation:
    record, shape, instance = resolved.record, resolved.record.shape, None
    if placement and record.origin == SOURCE:
        placed = placement.annotation(shape, resolved.label, format)
        shape, instance = placed.shape, placed.instance
    if resolved.mask:
        instance = replace(unpack_mask(masks[resolved.mask]), confidence=resolved.shown_confidence)
        instance = replace(instance, label=resolved.label, id=shape.id)
        if placement and instance.extent.union(placement.frame) != placement.frame:
            raise InputError("it is smaller than a mask that was made on it")
        # A detector's own confidence makes room for the mask's.
        fields, attributes = (
            {"box_confidence" if key == "confidence" else key: value for key, value in each.items()}
            for each in (shape.fields, shape.attributes)
        )
        shape = replace(shape, fields=fields, attributes=attributes)
    is_boxed = shape.kind in (BOX, ROTATED) and shape.points
    if resolved.box or (resolved.mask and instance and not is_boxed):
        box = resolved.box or list((instance and instance.bounds) or (0, 0, 0, 0))
        fields, attributes = without(shape.fields, "xml"), without(shape.attributes, "rotation")
        shape = replace(shape, kind=BOX, points=box, rings=None, runs=None, fields=fields, attributes=attributes)
    shape = replace(shape, attributes=shape.attributes | resolved.attributes)
    state = resolved.state, resolved.outline_doubtful
    return Annotation(shape, resolved.label, instance, *state, record.key, resolved.version, resolved.extra)


def labelled(
    photo: ResolvedPhoto, annotations: list[Resolved], format: str, masks: Mapping[str, bytes]
) -> LabelledPhoto:
    """The photo with these of its annotations in place. Those of one that failed are placed as far as they can be."""
    record, item, error = photo.record, photo.record.item, photo.error

    def placed(placement: Placement) -> LabelledPhoto:
        results = [_annotation(each, placement, format, masks) for each in annotations]
        return LabelledPhoto(item, item.name, list(placement.frame[2:]), results, error, record.key, record.version)

    try:
        if placement := photo.placement():
            return placed(placement)
    except InputError as cause:
        error = error or str(cause)
    if item.size:
        with suppress(InputError):
            images.check_size(*item.size)
            return placed(Placement.of(item, item.size))
    in_pixels = [each for each in annotations if not item.relative and each.record.shape.kind != MASK]
    results = [replace(_annotation(each, None, format, masks), instance=None) for each in in_pixels]
    return LabelledPhoto(item, item.name, None, results, error, record.key, record.version)
