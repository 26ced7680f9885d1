"""labelme JSON, a file for each photo; and the XML of MIT's LabelMe, which is only read."""

import base64
import json
import math
import posixpath
from xml.etree.ElementTree import Element

import numpy as np

from figureground import images
from figureground.core import mask_codecs
from figureground.dataset.formats.common import Entries, Options, Streams, children, ellipse, extent, own_rings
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

OWNS = ("labelme",)
VERSION = "5.4.0"
_KINDS = {"rectangle": BOX, "oriented_rectangle": ROTATED, "rotation": ROTATED}
_FROM_CVAT = {"polyline": "linestrip", "points": "points"}


def _shape(head: Head, record: Json) -> Shape:
    kind, points = (
        record.get("shape_type") or POLYGON,
        numbers(value for x, y in record["points"] for value in (x, y)),
    )
    fields = without(record, "label", "points", "shape_type", "mask", "flags")
    shape = Shape(
        head.category(record["label"]),
        _KINDS.get(kind, str(kind)),
        points,
        fields=fields,
        attributes=dict(record.get("flags") or {}),
    )
    shape.crowd = bool(shape.attributes.pop("iscrowd", False))
    if kind == "rectangle":
        shape.points = [min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])]
    elif shape.kind == ROTATED:
        numbers(points, 8)
    elif kind == POLYGON:
        shape.points, shape.rings = [], [points]
    elif kind == "circle":
        radius = math.dist(points[:2], points[2:])
        shape.rings = [ellipse([*points[:2], radius, radius])]
    elif kind == MASK:
        mask = np.asarray(images.read_picture(base64.b64decode(record["mask"])).convert("L")) > 0
        x, y = int(points[0]), int(points[1])
        shape.points, shape.runs = [x, y, x + mask.shape[1], y + mask.shape[0]], mask_codecs.runs_of(mask)
    return shape


def read(dataset: Dataset, where: str, parsed: Json | Element) -> None:
    folder, name = posixpath.split(posixpath.splitext(where)[0])
    if isinstance(parsed, Element):
        parsed = _from_xml(parsed)
    item = Item(
        str(parsed.get("imagePath") or f"{name}.*"),
        folder,
        recorded_size(parsed.get("imageWidth"), parsed.get("imageHeight")),
        split=str(parsed["split"]) if parsed.get("split") else None,
        fields=without(parsed, "version", "shapes", "imagePath", "imageData", "imageWidth", "imageHeight", "split"),
        embedded=where if parsed.get("imageData") else None,
        lookups=[f"{name}.*"],
    )
    groups: dict[tuple[int, str], Shape] = {}
    for shape in (_shape(dataset.head, record) for record in parsed["shapes"]):
        # Polygons of one label and group are the parts of one object.
        group = shape.fields.get("group_id") if shape.kind == POLYGON else None
        whole = shape if group is None else groups.setdefault((shape.category, str(group)), shape)
        if whole is shape:
            item.shapes.append(shape)
        else:
            whole.rings = [*(whole.rings or []), *(shape.rings or [])]
    dataset.items.append(item)


def embedded_photo(data: bytes) -> bytes:
    return base64.b64decode(json.loads(data)["imageData"])


def _from_xml(root: Element) -> Json:
    shapes = [
        children(element, "name", "polygon", "type", "deleted")
        | {
            "label": element.findtext("name", "").strip(),
            "shape_type": "rectangle" if element.findtext("type", "").strip() == "bounding_box" else POLYGON,
            "points": [(point.findtext("x"), point.findtext("y")) for point in element.iterfind("polygon/pt")],
        }
        for element in root.iterfind("object")
        if element.findtext("deleted", "").strip() != "1"
    ]
    size = {"imageWidth": root.findtext("imagesize/ncols"), "imageHeight": root.findtext("imagesize/nrows")}
    return {"imagePath": root.findtext("filename", "").strip(), "shapes": shapes} | size


def _forms(head: Head, outcome: Outcome) -> list[tuple[str, list[float]]]:
    """The shape types and points that stand for one outcome."""
    shape, region = outcome.shape, outcome.region
    if head.format == "labelme" and shape.kind not in (BOX, ROTATED, POLYGON, MASK):
        return [(shape.kind, shape.points)]
    if head.format == "labelme" and (rings := own_rings(outcome)):
        return [(POLYGON, ring) for ring in rings]
    if region and region.area:
        return [(POLYGON, ring.ravel().tolist()) for ring in mask_codecs.outlines(region, through_centres=True)]
    if shape.kind in _FROM_CVAT:
        return [(_FROM_CVAT[shape.kind], shape.points)]
    return [("rectangle", extent(outcome))] if shape.kind in (BOX, ROTATED) else []


def render(head: Head, labelled: Labelled, options: Options) -> Rendered:
    item, rendered, records = labelled.item, Rendered(), []
    groups = [outcome.shape.fields.get("group_id") for outcome in labelled.outcomes]
    free = max((group for group in groups if isinstance(group, int)), default=0)
    for outcome, group in zip(labelled.outcomes, groups, strict=True):
        shape, forms = outcome.shape, _forms(head, outcome)
        rendered.dropped[f"{shape.kind} shapes"] += not forms
        if group is None and len(forms) > 1:
            group = free = free + 1
        flags = {key: value for key, value in shape.attributes.items() if isinstance(value, bool)}
        extra = shape.fields | ({"attributes": rest} if (rest := without(shape.attributes, *flags)) else {})
        extra |= {"id": shape.id} if head.format != "labelme" else {}
        extra |= {"confidence": outcome.confidence} if outcome.confidence is not None else {}
        for kind, points in forms:
            own = {"label": head.name_of(shape), "points": np.reshape(points, (-1, 2)).tolist(), "shape_type": kind}
            records.append(
                extra | own | {"group_id": group, "flags": flags | ({"iscrowd": True} if shape.crowd else {})}
            )
    width, height = labelled.size or (None, None)
    path = posixpath.join("labelme", item.split_folder if item.split else "", item.stem)
    document: Json = {"flags": {}} | item.fields | ({"split": item.split} if item.split else {})
    document |= {"version": VERSION, "shapes": records, "imagePath": f"{item.stem}{labelled.suffix}", "imageData": None}
    rendered.files = {f"{path}.json": json.dumps(document | {"imageHeight": height, "imageWidth": width}).encode()}
    if labelled.photo is not None:
        rendered.files[f"{path}{labelled.suffix}"] = labelled.photo
    return rendered


def assemble(head: Head, entries: Entries) -> Streams:
    return {"labelme/labels.txt": [f"{category['name']}\n" for category in head.categories]}
