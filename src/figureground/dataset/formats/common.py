"""What several formats share."""

import csv
import io
import json
import math
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import numpy as np
import yaml

from figureground import images
from figureground.core.errors import InputError, check_choice
from figureground.dataset import formats
from figureground.dataset.finding import split_named
from figureground.dataset.records import POLYGON, Annotation, Header, Json, LabelledPhoto
from figureground.dataset.storage import RemoteError

Entries = Callable[[], Iterator[Any]]
"""Gives the photos' entries in order, as often as it is called."""
Streams = dict[str, Iterable[str]]
CIRCLE_POINTS = 72
_COMMON_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")  # What OpenCV reads everywhere.


@dataclass(frozen=True)
class OutputOptions:
    """How masks are written. See `label`."""

    to: str = "coco"
    polygons: bool = False
    exclusive: bool = False
    tolerance: float | None = None

    def __post_init__(self) -> None:
        check_choice("to", self.to, formats.writers())
        if self.tolerance is not None and not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < math.inf):
            raise InputError(f"tolerance must be a number of pixels, 0 or more, not {self.tolerance!r}")

    @property
    def needs_depth(self) -> bool:
        return self.exclusive or getattr(formats.writers()[self.to], "NEEDS_DEPTH", False)


@contextmanager
def error_context(where: str) -> Iterator[None]:
    """Whatever a malformed file makes a reader raise becomes one line that names the file, or the record."""
    try:
        yield
    except RemoteError:
        raise
    except KeyError as error:
        raise InputError(f"{where}: the field {error} is missing") from error
    except UnicodeError as error:
        raise InputError(f"{where} is not UTF-8 text; save it again as UTF-8") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{where} is not valid JSON: {error}") from error
    except RecursionError as error:
        raise InputError(f"{where} is nested too deeply") from error
    except OSError as error:
        raise InputError(f"cannot read {where}: {error.strerror or error}") from error
    except (TypeError, AttributeError, LookupError, OverflowError) as error:
        raise InputError(f"{where} is not laid out as its format requires ({error})") from error
    except (ValueError, ParseError, yaml.YAMLError, csv.Error) as error:
        raise InputError(f"{where}: {' '.join(str(error).split())}") from error


class _NoAliases(yaml.SafeLoader):
    """A few nested aliases can stand for gigabytes."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise InputError("YAML aliases are not supported")
        return super().compose_node(parent, index)


# Class names such as `no` and `on`, and dates, stay text.
_NoAliases.yaml_implicit_resolvers = {
    first: [entry for entry in entries if not entry[0].endswith((":bool", ":timestamp"))]
    for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def parse_yaml(data: bytes) -> Any:
    return yaml.load(data, _NoAliases)


def text_of(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()


def listed(records: Iterable[Any]) -> Iterator[str]:
    """A JSON list, one record to a line."""
    yield "["
    for index, record in enumerate(records):
        yield f"{',' * bool(index)}\n{json.dumps(record)}"
    yield "\n]"


def children(element: Element, *skipped: str) -> Json:
    """An XML element's children by tag: their text, or their own children."""
    return {c.tag: children(c) if len(c) else (c.text or "").strip() for c in element if c.tag not in skipped}


def split_of_folder(folder: str) -> str | None:
    """The folder's name, if that is a split's: Roboflow exports every format as `train`, `valid` and `test`."""
    name = posixpath.basename(folder)
    return name if split_named(name) == name else None


def turned(points: Any, degrees: float, pivot: Any) -> list[float]:
    """Points turned clockwise on the screen about a pivot, as x, y, x, y ..."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return ((np.reshape(points, (-1, 2)) - pivot) @ [[cos, sin], [-sin, cos]] + pivot).ravel().tolist()


def corners(x0: float, y0: float, x1: float, y1: float) -> list[float]:
    return [x0, y0, x1, y0, x1, y1, x0, y1]


def ellipse(centre_and_radii: list[float], degrees: float = 0) -> list[float]:
    x, y, rx, ry = centre_and_radii
    angles = np.linspace(0, 2 * np.pi, CIRCLE_POINTS, endpoint=False)
    return turned(np.stack([x + rx * np.cos(angles), y + ry * np.sin(angles)], axis=1), degrees, (x, y))


def own_rings(annotation: Annotation) -> list[list[float]] | None:
    """The polygons that a shape came with, if they still describe its mask."""
    return annotation.shape.rings if annotation.shape.kind == POLYGON else None


def masks_only(photo: LabelledPhoto, written: bool, dropped: Counter[str]) -> list[Annotation]:
    """The annotations that are masks of single objects, if the photo is `written` at all. The rest are counted."""
    dropped["photo fields"] += len(photo.item.fields)
    kept = []
    for annotation in photo.annotations:
        shape = annotation.shape
        dropped["annotation fields"] += len(shape.fields) + len(shape.attributes)
        if not written:
            dropped["annotations of failed photos"] += 1
        elif shape.crowd or not (annotation.instance and annotation.instance.area):
            dropped["crowd regions" if shape.crowd else f"{shape.kind} shapes without a mask"] += 1
        else:
            kept.append(annotation)
    return kept


def in_common_format(data: bytes, suffix: str) -> tuple[bytes, str]:
    """A photo's file and suffix as training tools read them: a GIF, HEIC or AVIF picture becomes a PNG."""
    if data.startswith(b"GIF8") or data[4:8] == b"ftyp":
        return images.encode(images.open(data).rgb), ".png"
    if suffix in _COMMON_SUFFIXES:
        return data, suffix
    return data, ".png" if data.startswith(b"\x89PNG") else ".jpg"


def category_fields(header: Header) -> int:
    return sum(len(category) - 2 for category in header.categories)
