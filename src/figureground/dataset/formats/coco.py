"""COCO JSON. A box is x, y, width, height."""

import json
import posixpath
from collections.abc import Iterator
from typing import Any

from figureground.core import mask_codecs
from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.dataset import storage
from figureground.dataset.finding import split_named
from figureground.dataset.formats.common import (
    Entries,
    OutputOptions,
    Streams,
    corners,
    error_context,
    listed,
    own_rings,
    turned,
)
from figureground.dataset.records import (
    BOX,
    MASK,
    POLYGON,
    ROTATED,
    UNCUT,
    Annotation,
    Dataset,
    Header,
    Item,
    Json,
    LabelledPhoto,
    Rendered,
    Shape,
    numbers,
    recorded_size,
    without,
)

PATTERNS = ("*.json",)
NUMBERS_CLASSES = True
OWNS = ("annotations.json",)
CORNER_SLACK = 1  # Pixels by which converters' corners miss the box: they round, or count its last pixel.


def recognises(where: str, parsed: Any) -> bool:
    return isinstance(parsed, dict) and "images" in parsed and "data" not in parsed


def _repeats_its_box(rings: list[list[float]], box: list[float]) -> bool:
    """Converters often fill `segmentation` with the box's own corners, which is no mask."""
    if len(rings) > 1 or len(box) not in (4, 8) or len(rings[0]) not in (8, 10):
        return False
    own = corners(*box) if len(box) == 4 else box
    drawn, wanted = (list(zip(each[::2], each[1::2], strict=True)) for each in (rings[0], own))
    return all(
        any(max(abs(x - u), abs(y - v)) <= CORNER_SLACK for u, v in others)
        for points, others in ((drawn, wanted), (wanted, drawn))
        for x, y in points
    )


def _shape(dataset: Dataset, record: Json, category: int) -> Shape:
    attributes = record.get("attributes")
    attributes = dict(attributes) if isinstance(attributes, dict) else {}
    fields = without(
        record, "id", "image_id", "category_id", "bbox", "segmentation", "iscrowd", *["attributes"] * bool(attributes)
    )
    crowd = record.get("iscrowd") not in (None, 0, "0")
    shape = Shape(category, "tag", [], id=record.get("id"), crowd=crowd, fields=fields, attributes=attributes)
    if record.get("bbox"):
        x, y, width, height = numbers(record["bbox"], 4)
        shape.kind, shape.points = BOX, [x, y, x + width, y + height]
        if degrees := numbers([attributes.get("rotation") or 0, 0])[0] % 360:  # As CVAT exports a rotated box.
            shape.kind, shape.points = ROTATED, turned(corners(*shape.points), degrees, (x + width / 2, y + height / 2))
    outline = record.get("segmentation")
    if isinstance(outline, dict):
        runs = outline["counts"]
        code = runs if isinstance(runs, str) else mask_codecs.coco_string([int(run) for run in runs])
        if shape.points and len(code) < 8 and len(mask_codecs.coco_runs(code)) < 2:  # An empty mask is none.
            return shape
        shape.kind, shape.runs = MASK, code
    elif outline and any(outline):
        rings = [numbers(ring) for ring in (outline if isinstance(outline[0], list) else [outline])]
        if not crowd and _repeats_its_box(rings, shape.points):
            dataset.unread["segmentations that only repeat their box"] += 1
        else:
            shape.kind, shape.rings = POLYGON, rings
    return shape


def _split(where: str) -> str | None:
    """By the name of the file or of its folder. CVAT calls a file `instances_SUBSET`, whatever the subset is."""
    folder, stem = posixpath.split(posixpath.splitext(where)[0])
    subset = stem.removeprefix("instances_")
    if subset != stem and storage.is_folder(storage.join(folder, "../images", subset)):
        return subset
    return split_named(stem) or split_named(posixpath.basename(folder))


def _categories(header: Header, records: list[Json]) -> dict[str, int]:
    """The index of each of a file's category ids. A later file's are merged with the earlier by name."""
    known = {(str(each["id"]), each["name"]): index for index, each in enumerate(header.categories)}
    ids, names = {number for number, _ in known}, {name for _, name in known}
    indices = {}
    for record in records:
        number, name = str(record["id"]), str(record["id" if record["name"] is None else "name"])
        if (number, name) in known:
            indices[number] = known[number, name]
        elif name in names or (known and number in ids):
            indices[number] = header.category(name, **without(record, "id", "name"))
        else:
            indices[number] = header.add(record | {"name": name})
        ids.add(str(header.categories[indices[number]]["id"]))
    return indices


def read(dataset: Dataset, where: str, parsed: Json) -> None:
    header, split = dataset.header, _split(where)
    header.fields = without(parsed, "images", "annotations", "categories") | header.fields
    categories = _categories(header, parsed.get("categories", []))
    items: dict[str, Item] = {}
    for place, record in enumerate(parsed["images"], 1):
        with error_context(f"photo {record['id']}" if "id" in record else f"entry {place} of `images`"):
            if str(record["id"]) in items:
                raise InputError("two photos have this id")
            items[str(record["id"])] = Item(
                str(record["file_name"]),
                posixpath.dirname(where),
                recorded_size(record.get("width"), record.get("height")),
                id=record["id"],
                split=str(record["split"]) if record.get("split") else split,
                fields=without(record, "id", "file_name", "width", "height", "split"),
            )
    for place, record in enumerate(parsed.get("annotations", []), 1):
        with error_context(f"annotation {record['id']}" if "id" in record else f"entry {place} of `annotations`"):
            photo, category = str(record["image_id"]), str(record["category_id"])
            if photo not in items:
                raise InputError(f"it names photo {photo}, which is not in `images`")
            if category not in categories:
                categories |= _categories(header, [{"id": record["category_id"], "name": category}])
            items[photo].shapes.append(_shape(dataset, record, categories[category]))
    dataset.items += items.values()


def _segmentation(annotation: Annotation, frame: Box | None, options: OutputOptions) -> Any:
    """pycocotools cannot decode an empty list, so a box without a mask gets an empty one, and a crowd its area."""
    instance = annotation.instance
    if rings := own_rings(annotation):
        return rings
    if frame is None:
        return []
    if instance is None:
        drawn = [corners(*annotation.box)] if annotation.shape.crowd else []
        instance = mask_codecs.filled(drawn, frame, through_centres=False)
    if options.polygons and not annotation.shape.crowd and instance.area:
        return [ring.ravel().tolist() for ring in mask_codecs.to_polygons(instance, options.tolerance)]
    return mask_codecs.to_rle(instance, frame)


def _record(header: Header, photo: LabelledPhoto, annotation: Annotation, options: OutputOptions) -> Json:
    shape, instance = annotation.shape, annotation.instance
    x0, y0, x1, y1 = shape.points if header.format == "coco" and len(shape.points) == 4 else annotation.box
    x0, y0, x1, y1 = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
    record = {"area": (x1 - x0) * (y1 - y0)} | shape.fields
    record |= {
        "id": shape.id,
        "image_id": photo.item.id,
        "category_id": header.categories[shape.category]["id"],
        "bbox": [round(value, 6) for value in (x0, y0, x1 - x0, y1 - y0)],
        "iscrowd": int(shape.crowd),
        "segmentation": _segmentation(annotation, Box(0, 0, *photo.size) if photo.size else None, options),
    }
    if attributes := without(shape.attributes, *["rotation"] * (shape.kind == ROTATED)):
        record["attributes"] = attributes
    if annotation.confidence is not None or (annotation.state == UNCUT and photo.size):
        record["confidence"] = annotation.confidence or 0.0
    is_changed = annotation.confidence is not None or options.exclusive or photo.size != photo.item.size
    if instance and (is_changed or "area" not in shape.fields):
        record["area"] = instance.area
    return record


def render(header: Header, photo: LabelledPhoto, options: OutputOptions) -> Rendered:
    item, rendered, records = photo.item, Rendered(), []
    width, height = photo.size or (0, 0)
    image = item.fields | {"id": item.id, "file_name": photo.name, "width": width, "height": height}
    for annotation in photo.annotations:
        if header.format == "coco" or annotation.instance or annotation.shape.kind in (BOX, ROTATED, POLYGON):
            records.append(_record(header, photo, annotation, options))
        else:
            rendered.dropped[f"{annotation.shape.kind} shapes"] += 1
    rendered.entry = [image | ({"split": item.split} if item.split else {}), records]
    return rendered


def assemble(header: Header, entries: Entries) -> Streams:
    def pieces() -> Iterator[str]:
        yield json.dumps({"info": {}, "licenses": []} | header.fields | {"categories": header.categories})[:-1]
        yield ',\n"images": '
        yield from listed(image for image, _ in entries())
        yield ',\n"annotations": '
        yield from listed(record for _, records in entries() for record in records)
        yield "}\n"

    return {"annotations.json": pieces()}
