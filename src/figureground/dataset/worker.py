"""The work on one part of a dataset: the same code in a local thread and on a Dask worker."""

from collections import Counter
from dataclasses import asdict, replace

from figureground import images
from figureground.core.errors import InputError
from figureground.core.parallel import single_threaded
from figureground.dataset import photos, storage
from figureground.dataset.formats import coco, cvat, labelme, pictures, yolo
from figureground.dataset.labelling import cut_shape, note_kinds, settle, unlabelled
from figureground.dataset.model import Item, Json, Labelled, Shape
from figureground.dataset.placing import Placement
from figureground.dataset.state import Job, pack, unpack

WRITERS = {"coco": coco, "yolo": yolo, "labelme": labelme, "cvat": cvat, "png": pictures}


def _making_room_for_confidence(shape: Shape) -> Shape:
    """A detector's own `confidence` passes through as `box_confidence`."""
    fields, attributes = (
        {"box_confidence" if key == "confidence" else key: value for key, value in record.items()}
        for record in (shape.fields, shape.attributes)
    )
    return replace(shape, fields=fields, attributes=attributes)


def _labelled(job: Job, item: Item, record: Json, notes: Counter[str]) -> Labelled:
    """Cut the boxes that have no mask in the record yet, and add theirs to it."""
    data = photos.photo_bytes(item, record["photo"])
    photo = images.open(data)
    outcomes = Placement.of(item, photo, notes).outcomes(job.head, item)
    for number, outcome in enumerate(outcomes):
        if outcome.shape.wants_cutting:
            key = str(number)
            if key not in record["masks"]:
                record["masks"][key] = pack(*cut_shape(photo, outcome.shape, job.options.method))
            packed = record["corrections"].get(key) or record["masks"][key]
            outcome.region, outcome.confidence = unpack(packed), packed["confidence"]
            outcome.shape = _making_room_for_confidence(outcome.shape)
            outcome.reviewed = key in record["corrections"]
            if outcome.region.extent.union(photo.frame) != photo.frame:
                raise InputError("it has become smaller than a mask that was corrected on it")
    settle(photo, outcomes, job.options)
    note_kinds(outcomes, notes)
    return Labelled(item, [photo.width, photo.height], outcomes, data)


def finished(job: Job, index: int, item: Item, before: Json | None) -> Json:
    """An item's record, with its own files written. What is still right in the record from `before` is kept."""
    where, signature = photos.locate(item, job.images) or (None, None)
    corrections = job.corrections(index)
    same_photo = before is not None and not before["error"] and before["signature"] == signature
    unchanged = before and same_photo and (before["corrections"], before["photo"]) == (corrections, where)
    if before and unchanged and all(storage.exists(storage.join(job.out, name)) for name in before["files"]):
        return before
    record = {"index": index, "item": asdict(item), "photo": where, "signature": signature, "corrections": corrections}
    record |= {"masks": before["masks"] if before and same_photo else {}, "error": None}
    notes: Counter[str] = Counter()
    try:
        labelled = _labelled(job, item, record, notes)
    except InputError as error:
        record |= {"masks": {}, "error": str(error)}
        labelled = Labelled(item, item.size, unlabelled(job.head, item, notes := Counter()))
    labelled.suffix = photos.suffix_of(item, where)
    rendered = WRITERS[job.options.to].render(job.head, labelled, job.options)
    for name, data in rendered.files.items():
        job.write(name, [data])
    return record | {
        "files": list(rendered.files),
        "entry": rendered.entry,
        "notes": +notes,
        "dropped": +rendered.dropped,
    }


@single_threaded()
def run_part(job: Job, number: int, first: int, items: list[Item]) -> int:
    """Bring part `number`, whose first item has the index `first`, up to date. Returns its number of boxes."""
    before = job.part(number)
    known = {record["index"]: record for record in before}
    records = [finished(job, index, item, known.get(index)) for index, item in enumerate(items, first)]
    if not before or any(new is not old for new, old in zip(records, before, strict=True)):
        job.put(f"parts/{number}.json", records)
    return sum(shape.wants_cutting for item in items for shape in item.shapes)
