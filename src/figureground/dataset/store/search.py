"""Listing, searching and filtering, on two narrow tables that are derived from the records."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypedDict, TypeVar

from figureground.core.errors import InputError, check_choice
from figureground.core.text import one_line
from figureground.dataset.finding import folded
from figureground.dataset.records import APPROVED, DELETED, STATES, Json, is_doubtful
from figureground.dataset.store.resolving import resolve
from figureground.dataset.store.rows import PhotoRecord
from figureground.dataset.store.tables import Tables

T = TypeVar("T")
FAILED, EMPTY, OPEN, DOUBTFUL = "failed", "empty", "open", "doubtful"
ORDERS = ("dataset", "confidence")
NO_CONFIDENCE = 2.0  # Sorts after every real one.

# Users' text is held as JSON, which any text can be.
SCHEMA = [
    "CREATE TABLE photo_index (key INTEGER PRIMARY KEY, name, state, annotations, approved, confidence, error,"
    " position, search)",
    "CREATE TABLE annotation_index (key INTEGER PRIMARY KEY, photo INTEGER, label, confidence, doubtful, state,"
    " version, position)",
    "CREATE INDEX photos_in_order ON photo_index (position)",
    "CREATE INDEX photos_by_confidence ON photo_index (confidence, position)",
    "CREATE INDEX annotations_of_photo ON annotation_index (photo)",
    "CREATE INDEX annotations_in_order ON annotation_index (position)",
    "CREATE INDEX annotations_by_confidence ON annotation_index (confidence, position)",
    "CREATE INDEX annotations_by_label ON annotation_index (label, state)",
    "CREATE INDEX annotations_by_state ON annotation_index (state, doubtful)",
]


class Filters(TypedDict, total=False):
    """Conditions on a listing; one that is None is left out.

    Attributes
    ----------
    search : str
        A part of the photo's name, in any case.
    label : str
    state : str
        An annotation's state or "doubtful". For photos, also "failed", "empty", "open" or "approved", of the whole.
    min_confidence, max_confidence : float
    """

    search: str | None
    label: str | None
    state: str | None
    min_confidence: float | None
    max_confidence: float | None


class PhotoRow(NamedTuple):
    """A photo in a listing, with the number of its annotations, of those approved, and their lowest confidence."""

    key: int
    name: str
    state: str
    annotations: int
    approved: int
    confidence: float | None
    error: str | None


class AnnotationRow(NamedTuple):
    """An annotation in a listing."""

    key: int
    photo: int
    photo_name: str
    label: str
    confidence: float | None
    doubtful: bool
    state: str
    version: str


@dataclass(frozen=True)
class Page(Generic[T]):
    """Some rows of a listing, and how many it has in all."""

    total: int
    rows: list[T]


def update_index(tables: Tables, keys: Iterable[int]) -> None:
    for key in keys:
        tables.sql("DELETE FROM photo_index WHERE key = ?", (key,))
        tables.sql("DELETE FROM annotation_index WHERE photo = ?", (key,))
        if (record := tables.get(PhotoRecord, key)) is None or not record.present:
            continue
        photo, lowest = resolve(tables, record), NO_CONFIDENCE
        for place, each in enumerate(photo.annotations):
            confidence = NO_CONFIDENCE if each.shown_confidence is None else each.shown_confidence
            lowest = lowest if each.deleted else min(lowest, confidence)
            doubtful = is_doubtful(each.state, each.shown_confidence, each.outline_doubtful)
            values = each.record.key, key, json.dumps(each.label), confidence, doubtful, each.state, each.version
            position = (record.position << 24) + place
            tables.sql("INSERT INTO annotation_index VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*values, position))
        states, name, error = [each.state for each in photo.live], record.item.name, photo.error
        state = FAILED if error else EMPTY if not states else APPROVED if set(states) == {APPROVED} else OPEN
        row = key, json.dumps(name), state, len(states), states.count(APPROVED), lowest, json.dumps(error)
        tables.sql(
            "INSERT INTO photo_index VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, record.position, _searched(name))
        )


def _searched(text: str) -> str:
    return one_line(folded(text))


def _where(filters: Filters, of_photos: bool) -> tuple[str, list[Any]]:
    """A condition on one of the two tables, with its values."""
    if unknown := filters.keys() - Filters.__optional_keys__:
        raise InputError(f"there is no filter {min(unknown)}")
    state, label, search = filters.get("state"), filters.get("label"), filters.get("search")
    photo_states = (FAILED, EMPTY, OPEN, APPROVED) if of_photos else (FAILED,)
    if state is not None:
        check_choice("state", state, dict.fromkeys((*STATES, DOUBTFUL, *photo_states)))
    photo: Json = {
        "instr(search, ?)": _searched(search) if search else None,
        "state = ?": state if state in photo_states else None,
    }
    annotation: Json = {
        "label = ?": None if label is None else json.dumps(label),
        "state = ?": state if state in STATES and state not in photo_states else None,
        "doubtful = ?": True if state == DOUBTFUL else None,
        f"confidence < {NO_CONFIDENCE} AND confidence >= ?": filters.get("min_confidence"),
        f"confidence < {NO_CONFIDENCE} AND confidence <= ?": filters.get("max_confidence"),
    }
    photo, annotation = ({c: value for c, value in each.items() if value is not None} for each in (photo, annotation))
    if state != DELETED and (annotation or not of_photos):
        annotation["state != ?"] = DELETED
    own, other = (photo, annotation) if of_photos else (annotation, photo)
    join = "key IN (SELECT photo FROM annotation_index" if of_photos else "photo IN (SELECT key FROM photo_index"
    conditions = [*own, *([f"{join} WHERE {' AND '.join(other)})"] if other else [])]
    return " AND ".join(conditions) or "1", [*own.values(), *other.values()]


def _sorted_by(order: str) -> str:
    check_choice("order", order, ORDERS)
    return "position" if order == "dataset" else "confidence, position"


def _page(tables: Tables, table: str, offset: int, limit: int, order: str, filters: Filters) -> Page[Any]:
    if not 0 <= min(offset, limit) <= max(offset, limit) < 2**62:
        raise InputError("offset and limit must be whole numbers from 0")
    where, values = _where(filters, table == "photo_index")
    total = tables.sql(f"SELECT count(*) FROM {table} WHERE {where}", values).fetchone()[0]
    keys = f"SELECT key FROM {table} WHERE {where} ORDER BY {_sorted_by(order)} LIMIT ? OFFSET ?"
    query = f"SELECT * FROM {table} WHERE key IN ({keys}) ORDER BY {_sorted_by(order)}"
    return Page(total, tables.sql(query, [*values, limit, offset]).fetchall())


def _confidence(value: float) -> float | None:
    return None if value == NO_CONFIDENCE else value


def photos(tables: Tables, offset: int, limit: int, order: str, filters: Filters) -> Page[PhotoRow]:
    page = _page(tables, "photo_index", offset, limit, order, filters)
    rows = [
        PhotoRow(key, json.loads(name), state, count, approved, _confidence(lowest), json.loads(error))
        for key, name, state, count, approved, lowest, error, *_ in page.rows
    ]
    return Page(page.total, rows)


def annotations(tables: Tables, offset: int, limit: int, order: str, filters: Filters) -> Page[AnnotationRow]:
    page, rows = _page(tables, "annotation_index", offset, limit, order, filters), []
    for key, photo, label, confidence, doubtful, state, version, _ in page.rows:
        name = json.loads(tables.sql("SELECT name FROM photo_index WHERE key = ?", (photo,)).fetchone()[0])
        rows.append(
            AnnotationRow(key, photo, name, json.loads(label), _confidence(confidence), doubtful > 0, state, version)
        )
    return Page(page.total, rows)


def offset_of(tables: Tables, key: int, order: str, filters: Filters) -> int | None:
    (where, values), columns = _where(filters, True), _sorted_by(order)
    own = tables.sql(f"SELECT {columns} FROM photo_index WHERE key = ? AND {where}", [key, *values]).fetchone()
    if own is None:
        return None
    earlier = f"({columns}) < ({', '.join('?' * len(own))})"
    return tables.sql(f"SELECT count(*) FROM photo_index WHERE {earlier} AND {where}", [*own, *values]).fetchone()[0]


def counts(tables: Tables) -> dict[str, int]:
    result = dict.fromkeys((*STATES, DOUBTFUL), 0)
    for state, doubtful, count in tables.sql("SELECT state, doubtful, count(*) FROM annotation_index GROUP BY 1, 2"):
        result[state] += count
        result[DOUBTFUL] += count * doubtful
    total, failed = tables.sql("SELECT count(*), total(state = ?) FROM photo_index", (FAILED,)).fetchone()
    return {"photos": total, FAILED: int(failed)} | result


def labels_in_use(tables: Tables, labels: Iterable[str]) -> list[str]:
    query = "SELECT 1 FROM annotation_index WHERE label = ? AND state != ? LIMIT 1"
    return [label for label in labels if tables.sql(query, (json.dumps(label), DELETED)).fetchone()]
