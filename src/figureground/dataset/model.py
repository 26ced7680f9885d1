"""The one form that every dataset format is read into and written from."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from figureground.core.errors import InputError, TooLargeError
from figureground.core.instance import Instance

Json = dict[str, Any]
MAX_COORDINATE = 1e7
MAX_CATEGORIES = 30_000  # ImageNet has 21,841.

# Kinds of shape. The first two are cut; the next two are masks already; any other name is passed through.
BOX, ROTATED, POLYGON, MASK = "box", "rotated box", "polygon", "mask"


def numbers(values: Iterable[Any], count: int | None = None) -> list[float]:
    """Coordinates from a file, checked."""
    result = [float(value) for value in values]
    if not all(math.isfinite(value) and abs(value) < MAX_COORDINATE for value in result):
        raise InputError(f"the coordinates {result[:8]} are not all ordinary numbers")
    if len(result) % 2 or count not in (None, len(result)):
        raise InputError(f"expected {count or 'an even number of'} coordinates, not {len(result)}")
    return result


def recorded_size(width: Any, height: Any) -> list[int] | None:
    """A photo's size as a file gives it. Tools write 0 or nothing when they do not know."""
    size = [round(value) for value in numbers([width or 0, height or 0])]
    return size if min(size) > 0 else None


def safe_name(text: str) -> str:
    """Text as one file name that every system allows, and that leads to no other folder."""
    name = re.sub(r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]', "_", text).strip(". ")
    return name.encode()[:200].decode(errors="ignore") or "_"


def without(record: Json, *keys: str) -> Json:
    return {key: value for key, value in record.items() if key not in keys}


@dataclass(slots=True)
class Shape:
    """One annotation.

    Attributes
    ----------
    points : x, y, x, y ...: two corners of a box, four of a rotated box, a mask's own box, or another kind's points
    rings : a polygon's outlines, each x, y, x, y ...
    runs : a mask's run lengths, starting with background, along its rows; a string is COCO's code, down columns
    fields : what the format's own reader did not understand
    attributes : user-defined properties, which several formats have a place for
    """

    category: int
    kind: str
    points: list[float]
    rings: list[list[float]] | None = None
    runs: list[int] | str | None = None
    id: int | str | None = None
    crowd: bool = False
    fields: Json = field(default_factory=dict)
    attributes: Json = field(default_factory=dict)

    @property
    def wants_cutting(self) -> bool:
        return self.kind in (BOX, ROTATED) and not self.crowd


@dataclass(slots=True)
class Item:
    """One photo and its annotations.

    Attributes
    ----------
    name : as the annotations give it
    folder : the folder of its annotation file
    size : the recorded width and height, which its shapes' coordinates refer to
    relative : whether those coordinates are shares of the size, and not pixels
    embedded : the annotation file, if that holds the photo itself
    error : why its annotation file could not be read
    stem : its unique, safe name in the output
    lookups : the relative paths under which to look for it
    """

    name: str
    folder: str
    size: list[int] | None = None
    shapes: list[Shape] = field(default_factory=list)
    id: int | str | None = None
    split: str | None = None
    fields: Json = field(default_factory=dict)
    relative: bool = False
    embedded: str | None = None
    error: str | None = None
    stem: str = ""
    lookups: list[str] = field(default_factory=list)

    @property
    def split_folder(self) -> str:
        return safe_name(self.split or "train")

    @classmethod
    def from_json(cls, record: Json) -> "Item":
        return cls(**without(record, "shapes"), shapes=[Shape(**shape) for shape in record["shapes"]])


@dataclass
class Head:
    """What holds for a whole dataset. Each category has an `id`, a `name` and perhaps more fields."""

    format: str
    categories: list[Json] = field(default_factory=list)
    fields: Json = field(default_factory=dict)
    _by_name: dict[str, int] = field(default_factory=dict, init=False, repr=False)
    _last_id: int = field(default=0, init=False, repr=False)

    def category(self, name: object, **fields: Any) -> int:
        """The index of the category of this name, which is added if it is new."""
        if str(name) not in self._by_name:
            self.add({"id": self._last_id + 1, "name": str(name)} | fields)
        return self._by_name[str(name)]

    def add(self, category: Json) -> int:
        if len(self.categories) >= MAX_CATEGORIES:
            raise TooLargeError(f"there are more than {MAX_CATEGORIES:,} categories")
        self._by_name.setdefault(category["name"], len(self.categories))
        self._last_id = max(self._last_id, category["id"] if isinstance(category["id"], int) else 0)
        self.categories.append(category)
        return len(self.categories) - 1

    def name_of(self, shape: Shape) -> str:
        return self.categories[shape.category]["name"]


@dataclass
class Dataset:
    head: Head
    items: list[Item] = field(default_factory=list)
    unread: Counter[str] = field(default_factory=Counter)


@dataclass
class Outcome:
    """A shape in the upright photo's pixels, with its mask if it has one, and its confidence if that was cut."""

    shape: Shape
    region: Instance | None = None
    confidence: float | None = None
    depth: int = 0
    reviewed: bool = False


@dataclass
class Labelled:
    """An item that is ready to be written. A photo that failed has no `photo` bytes, and its shapes pass through."""

    item: Item
    size: list[int] | None
    outcomes: list[Outcome]
    photo: bytes | None = None
    suffix: str = ".jpg"


@dataclass
class Rendered:
    """A writer's result for one item: its own files, its entry in the shared file, and what had no place."""

    files: dict[str, bytes] = field(default_factory=dict)
    entry: Any = None
    dropped: Counter[str] = field(default_factory=Counter)
