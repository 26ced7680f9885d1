"""The files that one format has in an output folder, and the record by which they are told from people's.

.figureground/output/FORMAT.json        the job that wrote them, and each file's checksum and signature
.figureground/output/FORMAT.jsonl       what each photo gave, so that an unchanged one is not rendered again
.figureground/output/FORMAT-next/N      checksums of files about to be written, in case the run is killed
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

from figureground.core.errors import InputError
from figureground.dataset import storage
from figureground.dataset.records import Json
from figureground.dataset.store.database import state_path
from figureground.dataset.store.rows import checksum

CHUNK = 2**20


def _record_path(folder: str, format: str, ending: str = ".json") -> str:
    return state_path(folder, "output", format + ending)


def _load(where: str) -> Json:
    """A record, or nothing if it is missing or damaged. Files then count as edited, which loses none of them."""
    with suppress(ValueError):
        if isinstance(record := json.loads(storage.read_if_there(where) or b"{}"), dict):
            return record
    return {}


def check_claim(folder: str, format: str, names: Iterable[str], owner: str | None) -> None:
    """Refuse to start on names that are there already, unless this owner wrote them in this format."""
    is_known = owner and storage.exists(_record_path(folder, format))
    if not (is_known and _load(_record_path(folder, format)).get("owner", owner) == owner):
        for where in filter(storage.exists, (storage.join(folder, name) for name in names)):
            raise InputError(f"{where} exists and is not from this job; choose another output folder")


def adopt_files(
    folder: str, format: str, owner: str, checksums: Mapping[str, str | None], copies: Mapping[int, str]
) -> None:
    """Record files that were written without a record, and which are the copies of which photos."""
    files = {name: [value, None] for name, value in checksums.items()}
    storage.write(_record_path(folder, format), [json.dumps({"owner": owner, "files": files}).encode()])
    lines = (json.dumps({"key": key, "picture": 0, "copy": copy}) + "\n" for key, copy in copies.items())
    storage.write(_record_path(folder, format, ".jsonl"), (line.encode() for line in lines))


class OutputFiles:
    """One writing of a format. A file that is not as it was written is set aside before it is replaced or removed.

    Attributes
    ----------
    copies : where such files are now
    """

    def __init__(self, folder: str, format: str, owner: str) -> None:
        self.folder, self.format, self.owner = folder, format, owner
        self.cache = _record_path(folder, format, ".jsonl")
        self.copies: list[str] = []
        self._scratch, self._next = state_path(folder, "output", "partial"), _record_path(folder, format, "-next")
        record = _load(_record_path(folder, format))
        self._before: dict[str, list[Any]] = record.get("files", {})
        self._now: dict[str, list[Any]] = {}
        self._intended: dict[str, set[str]] = defaultdict(set)
        for intent in storage.names_in(self._next):
            for name, value in _load(f"{self._next}/{intent}").items():
                self._intended[name].add(value)
        if record.get("owner") != owner:
            self._before = {}
            self._save({})

    def _save(self, files: Json) -> None:
        record = json.dumps({"owner": self.owner, "files": files})
        storage.write(_record_path(self.folder, self.format), [record.encode()], self._scratch)

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def keep(self, names: list[str]) -> bool:
        """Keep these files, if all of them are as they were written."""
        entries = {name: self._before.get(name, [None, None]) for name in names}
        if intact := all(
            entry[1] and entry[1] == storage.signature(self.path(name)) for name, entry in entries.items()
        ):
            self._now |= entries
        return intact

    def _present(self, name: str) -> str | None:
        """The checksum of the file that is there, if any."""
        if (signature := storage.signature(self.path(name))) is None:
            return None
        value, recorded = self._before.get(name, [None, None])
        return value if signature == recorded else checksum(storage.read(self.path(name)))

    def _is_own(self, name: str, value: str) -> bool:
        return value == self._before.get(name, [None])[0] or value in self._intended.get(name, ())

    def _set_aside(self, name: str) -> None:
        # The ending hides it from programs that read every .json or .txt of a folder.
        new = next(each for n in count(1) if not storage.exists(each := self.path(f"{name}.edited-{n}")))
        storage.rename(self.path(name), new)
        self.copies.append(new)

    def _write(self, files: Mapping[str, tuple[str, Iterable[bytes]]]) -> None:
        present = {name: self._present(name) for name in files}
        if changed := {name: value for name, (value, _) in files.items() if value != present[name]}:
            storage.write(f"{self._next}/{os.urandom(8).hex()}", [json.dumps(changed).encode()], self._scratch)
        for name, (value, pieces) in files.items():
            if name in changed:
                if (there := present[name]) and not self._is_own(name, there):
                    self._set_aside(name)
                storage.write(self.path(name), pieces, self._scratch)
            self._now[name] = [value, storage.signature(self.path(name))]

    def write(self, files: Mapping[str, bytes]) -> None:
        """Threads may call this at once, with different names."""
        self._write({name: (checksum(data), [data]) for name, data in files.items()})

    def write_text(self, name: str, pieces: Iterable[str]) -> None:
        with tempfile.TemporaryFile() as spool:
            spool.writelines(piece.encode(errors="replace") for piece in pieces)
            spool.seek(0)
            value = hashlib.file_digest(spool, "sha256").hexdigest()[:32]
            spool.seek(0)
            self._write({name: (value, iter(lambda: spool.read(CHUNK), b""))})

    def remove_stale(self, spared: Iterable[str] = ()) -> None:
        """Remove what an earlier writing left, and this one has not written or kept."""
        written = {value for value, _ in self._now.values()}
        for name in sorted((self._before.keys() | self._intended.keys()) - self._now.keys() - set(spared)):
            is_inside = storage.join(self.folder, name).startswith(f"{self.folder}/")
            if is_inside and (there := self._present(name)):
                if self._is_own(name, there) or there in written:
                    storage.remove(self.path(name))
                else:
                    self._set_aside(name)

    def finish(self, cache: Iterable[bytes] | None = None) -> None:
        # A kill between the two must not leave a cache that vouches for other files than the record does.
        storage.remove(self.cache)
        self._save(self._now)
        if cache is not None:
            storage.write(self.cache, cache, self._scratch)
        for intent in storage.names_in(self._next):
            storage.remove(f"{self._next}/{intent}")
        for folder in () if storage.is_remote(self.folder) else (self._next, self._scratch):
            shutil.rmtree(folder, ignore_errors=True)
