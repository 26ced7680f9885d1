"""Create ML JSON, as labelImg and Roboflow save it. A box is its centre and its size, in pixels."""

import posixpath
from typing import Any

from figureground.dataset.formats.common import error_context, split_of_folder
from figureground.dataset.records import BOX, Dataset, Item, Json, Shape, numbers, without

PATTERNS = ("*.json",)


def recognises(where: str, parsed: Any) -> bool:
    first = parsed[0] if isinstance(parsed, list) and parsed else None
    return isinstance(first, dict) and "image" in first and "annotations" in first


def read(dataset: Dataset, where: str, parsed: list[Json]) -> None:
    folder, stem = posixpath.split(posixpath.splitext(where)[0])
    for record in parsed:
        item = Item(str(record["image"]), folder, split=split_of_folder(folder))
        item.fields, item.sidecar = without(record, "image", "annotations"), stem if len(parsed) == 1 else None
        for each in record["annotations"]:
            with error_context(item.name):
                x, y, width, height = numbers(each["coordinates"][key] for key in ("x", "y", "width", "height"))
            box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
            category = dataset.header.category("object" if each["label"] in (None, "") else each["label"])
            item.shapes.append(Shape(category, BOX, box, fields=without(each, "label", "coordinates")))
        dataset.items.append(item)
