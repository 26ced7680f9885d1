"""COCO JSON. A box is x, y, width, height."""

import json
import posixpath
import re
from collections.abc import Iterator

from figureground.core import mask_codecs
from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.dataset.formats.common import Entries, Options, Streams, corners, extent, listed, own_rings, turned
from figureground.dataset.model import (
    BOX,
    MASK,
    POLYGON,
    ROTATED,
    Dataset,
    Head,
    Item,
    Json,
    Labelled,
    Outcome,
    Rendered,
    Shape,
    numbers,
    recorded_size,
    without,
)

OWNS = ("annotations.json",)
_SPLIT = re.compile(r"(?:^|[_-])((?:train|valid|validation|val|test)\d*)$")


def _shape(record: Json, category: int) -> Shape:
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
            shape.kind, shape.points = (
                ROTATED,
                turned(corners(*shape.points), degrees, (x + width / 2, y + height / 2)),
            )
    outline = record.get("segmentation")
    if isinstance(outline, dict):
        runs = outline["counts"]
        shape.kind, shape.runs = (
            MASK,
            runs if isinstance(runs, str) else mask_codecs.coco_string([int(run) for run in runs]),
        )
    elif outline and any(outline):
        rings = [numbers(ring) for ring in (outline if isinstance(outline[0], list) else [outline])]
        shape.kind, shape.rings = POLYGON, rings
    return shape


def _repeats_its_box(shape: Shape) -> bool:
    if not shape.rings or len(shape.rings) > 1 or len(shape.points) != 4:
        return False
    rings = shape.rings[0], corners(*shape.points)
    drawn, own = ({(round(x), round(y)) for x, y in zip(r[::2], r[1::2], strict=True)} for r in rings)
    return drawn == own


def finish(dataset: Dataset) -> None:
    """Converters often fill every `segmentation` with the box's own corners, which is no mask."""
    shapes = [shape for item in dataset.items for shape in item.shapes if not shape.crowd]
    if all(map(_repeats_its_box, shapes)):
        dataset.unread["segmentations that only repeat their box"] += len(shapes)
        for shape in shapes:
            shape.kind, shape.rings = BOX, None


def read(dataset: Dataset, where: str, parsed: Json) -> None:
    head, (folder, name) = dataset.head, posixpath.split(where)
    split = _SPLIT.search(posixpath.splitext(name)[0]) or _SPLIT.search(posixpath.basename(folder))
    head.fields = without(parsed, "images", "annotations", "categories") | head.fields
    if head.categories:
        categories = {
            str(c["id"]): head.category(c["name"], **without(c, "id", "name")) for c in parsed.get("categories", [])
        }
    else:
        categories = {str(c["id"]): head.add(c | {"name": str(c["name"])}) for c in parsed.get("categories", [])}
    items: dict[str, Item] = {}
    for record in parsed["images"]:
        if str(record["id"]) in items:
            raise InputError(f"two photos have the id {record['id']}")
        items[str(record["id"])] = Item(
            str(record["file_name"]),
            folder,
            recorded_size(record.get("width"), record.get("height")),
            id=record["id"],
            split=str(record["split"]) if record.get("split") else split and split[1],
            fields=without(record, "id", "file_name", "width", "height", "split"),
        )
    for record in parsed.get("annotations", []):
        photo, category = str(record["image_id"]), str(record["category_id"])
        if photo not in items:
            raise InputError(f"annotation {record.get('id')} names photo {photo}, which is not in `images`")
        if category not in categories:
            categories[category] = head.add({"id": record["category_id"], "name": category})
        items[photo].shapes.append(_shape(record, categories[category]))
    dataset.items += items.values()


def _annotation(head: Head, labelled: Labelled, outcome: Outcome, options: Options) -> Json:
    shape, region = outcome.shape, outcome.region
    x0, y0, x1, y1 = shape.points if head.format == "coco" and len(shape.points) == 4 else extent(outcome)
    x0, y0, x1, y1 = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
    record = (
        {"area": (x1 - x0) * (y1 - y0)}
        | shape.fields
        | {
            "id": shape.id,
            "image_id": labelled.item.id,
            "category_id": head.categories[shape.category]["id"],
            "bbox": [round(value, 6) for value in (x0, y0, x1 - x0, y1 - y0)],
            "iscrowd": int(shape.crowd),
            "segmentation": [],
        }
    )
    if attributes := without(shape.attributes, *["rotation"] * (shape.kind == ROTATED)):
        record["attributes"] = attributes
    if outcome.confidence is not None:
        record["confidence"] = outcome.confidence
    if region and labelled.size:
        frame = Box(0, 0, *labelled.size)
        if (
            outcome.confidence is not None
            or "area" not in shape.fields
            or options.exclusive
            or labelled.size != labelled.item.size
        ):
            record["area"] = region.area
        if rings := own_rings(outcome):
            record["segmentation"] = rings
        elif options.polygons and not shape.crowd:
            record["segmentation"] = [
                ring.ravel().tolist() for ring in mask_codecs.outlines(region, through_centres=False)
            ]
        else:
            record["segmentation"] = {
                "size": list(frame.shape),
                "counts": mask_codecs.coco_string(mask_codecs.column_runs(region, frame)),
            }
    elif rings := own_rings(outcome):
        record["segmentation"] = rings
    return record


def render(head: Head, labelled: Labelled, options: Options) -> Rendered:
    item, rendered, annotations = labelled.item, Rendered(), []
    width, height = labelled.size or (0, 0)
    photo = item.fields | {"id": item.id, "file_name": item.name, "width": width, "height": height}
    for outcome in labelled.outcomes:
        if head.format == "coco" or outcome.region or outcome.shape.kind in (BOX, ROTATED, POLYGON):
            annotations.append(_annotation(head, labelled, outcome, options))
        else:
            rendered.dropped[f"{outcome.shape.kind} shapes"] += 1
    rendered.entry = [photo | ({"split": item.split} if item.split else {}), annotations]
    return rendered


def assemble(head: Head, entries: Entries) -> Streams:
    def pieces() -> Iterator[str]:
        yield json.dumps({"info": {}, "licenses": []} | head.fields | {"categories": head.categories})[:-1]
        yield ',\n"images": '
        yield from listed(photo for photo, _ in entries())
        yield ',\n"annotations": '
        yield from listed(annotation for _, annotations in entries() for annotation in annotations)
        yield "}\n"

    return {"annotations.json": pieces()}
