"""A store's tables, within one transaction."""

import json
import sqlite3
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

from figureground.dataset import storage
from figureground.dataset.store.rows import PhotoRecord, Row, checksum, to_json

R = TypeVar("R", bound=Row)
Change = tuple[str, int | str, int | None, str | None, str | bytes]
"""A row that was written: its table, key, photo, action and content."""

_KEYS = dict.fromkeys(("photos", "annotations", "results", "edits"), "INTEGER") | {"settings": "TEXT", "masks": "TEXT"}
SCHEMA = [
    *(f"CREATE TABLE {t} (key {kind} PRIMARY KEY, photo INTEGER, action TEXT, content)" for t, kind in _KEYS.items()),
    *(f"CREATE INDEX {table}_by_photo ON {table} (photo)" for table in ("annotations", "results", "edits")),
    "CREATE INDEX edits_by_action ON edits (action)",
]


class Tables:
    """Typed access to the rows. It notes what is written, for the search index and for a remote store's journal.

    The settings are:

    - `header`, `format`, `counts`, `unread`, `notes`: what the source's reader gave
    - `home`, `source`, `images`: where the job last ran, and its inputs from there
    - `cutting`, `outputs`: the options. `methods`: each method, quality, model and weights that made a mask
    - `labels`, `last_id`: the labels that people made, and the highest annotation id
    - `revision`, `published`: a count of the changes, and what it was when the output was written
    """

    def __init__(self, connection: sqlite3.Connection, folder: str, keeps_changes: bool = False) -> None:
        self.sql, self.folder, self.keeps_changes = connection.execute, folder, keeps_changes
        self.changes: list[Change] = []
        self.touched: set[int] = set()
        self._last_keys: dict[str, int] = {}

    def write(self, change: Change) -> None:
        table, _, photo, *_ = change
        if table not in _KEYS:
            raise sqlite3.DatabaseError(f"there is no table {table!r}")
        self.sql(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?)", change[1:])
        if photo is not None:
            self.touched.add(photo)
        if self.keeps_changes:
            self.changes.append(change)

    def put(self, row: Row) -> None:
        self.write((row.TABLE, row.key, getattr(row, "photo", row.key), getattr(row, "action", None), to_json(row)))

    def new_key(self, kind: type[Row]) -> int:
        last = self._last_keys.get(kind.TABLE) or self.sql(f"SELECT max(key) FROM {kind.TABLE}").fetchone()[0] or 0
        self._last_keys[kind.TABLE] = last + 1
        return last + 1

    def rows(self, kind: type[R], **equal: int | str) -> Iterator[R]:
        """The rows with this `key`, `photo` or `action`, or all, in the order in which they were made."""
        where = " AND ".join(f"{column} = ?" for column in equal) or "1"
        found = self.sql(f"SELECT content FROM {kind.TABLE} WHERE {where} ORDER BY key", tuple(equal.values()))
        return (kind.from_json(json.loads(content)) for (content,) in found)

    def get(self, kind: type[R], key: int) -> R | None:
        return next(self.rows(kind, key=key), None) if isinstance(key, int) and 0 <= key < 2**63 else None

    def photos(self) -> list[PhotoRecord]:
        """The photos that the annotations list, in their order."""
        return sorted((photo for photo in self.rows(PhotoRecord) if photo.present), key=lambda photo: photo.position)

    def setting(self, name: str, default: Any = None) -> Any:
        found = self.sql("SELECT content FROM settings WHERE key = ?", (name,)).fetchone()
        return json.loads(found[0]) if found else default

    def set(self, name: str, value: Any) -> bool:
        """Store a setting, and say whether that changed it."""
        if changed := to_json(self.setting(name)) != (content := to_json(value)):
            self.write(("settings", name, None, None, content))
        return changed

    def mark_unpublished(self) -> None:
        self.set("revision", self.setting("revision", 0) + 1)

    def put_mask(self, packed: bytes) -> str:
        self.write(("masks", key := checksum(packed), None, None, packed))
        return key

    def mask(self, key: str) -> bytes:
        found = self.sql("SELECT content FROM masks WHERE key = ?", (key,)).fetchone()
        if not found or checksum(found[0]) != key:
            raise sqlite3.DatabaseError("a mask is missing or altered")
        return found[0]

    @cached_property
    def _home(self) -> str:
        return self.setting("home", self.folder)

    def locate(self, path: str) -> str:
        """Where a stored path leads. If the job's folder has moved without its photos, they are where they were."""
        here = storage.join(self.folder, path)
        if self._home == self.folder or storage.exists(here):
            return here
        return before if storage.exists(before := storage.join(self._home, path)) else here

    def file_of(self, photo: PhotoRecord) -> str | None:
        """The file that holds a photo, if it was ever found."""
        return self.locate(path) if (path := photo.item.embedded or photo.path) else None
