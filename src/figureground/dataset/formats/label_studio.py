"""Label Studio's JSON export. Coordinates are percentages, and a box turns about its first corner."""

import posixpath
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from figureground.core import mask_codecs
from figureground.core.arrays import Mask
from figureground.core.errors import InputError
from figureground.dataset.formats.common import corners, ellipse, turned
from figureground.dataset.model import (
    BOX,
    MASK,
    POLYGON,
    ROTATED,
    Dataset,
    Head,
    Item,
    Json,
    Shape,
    numbers,
    recorded_size,
    without,
)
from figureground.images import PHOTO_SUFFIXES, check_size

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


def shape_of(head: Head, result: Json) -> Shape:
    """One result, in shares of the photo's size; a brush mask is in pixels."""
    kind, value = str(result["type"]).removesuffix("labels"), result["value"]
    names = next((names for key, names in value.items() if key.endswith("labels") and names), ["object"])
    fields = without(result, "type", "value", "original_width", "original_height", "image_rotation", "id")
    fields |= {"result_id": result["id"]} if "id" in result else {}
    shape = Shape(
        head.category(names[0]), kind, [], fields=fields, attributes={"more labels": names[1:]} if names[1:] else {}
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


def read(dataset: Dataset, where: str, parsed: list[Json]) -> None:
    for task in parsed:
        annotations = [each for each in task.get("annotations") or [] if not each.get("was_cancelled")]
        chosen: Json = max(reversed(annotations), key=lambda each: bool(each.get("ground_truth")), default={})
        dataset.unread["further annotators' versions of a photo"] += max(len(annotations) - 1, 0)
        dataset.unread["predictions and drafts"] += len(task.get("predictions") or []) + len(task.get("drafts") or [])
        split = (task.get("meta") or {}).get("split") or task["data"].get("split")
        item = Item(
            _photo_name(task["data"]),
            posixpath.dirname(where),
            id=task.get("id"),
            split=split and str(split),
            relative=True,
        )
        item.fields = without(task, "id", "annotations", "predictions", "drafts") | {
            "annotation": without(chosen, "result")
        }
        by_id: dict[str, Shape] = {}
        for result in chosen.get("result", []):
            value, known = result.get("value") or {}, by_id.get(str(result.get("id")))
            if known and (names := value.get("labels")):  # Separate <Rectangle> and <Labels> tags give two results.
                known.category = dataset.head.category(names[0])
            elif known:
                known.attributes[str(result.get("from_name"))] = without(value, "x", "y", "width", "height", "rotation")
            elif value.keys() & {"x", "points", "rle"}:
                item.size = recorded_size(result.get("original_width"), result.get("original_height"))
                item.shapes.append(shape := shape_of(dataset.head, result))
                by_id |= {str(result["id"]): shape} if "id" in result else {}
            else:
                item.fields.setdefault("results", []).append(result)
        dataset.items.append(item)
