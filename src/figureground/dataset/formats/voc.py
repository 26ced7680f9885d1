"""Pascal VOC XML, a file for each photo. Pixels count from 1, and a box includes both its corners."""

import math
import posixpath
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element

from figureground.dataset import storage
from figureground.dataset.formats.common import children, corners, split_of_folder, text_of, turned
from figureground.dataset.records import BOX, ROTATED, Dataset, Header, Item, Shape, numbers, recorded_size

PATTERNS = ("*.xml",)


def recognises(where: str, parsed: Any) -> bool:
    return isinstance(parsed, Element) and parsed.tag == "annotation" and parsed.find("object/polygon/pt") is None


def _shape(header: Header, element: Element) -> Shape:
    attributes = children(element, "name", "bndbox", "robndbox", "part", "attributes")
    attributes |= {a.findtext("name", ""): a.findtext("value", "") for a in element.iterfind("attributes/attribute")}
    parts = [children(part) for part in element.iterfind("part")]
    category = header.category(element.findtext("name", "").strip())
    shape = Shape(category, BOX, [], attributes=attributes, fields={"parts": parts} if parts else {})
    if (rotated := element.find("robndbox")) is not None:  # As roLabelImg saves.
        x, y, width, height, angle, _ = numbers(
            [*(rotated.findtext(key) for key in ("cx", "cy", "w", "h", "angle")), 0]
        )
        box, degrees = ([x - width / 2, y - height / 2, x + width / 2, y + height / 2], math.degrees(angle))
    else:
        xa, ya, xb, yb = numbers(children(element)["bndbox"][key] for key in ("xmin", "ymin", "xmax", "ymax"))
        box, degrees = (
            [max(min(xa, xb) - 1, 0), max(min(ya, yb) - 1, 0), max(xa, xb), max(ya, yb)],
            float(attributes.get("rotation") or 0),
        )
    middle = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    shape.kind, shape.points = (ROTATED, numbers(turned(corners(*box), degrees, middle))) if degrees else (BOX, box)
    return shape


def read(dataset: Dataset, where: str, parsed: Element) -> None:
    folder, name = posixpath.split(posixpath.splitext(where)[0])
    size = recorded_size(parsed.findtext("size/width"), parsed.findtext("size/height"))
    fields = children(parsed, "filename", "size", "object") | parsed.attrib
    item = Item(parsed.findtext("filename", "").strip() or f"{name}.*", folder, size, fields=fields)
    item.sidecar, item.split = name, split_of_folder(folder)
    item.shapes = [_shape(dataset.header, element) for element in parsed.iterfind("object")]
    dataset.items.append(item)


def _splits(root: str) -> dict[str, str]:
    """Each listed photo's split, from the files in ImageSets/Main. Lists of one class have two columns."""
    folder, splits = storage.join(root, "ImageSets/Main"), dict[str, str]()
    # The usual three come last, to overrule lists that overlap them, such as trainval.
    for name in sorted(storage.names_in(folder), key=lambda name: (name[:-4] in ("train", "val", "test"), name)):
        lines = text_of(storage.read(f"{folder}/{name}")).split("\n") if name.endswith(".txt") else []
        if not any(line.split()[1:][-1:] in (["-1"], ["0"], ["1"]) for line in lines if "_" in name):
            splits |= dict.fromkeys(map(str.strip, lines), name[:-4])
    return splits


def finish(dataset: Dataset) -> None:
    """Read the splits. CVAT keeps a photo's sub-folders below Annotations, and lists it with them."""
    splits = cache(_splits)
    for item in dataset.items:
        root, found, inner = f"{item.folder}/".rpartition("/Annotations/")
        if found and inner and item.name.startswith(inner):
            item.folder, item.sidecar = f"{root}/Annotations", f"{inner}{item.sidecar}"
        item.split = splits(posixpath.dirname(item.folder)).get(str(item.sidecar), item.split)
