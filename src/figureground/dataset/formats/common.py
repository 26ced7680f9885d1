"""What several formats share."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from figureground.dataset.model import POLYGON, Head, Json, Labelled, Outcome

Entries = Callable[[], Iterator[Any]]
"""Gives the photos' entries in order, as often as it is called."""
Streams = dict[str, Iterable[str]]
CIRCLE_POINTS = 72


@dataclass(frozen=True)
class Options:
    """The choices that decide a job's output."""

    to: str = "coco"
    method: str = "network"
    polygons: bool = False
    exclusive: bool = False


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


def extent(outcome: Outcome) -> list[float]:
    """x0, y0, x1, y1 of a shape: its own box if it was given one, or else round its mask or its points."""
    shape = outcome.shape
    if outcome.region and outcome.confidence is None and (shape.kind != POLYGON or not shape.points):
        return list(outcome.region.extent)
    points = np.reshape(shape.points or [value for ring in shape.rings or [] for value in ring] or [0, 0], (-1, 2))
    return [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]


def own_rings(outcome: Outcome) -> list[list[float]] | None:
    """The polygons that a shape came with, if they still describe its mask."""
    return outcome.shape.rings if outcome.shape.kind == POLYGON else None


def count_fields(labelled: Labelled, dropped: Counter[str]) -> None:
    """For formats that hold nothing but classes and masks."""
    dropped["photo fields"] += len(labelled.item.fields)
    dropped["annotation fields"] += sum(len(o.shape.fields) + len(o.shape.attributes) for o in labelled.outcomes)


def masks_only(labelled: Labelled, dropped: Counter[str]) -> list[Outcome]:
    """The outcomes that are masks of single objects. The rest are counted."""
    count_fields(labelled, dropped)
    kept = []
    for outcome in labelled.outcomes:
        if labelled.photo is None:
            dropped["annotations of failed photos"] += 1
        elif outcome.shape.crowd or not (outcome.region and outcome.region.area):
            dropped["crowd regions" if outcome.shape.crowd else f"{outcome.shape.kind} shapes without a mask"] += 1
        else:
            kept.append(outcome)
    return kept


def category_fields(head: Head) -> int:
    return sum(len(category) - 2 for category in head.categories)
