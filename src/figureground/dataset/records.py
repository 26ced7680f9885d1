"""The records that every dataset format is read into and written from."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from figureground.core.errors import InputError, TooLargeError
from figureground.core.instance import Instance
from figureground.core.text import safe_name
from figureground.cutting.result import DOUBTFUL_BELOW

Json = dict[str, Any]
MAX_COORDINATE = 1e7
MAX_CATEGORIES = 30_000  # ImageNet has 21,841.

# Kinds of shape. The first two are cut; the next two are masks already; any other name is passed through.
BOX, ROTATED, POLYGON, MASK = "box", "rotated box", "polygon", "mask"
# The states of an annotation.
UNCUT, UNREVIEWED, EDITED, APPROVED, DELETED = STATES = "uncut", "unreviewed", "edited", "approved", "deleted"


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


def without(record: Json, *keys: str) -> Json:
    return {key: value for key, value in record.items() if key not in keys}


def is_doubtful(state: str, confidence: float | None, outline_doubtful: bool) -> bool:
    """Whether a person should look at a mask."""
    return state == UNREVIEWED and confidence is not None and (confidence < DOUBTFUL_BELOW or outline_doubtful)


@dataclass
class Shape:
    """One annotation, as its file gives it.

    Attributes
    ----------
    category : its index in the header's categories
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
    def needs_cutting(self) -> bool:
        return self.kind in (BOX, ROTATED) and not self.crowd


@dataclass
class Item:
    """One photo and its annotations, as their file gives them.

    Attributes
    ----------
    name : the photo's recorded name; it ends in `.*` if the suffix is unknown
    folder : the folder of its annotation file
    size : the recorded width and height, which its shapes' coordinates refer to
    relative : whether those coordinates are shares of the size, and not pixels
    embedded : a file that holds the photo among other things, from which the format's `embedded_photo` takes it
    sidecar : the annotation file's name without its suffix, in formats with a file for each photo
    foreign : whether the name's folders are those of a server or of another machine
    error : why its annotation file could not be read
    stem : its unique, safe name in the output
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
    sidecar: str | None = None
    foreign: bool = False
    error: str | None = None
    stem: str = ""

    @property
    def split_folder(self) -> str:
        return safe_name(self.split or "train")


@dataclass
class Header:
    """What holds for a whole dataset. Each category has an `id`, a `name` and perhaps more fields."""

    format: str
    categories: list[Json] = field(default_factory=list)
    fields: Json = field(default_factory=dict)

    def __post_init__(self) -> None:
        given, self.categories = self.categories, []
        self._by_name: dict[str, int] = {}
        self._last_id = 0
        for category in given:
            self.add(category)

    def category(self, name: object, /, **fields: Any) -> int:
        """The index of the category of this name, which is added if it is new."""
        if str(name) not in self._by_name:
            self.add({"id": self._last_id + 1, "name": str(name)} | fields)
        return self._by_name[str(name)]

    def add(self, category: Json) -> int:
        if len(self.categories) >= MAX_CATEGORIES:
            raise TooLargeError(f"there are more than {MAX_CATEGORIES:,} categories")
        # Of two with one name the later is the class, since Roboflow puts a root category first.
        self._by_name[category["name"]] = len(self.categories)
        self._last_id = max(self._last_id, category["id"] if isinstance(category["id"], int) else 0)
        self.categories.append(category)
        return len(self.categories) - 1

    def name_of(self, shape: Shape) -> str:
        return self.categories[shape.category]["name"]

    def to_json(self) -> Json:
        return {"format": self.format, "categories": self.categories, "fields": self.fields}


@dataclass
class Dataset:
    """What a reader fills.

    Attributes
    ----------
    images : where the user said that the photos are
    unread : counts of what the files hold and the reader left out
    notes : counts of what it read in a special way
    """

    header: Header
    images: str | None = None
    items: list[Item] = field(default_factory=list)
    unread: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, eq=False)
class Annotation:
    """One object of a photo, in the pixels of the upright photo.

    Attributes
    ----------
    shape : Shape
        Its geometry, id and further fields.
    label : str
        Its class.
    instance : Instance or None
        Its mask, if it has one. One that came with the annotations has no confidence.
    state : {"uncut", "unreviewed", "edited", "approved", "deleted"}
    outline_doubtful : bool
        Whether the outline that was cut is likely to have a visible flaw.
    key, version : int, str
        Its lasting identity in a job, and a token that changes whenever it does.
    extra : JSON
        What an editor stored with its mask.
    depth : int
        Its place from back to front, in output that needs one.
    """

    shape: Shape
    label: str
    instance: Instance | None = None
    state: str = UNREVIEWED
    outline_doubtful: bool = False
    key: int = 0
    version: str = ""
    extra: Any = None
    depth: int = 0

    @property
    def confidence(self) -> float | None:
        """The expected IoU of its mask; None if it has none, or came with one."""
        return self.instance.confidence if self.instance else None

    @property
    def doubtful(self) -> bool:
        """Whether it is unreviewed, and its confidence is under 0.7 or its outline doubtful."""
        return is_doubtful(self.state, self.confidence, self.outline_doubtful)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """x0, y0, x1, y1: its own box if it was given one, or else round its mask or its points."""
        shape = self.shape
        if self.instance and not (shape.kind in (BOX, ROTATED, POLYGON) and shape.points):
            return self.instance.extent
        points = shape.points or [value for ring in shape.rings or [] for value in ring] or [0, 0]
        return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    """A photo with all its objects.

    Attributes
    ----------
    item : Item
        Its record in the annotations.
    name : str
        The path of its file, from the folder of the photos.
    size : [width, height] or None
        Upright; None if that is unknown.
    annotations : list of Annotation
    error : str or None
        Why the photo cannot be read, or its annotations not placed on it.
    key, version : int, str
        Its lasting identity in a job, and a token that changes whenever the picture does.
    data, suffix : bytes or None, str
        Its file, for output that holds a copy.
    """

    item: Item
    name: str
    size: list[int] | None
    annotations: list[Annotation]
    error: str | None = None
    key: int = 0
    version: str = ""
    data: bytes | None = None
    suffix: str = ".jpg"

    @property
    def complete(self) -> bool:
        """Whether every box has its mask."""
        return self.size is not None and all(each.state != UNCUT for each in self.annotations)


@dataclass
class Rendered:
    """A writer's result for one photo.

    Attributes
    ----------
    files : its own files, by their paths in the output
    copy : which of those is the photo itself
    entry : what `assemble` needs of it for the shared files, as JSON
    dropped : counts of what had no place
    """

    files: dict[str, bytes] = field(default_factory=dict)
    copy: str | None = None
    entry: Any = None
    dropped: Counter[str] = field(default_factory=Counter)

    def add_copy(self, path: str, data: bytes) -> None:
        self.files[path], self.copy = data, path
