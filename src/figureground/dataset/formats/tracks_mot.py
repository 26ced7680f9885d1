"""MOTChallenge's boxes, which are only read: frame, track, left, top, width, height, flag, class, visibility."""

import posixpath
import re
from collections.abc import Iterator
from configparser import ConfigParser
from configparser import Error as ConfigError
from typing import Any

from figureground.core.errors import InputError
from figureground.dataset import storage
from figureground.dataset.formats.cells import key_of, plain_number, rows_of
from figureground.dataset.formats.common import error_context, text_of
from figureground.dataset.formats.tracks import checked_frames, frame_items, video_frame
from figureground.dataset.records import BOX, Dataset, Item, Shape, numbers, recorded_size

PATTERNS = ("gt.txt",)
# MOT16's classes, numbered from 1. CVAT writes its own to labels.txt.
CLASSES = (
    "pedestrian,person on vehicle,car,bicycle,motorbike,non motorized vehicle,static person,distractor,occluder,"
    "occluder on the ground,occluder full,reflection,crowd"
)
_ROW = re.compile(r"\s*\d+(\.0*)?\s*,\s*-?\d+(\.0*)?(\s*,\s*-?[\d.eE+-]+){4,8}\s*,?\s*(\n|$)")


def recognises(where: str, parsed: Any) -> bool:
    name = posixpath.basename(where).lower()
    return isinstance(parsed, str) and (name in PATTERNS or (name.endswith(".txt") and bool(_ROW.match(parsed))))


def _sequence_info(root: str) -> dict[str, str]:
    where, parser = storage.join(root, "seqinfo.ini"), ConfigParser(interpolation=None)
    try:
        parser.read_string(text_of(storage.read_if_there(where) or b"[Sequence]"))
        return {key: value.strip("\"'") for key, value in parser.items("Sequence")}
    except ConfigError as error:
        raise InputError(f"{where} is not a sequence's description: {error}") from error


def _rows(text: str) -> Iterator[tuple[int, list[float]]]:
    """Each row's line number and numbers. Trackers also write spaces or tabs between them, and some a header."""
    first = text.lstrip().partition("\n")[0]
    separator = next((each for each in ";\t," if each in first.strip()), " ")
    for place, (line, cells) in enumerate(rows_of(text, separator)):
        while not cells[-1]:
            cells.pop()
        if place or not key_of(cells[0]).startswith("frame"):
            with error_context(f"line {line}"):
                values = [float(plain_number(cell, separator)) for cell in cells]
            yield line, values


def _row(dataset: Dataset, values: list[float], classes: list[str]) -> tuple[int, Shape | None]:
    if len(values) < 6:
        raise InputError("a row starts with frame,track,left,top,width,height")
    frame, track, *rest = values
    left, top, width, height = numbers(rest[:4], 4)
    if frame < 1:
        raise InputError("MOT counts frames from 1")
    if rest[4:5] == [0]:
        dataset.unread["boxes that the file marks as ignored"] += 1
        return int(frame), None
    # With ten columns, the last three are a position in the world.
    kind = int(rest[5]) if len(rest) in (6, 7) and rest[5] > 0 else 1
    label = classes[kind - 1] if kind <= len(classes) else str(kind)
    shape = Shape(dataset.header.category(label), BOX, [left, top, left + width, top + height])
    shape.attributes = {"track_id": int(track)} if track >= 0 else {}
    shape.attributes |= {"visibility": rest[6]} if len(rest) == 7 and rest[6] >= 0 else {}
    return int(frame), shape


def read(dataset: Dataset, where: str, parsed: str) -> None:
    folder = posixpath.dirname(where)
    root = posixpath.dirname(folder) if posixpath.basename(folder) in ("gt", "det") else folder
    info, labels = _sequence_info(root), storage.read_if_there(storage.join(folder, "labels.txt"))
    classes, rows = [name.strip() for name in (text_of(labels).splitlines() if labels else CLASSES.split(","))], []
    for line, values in _rows(parsed):
        with error_context(f"line {line}"):
            rows.append(_row(dataset, values, classes))
    frames = checked_frames(range(1, 1 + max([int(info.get("seqlength", 0)), *(frame for frame, _ in rows)])))
    size = recorded_size(info.get("imwidth"), info.get("imheight"))
    pictures = storage.join(root, posixpath.basename(info.get("imdir", "img1")))
    items = frame_items(dataset, root, {frame: f"{frame:06d}" for frame in frames}, size, pictures, first=1)
    for frame, shape in rows:
        items[frame].shapes += [shape] if shape else []


def embedded_photo(item: Item) -> bytes:
    return video_frame(str(item.embedded), int(item.id or 0) - 1)
