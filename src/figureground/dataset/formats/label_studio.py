"""Label Studio's JSON and JSON-MIN exports. Coordinates are percentages, and a box turns about its first corner."""

import posixpath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from figureground.core import mask_codecs
from figureground.core.arrays import Mask
from figureground.core.errors import InputError
from figureground.dataset.formats.common import corners, ellipse, error_context, turned
from figureground.dataset.records import (
    BOX,
    MASK,
    POLYGON,
    ROTATED,
    Dataset,
    Header,
    Item,
    Json,
    Shape,
    numbers,
    recorded_size,
    without,
)
from figureground.images import PHOTO_SUFFIXES, check_size

PATTERNS = ("*.json",)
_MINIMAL_KEYS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_LENGTH_BITS = (3, 4, 8, 16)  # The four widths of a run length that our brush masks declare.


def encode_brush(mask: Mask) -> list[int]:
    """A mask as the bytes of Label Studio's run-length code of RGBA values."""
    bits = [f"{4 * mask.size:032b}{7:05b}", *(f"{width - 1:04b}" for width in _LENGTH_BITS)]
    for index, run in enumerate(mask_codecs.runs_of(mask)):
        for start in range(0, 4 * run, 2**16):
            length = min(4 * run - start, 2**16) - 1
            kind, width = next((kind, width) for kind, width in enumerate(_LENGTH_BITS) if length < 2**width)
            bits.append(f"1{kind:02b}{length:0{width}b}{255 * (index % 2):08b}")
    return np.packbits(np.frombuffer("".join(bits).encode(), np.uint8) & 1).tolist()


def decode_brush(code: list[int], width: int, height: int) -> Mask:
    check_size(width, height)
    bits, at = (np.unpackbits(np.array(code, np.uint8)) + ord("0")).tobytes(), 0

    def take(count: int) -> int:
        nonlocal at
        at += count
        return int(bits[at - count : at], 2)

    total, word, widths = take(32), take(5) + 1, [take(4) + 1 for _ in range(4)]
    if total != 4 * width * height:
        raise InputError(f"a brush mask does not have the photo's size of {width} x {height}")
    alpha, done = np.zeros(width * height, bool), 0
    while done < total:
        repeated, length = take(1), take(widths[take(2)]) + 1
        for count in [length] if repeated else [1] * length:
            alpha[done // 4 : (done + count) // 4] = take(word) > 127
            done += count
    return alpha.reshape(height, width)


def shape_of(header: Header, result: Json) -> Shape:
    """One result, in shares of the photo's size; a brush mask is in pixels."""
    kind, value = str(result["type"]).removesuffix("labels"), result["value"]
    names = next((names for key, names in value.items() if key.endswith("labels") and names), ["object"])
    fields = without(result, "type", "value", "original_width", "original_height", "image_rotation", "id")
    fields |= {"result_id": result["id"]} if "id" in result else {}
    shape = Shape(
        header.category(names[0]), kind, [], fields=fields, attributes={"more labels": names[1:]} if names[1:] else {}
    )
    size = recorded_size(result.get("original_width"), result.get("original_height"))
    pixels, degrees = np.array(size or (100, 100)) / 100, numbers([value.get("rotation") or 0, 0])[0] % 360

    def shares(points: list[float]) -> list[float]:
        return (np.reshape(points, (-1, 2)) / pixels / 100).ravel().tolist()

    def measured(*keys: str) -> list[float]:
        return (np.reshape(numbers(value[key] for key in keys), (-1, 2)) * pixels).ravel().tolist()

    if "width" in value and "height" in value:
        x, y, width, height = measured("x", "y", "width", "height")
        box = [x, y, x + width, y + height]
        shape.kind, shape.points = (
            (ROTATED, shares(turned(corners(*box), degrees, (x, y)))) if degrees else (BOX, shares(box))
        )
    elif "radiusX" in value:
        shape.kind, shape.rings = (POLYGON, [shares(ellipse(measured("x", "y", "radiusX", "radiusY"), degrees))])
    elif "points" in value:
        shape.kind, shape.rings = (
            POLYGON,
            [[each / 100 for each in numbers(v for x, y in value["points"] for v in (x, y))]],
        )
    elif "rle" in value and size:
        shape.kind, shape.points, shape.runs = (
            MASK,
            [0, 0, *size],
            mask_codecs.runs_of(decode_brush(value["rle"], *size)),
        )
    elif "x" in value:
        shape.kind, shape.points = "point", shares(measured("x", "y"))
    return shape


def _photo_name(data: Json) -> str:
    """The file name in a task's address for its photo. Nothing is ever fetched from that address."""
    texts = [value for value in data.values() if isinstance(value, str)]
    address = data.get("image") or next(
        (text for text in texts if any(s in text.lower() for s in PHOTO_SUFFIXES)), None
    )
    if not isinstance(address, str):
        raise InputError("a task's data names no photo")
    if "://" not in address and not address.startswith("/data/"):
        return address
    parts = urlsplit(address)
    return parse_qs(parts.query).get("d", [unquote(parts.path).lstrip("/")])[0]


def recognises(where: str, parsed: Any) -> bool:
    task = parsed[0] if isinstance(parsed, list) and parsed else parsed
    return where.lower().endswith(".json") and isinstance(task, dict) and bool(task.keys() & {"data", "annotation_id"})


def _from_minimal(rows: list[Json]) -> list[Json]:
    """Tasks from JSON-MIN, whose row is one annotation, with the task's data and each control's values as keys."""
    tasks: dict[str, Json] = {}
    for place, row in enumerate(rows):
        data, results = without(row, *_MINIMAL_KEYS), []
        for control, values in list(data.items()):
            if isinstance(values, list) and any(isinstance(each, dict) and "original_width" in each for each in values):
                del data[control]
                for value in values:
                    size = {key: value.get(key) for key in ("original_width", "original_height")}
                    kind = next((key for key in value if key.endswith("labels")), "rectangle")
                    # The rows have no region ids, so a separate <Labels> tag's result is known by its geometry.
                    region = repr(
                        without(value, *(key for key in value if key.endswith(("labels", "choices", "text"))))
                    )
                    results.append({"type": kind, "from_name": control, "value": value, "region": region} | size)
        task = tasks.setdefault(str(row.get("id", f"row {place}")), {"id": row.get("id"), "data": data})
        task.setdefault("annotations", []).append({key: row[key] for key in _MINIMAL_KEYS[1:] if key in row})
        task["annotations"][-1]["result"] = results
    return list(tasks.values())


def _item(dataset: Dataset, where: str, task: Json) -> Item:
    annotations = [each for each in task.get("annotations") or [] if not each.get("was_cancelled")]
    chosen: Json = max(reversed(annotations), key=lambda each: bool(each.get("ground_truth")), default={})
    dataset.unread["further annotators' versions of a photo"] += max(len(annotations) - 1, 0)
    dataset.unread["predictions and drafts"] += len(task.get("predictions") or []) + len(task.get("drafts") or [])
    split = (task.get("meta") or {}).get("split") or task["data"].get("split")
    item = Item(_photo_name(task["data"]), posixpath.dirname(where), id=task.get("id"), split=split and str(split))
    item.relative, item.foreign = True, item.name not in task["data"].values()
    item.fields = without(task, "id", "annotations", "predictions", "drafts") | {
        "annotation": without(chosen, "result")
    }
    regions: dict[str, tuple[Shape, Any]] = {}
    for result in chosen.get("result", []):
        value, region = result.get("value") or {}, str(result.pop("region", result.get("id")))
        known, control = regions.get(region, (None, None))
        if known and ("id" in result or control != result.get("from_name")):
            if names := value.get("labels"):  # Separate <Rectangle> and <Labels> tags give two results.
                known.category = dataset.header.category(names[0])
            else:
                known.attributes[str(result.get("from_name"))] = without(value, "x", "y", "width", "height", "rotation")
        elif value.keys() & {"x", "points", "rle"}:
            item.size = recorded_size(result.get("original_width"), result.get("original_height"))
            item.shapes.append(shape := shape_of(dataset.header, result))
            regions |= {region: (shape, result.get("from_name"))} if region != "None" else {}
        else:
            item.fields.setdefault("results", []).append(result)
    return item


def read(dataset: Dataset, where: str, parsed: list[Json] | Json) -> None:
    tasks = parsed if isinstance(parsed, list) else [parsed]
    for task in _from_minimal(tasks) if "annotation_id" in tasks[0] else tasks:
        with error_context(f"task {task.get('id')}"):
            dataset.items.append(_item(dataset, where, task))
