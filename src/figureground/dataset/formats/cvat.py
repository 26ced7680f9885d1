"""CVAT's XML for images, version 1.1."""

import json
import posixpath
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from defusedxml.ElementTree import fromstring

from figureground.core import mask_codecs
from figureground.core.instance import Instance
from figureground.core.text import safe_name, xml_safe
from figureground.dataset.formats.common import (
    Entries,
    OutputOptions,
    Streams,
    corners,
    ellipse,
    error_context,
    own_rings,
    turned,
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
    LabelledPhoto,
    Rendered,
    Shape,
    numbers,
    recorded_size,
    without,
)

PATTERNS = ("*.xml",)
NUMBERS_CLASSES = COPIES_PHOTOS = NEEDS_DEPTH = True
OWNS = ("annotations.xml", "images")
_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_GEOMETRY = ("label", "points", "rle", "left", "top", "width", "height", "rotation", *_CORNERS)
_FREE_TEXT = {"mutable": "False", "input_type": "text", "default_value": "", "values": ""}
_FROM_LABELME = {
    "line": "polyline",
    "linestrip": "polyline",
    "point": "points",
    "points": "points",
    "polyline": "polyline",
}


def recognises(where: str, parsed: Any) -> bool:
    return isinstance(parsed, Element) and parsed.tag == "annotations"


def read_shape(header: Header, element: Element) -> Shape:
    values = element.attrib
    attributes = {each.get("name", ""): each.text or "" for each in element.iterfind("attribute")}
    shape = Shape(
        header.category(values["label"]), element.tag, [], fields=without(values, *_GEOMETRY), attributes=attributes
    )
    shape.crowd = attributes.pop("iscrowd", "").lower() in ("true", "1")
    degrees = numbers([values.get("rotation") or 0, 0])[0] % 360
    if element.tag == BOX:
        x0, y0, x1, y1 = shape.points = numbers(values[key] for key in _CORNERS)
        if degrees:
            shape.kind, shape.points = (
                ROTATED,
                turned(corners(x0, y0, x1, y1), degrees, ((x0 + x1) / 2, (y0 + y1) / 2)),
            )
    elif element.tag == MASK:
        x, y, width, height = numbers(values[key] for key in ("left", "top", "width", "height"))
        shape.points, shape.runs = ([x, y, x + width, y + height], [int(run) for run in values["rle"].split(",")])
    elif "points" in values:
        points = numbers(values["points"].replace(";", ",").split(","))
        shape.points, shape.rings = ([], [points]) if element.tag == POLYGON else (points, None)
    else:
        if element.tag == "ellipse":
            shape.rings = [ellipse(numbers(values[key] for key in ("cx", "cy", "rx", "ry")), degrees)]
        shape.fields = {"xml": tostring(element, encoding="unicode").strip()}
    return shape


def read(dataset: Dataset, where: str, parsed: Element) -> None:
    header = dataset.header
    if (meta := parsed.find("meta")) is not None:
        header.fields.setdefault("cvat_meta", tostring(meta, encoding="unicode").strip())
        for label in meta.iterfind("*/labels/label"):
            header.category(
                label.findtext("name", ""), **({"color": colour} if (colour := label.findtext("color")) else {})
            )
    for element in parsed.iterfind("image"):
        values = element.attrib
        with error_context(f"photo {values['name']}"):
            shapes = [read_shape(header, child) for child in element]
        item = Item(
            values["name"],
            posixpath.dirname(where),
            recorded_size(values.get("width"), values.get("height")),
            shapes,
            id=int(values["id"]) if "id" in values else None,
            split=values.get("subset"),
            fields=without(values, "id", "name", "width", "height", "subset"),
        )
        dataset.items.append(item)


def xml_text(value: Any) -> str:
    return xml_safe(value if isinstance(value, str) else json.dumps(value))


def _geometry(header: Header, annotation: Annotation) -> tuple[str, dict[str, Any]] | None:
    shape, rings = annotation.shape, own_rings(annotation)

    def listed(points: list[float]) -> dict[str, str]:
        return {"points": ";".join(f"{x:.2f},{y:.2f}" for x, y in np.reshape(points, (-1, 2)))}

    if rings and len(rings) == 1 and header.format == "cvat":
        return POLYGON, listed(rings[0])
    if annotation.instance and annotation.instance.area:
        instance = Instance.trimmed(annotation.instance.mask, annotation.instance.extent)
        x, y, _, _ = box = instance.extent
        rle = ", ".join(map(str, mask_codecs.runs_of(instance.mask)))
        return MASK, {"rle": rle, "left": x, "top": y, "width": box.width, "height": box.height}
    if shape.kind in (BOX, ROTATED):
        return BOX, {key: f"{value:.2f}" for key, value in zip(_CORNERS, annotation.box, strict=True)}
    if shape.kind in _FROM_LABELME or (header.format == "cvat" and shape.points and shape.kind != MASK):
        return _FROM_LABELME.get(shape.kind, shape.kind), listed(shape.points)
    return None


def render(header: Header, photo: LabelledPhoto, options: OutputOptions) -> Rendered:
    item, rendered, own = photo.item, Rendered(), header.format == "cvat"
    width, height = photo.size or (0, 0)
    # CVAT matches annotations to photos by name, so a name changes only if it would not be a safe path.
    name = item.name if own else photo.name.removeprefix("images/").removeprefix(f"{item.split}/")
    if any(part != safe_name(part) for part in name.split("/")) or (item.embedded and not own):
        name = item.stem + photo.suffix
    if photo.data is not None:
        rendered.add_copy(posixpath.join("images", item.split_folder if item.split else "", name), photo.data)
    values = (item.fields if own else {}) | {"id": item.id, "name": name, "width": width, "height": height}
    image = Element(
        "image",
        {key: xml_text(value) for key, value in (values | ({"subset": item.split} if item.split else {})).items()},
    )
    rendered.dropped["photo fields"] += 0 if own else len(item.fields)
    declared = set()
    for annotation in photo.annotations:
        shape = annotation.shape
        if own and "xml" in shape.fields and photo.size == item.size:
            image.append(element := fromstring(shape.fields["xml"]))
            element.set("label", xml_text(annotation.label))
        elif geometry := _geometry(header, annotation):
            fields = without(shape.fields, "xml") if own else {}
            values = {"label": annotation.label, "occluded": 0, "source": "auto", "z_order": 0} | fields | geometry[1]
            values |= {"z_order": annotation.depth} if annotation.instance else {}
            element = SubElement(image, geometry[0], {key: xml_text(value) for key, value in values.items()})
            attributes = ({} if own else without(shape.fields, "area")) | shape.attributes
            attributes |= {"id": shape.id} if header.format == "coco" else {}
            attributes |= {"iscrowd": True} if shape.crowd else {}
            attributes |= {"confidence": annotation.confidence} if annotation.confidence is not None else {}
            for key, value in attributes.items():
                SubElement(element, "attribute", name=xml_text(key)).text = xml_text(value)
                declared.add((xml_text(annotation.label), xml_text(key)))
        else:
            rendered.dropped[f"{shape.kind} shapes"] += 1
    indent(image, level=1)
    rendered.entry = [tostring(image, encoding="unicode"), sorted(declared)]
    return rendered


def _child(parent: Element, tag: str) -> Element:
    """The parent's child of this tag. A missing one is added."""
    return SubElement(parent, tag) if (child := parent.find(tag)) is None else child


def _named(parent: Element, tag: str, names: Iterable[str], **texts: str) -> dict[str | None, Element]:
    """The parent's children of this tag by name. For each of `names` that is missing, one is added with the `texts`."""
    children = {child.findtext("name"): child for child in parent.iterfind(tag)}
    for name in names:
        if name not in children:
            children[name] = SubElement(parent, tag)
            for key, text in ({"name": name} | texts).items():
                SubElement(children[name], key).text = text
    return children


def assemble(header: Header, entries: Entries) -> Streams:
    def pieces() -> Iterator[str]:
        meta = fromstring(
            header.fields["cvat_meta"] if header.format == "cvat" and header.fields else "<meta><task/></meta>"
        )
        parent = _child(meta[0] if len(meta) else _child(meta, "task"), "labels")
        labels = _named(parent, "label", (xml_text(category["name"]) for category in header.categories))
        for label, pairs in groupby(sorted({tuple(pair) for _, each in entries() for pair in each}), itemgetter(0)):
            _named(_child(labels[label], "attributes"), "attribute", map(itemgetter(1), pairs), **_FREE_TEXT)
        for kind in meta.iterfind("*/labels/label/type"):
            kind.text = "any" if kind.text == "rectangle" else kind.text  # CVAT refuses a mask under a rectangle label.
        indent(meta, level=1)
        yield '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n'
        yield f"  {tostring(meta, encoding='unicode')}\n"
        yield from (f"  {image}\n" for image, _ in entries())
        yield "</annotations>\n"

    return {"annotations.xml": pieces()}
