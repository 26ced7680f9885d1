"""Tracked masks on disk, so that a clip of any length can be tracked backwards, and resumed."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from figureground.core.errors import InputError
from figureground.core.files import PathLike
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.mask_codecs import coco_runs, coco_string, from_runs, runs_of


def serialised(instances: Sequence[Instance]) -> str:
    return json.dumps([[each.extent, coco_string(runs_of(each.mask)), each.confidence] for each in instances])


class Checkpoint:
    """Each frame's masks, with a digest of all that they follow from. Masks with another digest are out of date."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("CREATE TABLE IF NOT EXISTS tracked_frames (number INTEGER PRIMARY KEY, digest, masks)")

    def holds(self, number: int, digest: str) -> bool:
        query = "SELECT 1 FROM tracked_frames WHERE number = ? AND digest = ?"
        return bool(self._database.execute(query, (number, digest)).fetchall())

    def load(self, number: int) -> list[Instance]:
        ((text,),) = self._database.execute("SELECT masks FROM tracked_frames WHERE number = ?", (number,))
        return [
            Instance(Box(*extent), from_runs(coco_runs(code), Box(*extent).shape), None, confidence)
            for extent, code, confidence in json.loads(text)
        ]

    def save(self, number: int, digest: str, instances: Sequence[Instance]) -> None:
        with self._database:
            row = number, digest, serialised(instances)
            self._database.execute("INSERT OR REPLACE INTO tracked_frames VALUES (?, ?, ?)", row)


@contextmanager
def open_checkpoint(path: PathLike | None) -> Iterator[Checkpoint]:
    """The checkpoint in this file, which no other run can use meanwhile. Without a path, a temporary one."""
    if path is not None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or "", timeout=0, check_same_thread=False)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            yield Checkpoint(database)
    except sqlite3.Error as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        raise InputError(f"cannot use the checkpoint {path}: {'another run has it' if busy else error}") from error
