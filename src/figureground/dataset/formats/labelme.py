"""labelme JSON, a file for each photo; and the XML of MIT's LabelMe, which is only read."""

import base64
import json
import math
import posixpath
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from figureground import images
from figureground.core import mask_codecs
from figureground.dataset import storage
from figureground.dataset.formats.common import (
    Entries,
    OutputOptions,
    Streams,
    children,
    ellipse,
    in_common_format,
    own_rings,
    split_of_folder,
)
from figureground.dataset.records import (
    BOX,
    MASK,
    POLYGON,
    ROTATED,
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

PATTERNS = ("*.json", "*.xml")
COPIES_PHOTOS = True
OWNS = ("labelme",)
VERSION = "5.4.0"
_KINDS = {"rectangle": BOX, "oriented_rectangle": ROTATED, "rotation": ROTATED}
_FROM_CVAT = {"polyline": "linestrip", "points": "points"}


def recognises(where: str, parsed: Any) -> bool:
    if isinstance(parsed, Element):
        return parsed.tag == "annotation" and parsed.find("object/polygon/pt") is not None
    return isinstance(parsed, dict) and "shapes" in parsed and "data" not in parsed


def _shape(header: Header, record: Json) -> Shape:
    kind, points = (
        record.get("shape_type") or POLYGON,
        numbers(value for x, y in record["points"] for value in (x, y)),
    )
    fields = without(record, "label", "points", "shape_type", "mask", "flags")
    shape = Shape(
        header.category(record["label"]),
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
        split=str(parsed["split"]) if parsed.get("split") else split_of_folder(folder),
        fields=without(parsed, "version", "shapes", "imagePath", "imageData", "imageWidth", "imageHeight", "split"),
        embedded=where if parsed.get("imageData") else None,
        sidecar=name,
    )
    groups: dict[tuple[int, str], Shape] = {}
    for shape in (_shape(dataset.header, record) for record in parsed["shapes"]):
        # Polygons of one label and group are the parts of one object.
        group = shape.fields.get("group_id") if shape.kind == POLYGON else None
        whole = shape if group is None else groups.setdefault((shape.category, str(group)), shape)
        if whole is shape:
            item.shapes.append(shape)
        else:
            whole.rings = [*(whole.rings or []), *(shape.rings or [])]
    dataset.items.append(item)


def embedded_photo(item: Item) -> bytes:
    return base64.b64decode(json.loads(storage.read(str(item.embedded)))["imageData"])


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


def _forms(header: Header, annotation: Annotation, tolerance: float | None) -> list[tuple[str, list[float]]]:
    """The shape types and points that stand for one annotation."""
    shape, instance = annotation.shape, annotation.instance
    if header.format == "labelme" and shape.kind not in (BOX, ROTATED, POLYGON, MASK):
        return [(shape.kind, shape.points)]
    if header.format == "labelme" and (rings := own_rings(annotation)):
        return [(POLYGON, ring) for ring in rings]
    if instance and instance.area:
        outlines = mask_codecs.to_polygons(instance, tolerance, through_centres=True)
        return [(POLYGON, ring.ravel().tolist()) for ring in outlines]
    if shape.kind in _FROM_CVAT:
        return [(_FROM_CVAT[shape.kind], shape.points)]
    return [("rectangle", list(annotation.box))] if shape.kind in (BOX, ROTATED) else []


def _one_line(label: str) -> str:
    """labels.txt has a line for each label, and the shapes must spell it in the same way."""
    return " ".join(label.splitlines())


def render(header: Header, photo: LabelledPhoto, options: OutputOptions) -> Rendered:
    item, rendered, records = photo.item, Rendered(), []
    groups = [annotation.shape.fields.get("group_id") for annotation in photo.annotations]
    free = max((group for group in groups if isinstance(group, int)), default=0)
    for annotation, group in zip(photo.annotations, groups, strict=True):
        shape, forms = annotation.shape, _forms(header, annotation, options.tolerance)
        rendered.dropped[f"{shape.kind} shapes"] += not forms
        rendered.dropped["line breaks in labels"] += _one_line(annotation.label) != annotation.label
        if group is None and len(forms) > 1:
            group = free = free + 1
        flags = {key: value for key, value in shape.attributes.items() if isinstance(value, bool)}
        extra = shape.fields | ({"attributes": rest} if (rest := without(shape.attributes, *flags)) else {})
        extra |= {"id": shape.id} if header.format != "labelme" else {}
        extra |= {"confidence": annotation.confidence} if annotation.confidence is not None else {}
        for kind, points in forms:
            own = {
                "label": _one_line(annotation.label),
                "points": np.reshape(points, (-1, 2)).tolist(),
                "shape_type": kind,
            }
            records.append(
                extra | own | {"group_id": group, "flags": flags | ({"iscrowd": True} if shape.crowd else {})}
            )
    width, height = photo.size or (None, None)
    data, suffix = in_common_format(photo.data, photo.suffix) if photo.data else (None, photo.suffix)
    path = posixpath.join("labelme", item.split_folder if item.split else "", item.stem)
    document: Json = {"flags": {}} | item.fields | ({"split": item.split} if item.split else {})
    document |= {"version": VERSION, "shapes": records, "imagePath": f"{item.stem}{suffix}", "imageData": None}
    rendered.files = {f"{path}.json": json.dumps(document | {"imageHeight": height, "imageWidth": width}).encode()}
    if data:
        rendered.add_copy(f"{path}{suffix}", data)
    return rendered


def assemble(header: Header, entries: Entries) -> Streams:
    return {"labelme/labels.txt": [f"{_one_line(category['name'])}\n" for category in header.categories]}
