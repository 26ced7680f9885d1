"""Pascal VOC XML, a file for each photo. Pixels count from 1, and a box includes both its corners."""

import posixpath
from xml.etree.ElementTree import Element

from figureground.dataset import storage
from figureground.dataset.formats.common import children, corners, text_of, turned
from figureground.dataset.model import BOX, ROTATED, Dataset, Head, Item, Shape, numbers, recorded_size

DEGREES_PER_RADIAN = 57.29577951308232


def _shape(head: Head, element: Element) -> Shape:
    attributes = children(element, "name", "bndbox", "robndbox", "part", "attributes")
    attributes |= {a.findtext("name", ""): a.findtext("value", "") for a in element.iterfind("attributes/attribute")}
    parts = [children(part) for part in element.iterfind("part")]
    category = head.category(element.findtext("name", "").strip())
    shape = Shape(category, BOX, [], attributes=attributes, fields={"parts": parts} if parts else {})
    if (rotated := element.find("robndbox")) is not None:  # As roLabelImg saves.
        x, y, width, height, angle, _ = numbers(
            [*(rotated.findtext(key) for key in ("cx", "cy", "w", "h", "angle")), 0]
        )
        box, degrees = ([x - width / 2, y - height / 2, x + width / 2, y + height / 2], angle * DEGREES_PER_RADIAN)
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
    # Photos and annotations are often renamed together, which leaves `filename` stale.
    item.lookups = [f"{name}.*"]
    item.shapes = [_shape(dataset.head, element) for element in parsed.iterfind("object")]
    dataset.items.append(item)


def finish(dataset: Dataset) -> None:
    """Read the splits from ImageSets/Main."""
    splits: dict[tuple[str, str], str] = {}
    for folder in {item.folder for item in dataset.items}:
        for split in ("train", "val", "test"):
            if storage.exists(listing := storage.join(folder, "../ImageSets/Main", f"{split}.txt")):
                splits |= {(folder, f"{name.strip()}.*"): split for name in text_of(storage.read(listing)).split("\n")}
    for item in (item for item in dataset.items if not item.error):
        item.split = splits.get((item.folder, item.lookups[0]))
