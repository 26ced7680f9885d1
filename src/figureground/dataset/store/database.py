"""Where a store lives, and its transactions.

    .figureground/job.json     the format version and the job's id (folder.json, for a plain folder of photos)
    .figureground/job.sqlite   the tables
    .figureground/lock         held while a run cuts or output is written

SQLite cannot work on an object store. There, each transaction is also written as the next file of a journal, which
only one writer can create, and every process keeps a temporary database up to date from that:

    .figureground/ID/NUMBER    one transaction's rows
    .figureground/ID/snapshot  the database as it was at some number
"""

import base64
import json
import logging
import os
import sqlite3
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from figureground.core.errors import InputError
from figureground.dataset import storage
from figureground.dataset.records import Json
from figureground.dataset.storage import STATE_FOLDER
from figureground.dataset.store import search
from figureground.dataset.store.tables import SCHEMA, Change, Tables

T = TypeVar("T")
VERSION = 2
JOB_FILE, FOLDER_FILE = "job.json", "folder.json"
BUSY_SECONDS = (
    120  # How long a transaction waits for another. Reading a million new boxes into the store is the longest.
)
SNAPSHOT_EVERY = 200  # Transactions.
_NOT_DAMAGE = tuple(f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "PERM", "CANTOPEN"))


class Conflict(InputError):
    """What a request was based on has changed since, or another run is at work."""


def state_path(folder: str, *names: str) -> str:
    return storage.join(folder, STATE_FOLDER, *names)


def damaged(folder: str, cause: object) -> InputError:
    return InputError(f"the job's state in {state_path(folder)} is damaged ({cause}); restore it from a backup")


def read_mark(folder: str) -> Json | None:
    """The content of job.json or folder.json, with its `file`, or None if the folder holds no job."""
    for name in (JOB_FILE, FOLDER_FILE):
        if (data := storage.read_if_there(state_path(folder, name))) is not None:
            try:
                mark = json.loads(data) | {"file": name}
                is_known = mark["version"] == 1 or (mark["version"] == VERSION and mark["id"].isalnum())
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                raise damaged(folder, f"{name} cannot be read") from error
            if not is_known:
                raise InputError(f"the job in {folder} has state of version {mark['version']}; upgrade figureground")
            return mark
    return None


@contextmanager
def locked(folder: str, wait: bool = True) -> Iterator[None]:
    """Keep other runs out of a local folder. The system frees the lock of a process that is killed."""
    if storage.is_remote(folder):
        yield
        return
    lock = FileLock(state_path(folder, "lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        if not wait:
            raise Conflict(f"another run is at work in {folder}; try again when it has ended") from error
        logging.getLogger("figureground").warning("Waiting for another run in %s to end.", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _initialise(file: Path) -> None:
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {'; '.join(SCHEMA + search.SCHEMA)}; COMMIT")


class Database:
    """A local store. Each transaction opens the file anew, so threads may share this, and it never goes stale."""

    def __init__(self, folder: str, id: str, mark: str) -> None:
        self.folder, self.id, self.mark = folder, id, mark
        self.file = Path(state_path(folder, "job.sqlite"))

    @staticmethod
    def open(folder: str, mark: Json) -> "Database":
        return (RemoteDatabase if storage.is_remote(folder) else Database)(folder, mark["id"], mark["file"])

    @staticmethod
    def create(folder: str, mark: str, fill: Callable[[Tables, str], None] = lambda tables, id: None) -> "Database":
        """A new store, which counts as being there only once `fill` has given it its first rows."""
        database = Database.open(folder, {"id": os.urandom(8).hex(), "file": mark})
        database._start()
        database.write(lambda tables: fill(tables, database.id))
        storage.write(state_path(folder, mark), [json.dumps({"version": VERSION, "id": database.id}).encode()])
        return database

    def _start(self) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        # Without its mark, a database is left from a killed start, or else someone's work: it is set aside.
        for old in self.file.parent.glob("job.sqlite*"):
            old.rename(old.with_name(f"before-{self.id}-{old.name}"))
        _initialise(self.file)

    def _check_identity(self) -> None:
        if (read_mark(self.folder) or {}).get("id") != self.id:
            raise Conflict(f"the job in {self.folder} has been deleted or replaced; open it again")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Tables]:
        try:
            connect = sqlite3.connect(f"{self.file.as_uri()}?mode=rw", BUSY_SECONDS, isolation_level=None, uri=True)
            with closing(connect) as connection:
                connection.execute("PRAGMA synchronous = FULL")
                connection.execute(begin)
                tables = Tables(connection, self.folder, isinstance(self, RemoteDatabase))
                if tables.setting("id", self.id) != self.id:
                    self._check_identity()
                    raise sqlite3.DatabaseError("job.sqlite is that of another job")
                yield tables
                search.update_index(tables, sorted(tables.touched))
                connection.commit()
        except sqlite3.DatabaseError as error:
            self._check_identity()
            if getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE) and self.file.exists():
                raise InputError(f"cannot use the job's state in {state_path(self.folder)}: {error}") from error
            raise damaged(self.folder, error) from error

    @contextmanager
    def read(self) -> Iterator[Tables]:
        """The tables as they are now; later writes neither show in them nor wait for them."""
        with self._transaction("BEGIN") as tables:
            yield tables

    def write(self, change: Callable[[Tables], T]) -> T:
        """Make a change, whole or not at all. It is durable on return. `change` may be called more than once."""
        with self._transaction("BEGIN IMMEDIATE") as tables:
            tables.set("id", self.id)
            return change(tables)

    def compact(self) -> None:
        """Make the store quick to open."""


def _encode(changes: list[Change]) -> bytes:
    return zlib.compress(json.dumps(changes, default=lambda mask: base64.b64encode(mask).decode()).encode(), 1)


def _decode(data: bytes) -> Iterator[Change]:
    for table, key, photo, action, content in json.loads(zlib.decompress(data)):
        yield table, key, photo, action, base64.b64decode(content) if table == "masks" else content


class RemoteDatabase(Database):
    """A store at a URL. The temporary database's `user_version` is the number of its last journal entry."""

    def __init__(self, folder: str, id: str, mark: str) -> None:
        super().__init__(folder, id, mark)
        self._scratch, self._lock, self._is_new = tempfile.TemporaryDirectory(), threading.RLock(), False
        self.file = Path(self._scratch.name, "job.sqlite")
        if snapshot := storage.read_if_there(state_path(folder, id, "snapshot")):
            self.file.write_bytes(snapshot)
        else:
            _initialise(self.file)
        self._snapshot_at = self._number()

    def _start(self) -> None:
        self._is_new = True

    def _number(self) -> int:
        with self._transaction("BEGIN") as tables:
            return tables.sql("PRAGMA user_version").fetchone()[0]

    def _entry(self, number: int) -> str:
        return state_path(self.folder, self.id, f"{number:010d}")

    def _catch_up(self) -> int:
        if not self._is_new:
            self._check_identity()
        with self._lock, self._transaction("BEGIN IMMEDIATE") as tables:
            first = number = tables.sql("PRAGMA user_version").fetchone()[0]
            while (data := storage.read_if_there(self._entry(number + 1))) is not None:
                try:
                    for change in _decode(data):
                        tables.write(change)
                except (ValueError, zlib.error) as error:
                    raise damaged(self.folder, f"journal entry {number + 1} cannot be read") from error
                number += 1
            if number != first:
                tables.sql(f"PRAGMA user_version = {number}")
        return number

    @contextmanager
    def read(self) -> Iterator[Tables]:
        self._catch_up()
        with super().read() as tables:
            yield tables

    def write(self, change: Callable[[Tables], T]) -> T:
        def journalled(tables: Tables) -> T:
            result = change(tables)
            if tables.changes:
                storage.create(self._entry(number + 1), _encode(tables.changes))
                tables.sql(f"PRAGMA user_version = {number + 1}")
            return result

        while True:
            with self._lock, suppress(FileExistsError):  # Another writer was first: take in its rows, and try again.
                number, self._is_new = self._catch_up(), False
                return super().write(journalled)

    def compact(self) -> None:
        with self._lock:
            if (number := self._number()) >= self._snapshot_at + SNAPSHOT_EVERY:
                with tempfile.TemporaryDirectory() as folder:
                    with closing(sqlite3.connect(self.file)) as own, closing(sqlite3.connect(f"{folder}/copy")) as copy:
                        own.backup(copy)
                    storage.write(state_path(self.folder, self.id, "snapshot"), [Path(folder, "copy").read_bytes()])
                self._snapshot_at = number
