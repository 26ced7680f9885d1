"""Taking over a job of format 1, which figureground 0.2 wrote. Its own files are left in place.

.figureground/job.json             options, categories, and the number of parts
.figureground/parts/N.json         the finished photos of a part: their items, masks and output entries
.figureground/corrections/I.json   the masks of photo I that were saved in the editor
"""

import base64
import json
import posixpath
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from figureground import images
from figureground.core.errors import InputError
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.parallel import parallel_map
from figureground.dataset import formats, storage
from figureground.dataset.formats.common import OutputOptions
from figureground.dataset.output.files import adopt_files
from figureground.dataset.output.report import REPORT, REPORT_FILES
from figureground.dataset.reading import photo_bytes
from figureground.dataset.records import Header, Item, Json, Shape, without
from figureground.dataset.store.database import JOB_FILE, Database, damaged, state_path
from figureground.dataset.store.pairing import space_of
from figureground.dataset.store.rows import (
    AnnotationRecord,
    EditRecord,
    PhotoRecord,
    Picture,
    ResultRecord,
    checksum,
    pack_mask,
)
from figureground.dataset.store.tables import Tables

MADE_BY = "format 1"
LEVELS_UP = 4  # How far above a moved job's folder its photos are looked for.


def _load(folder: str, name: str) -> Json | list[Json] | None:
    data = storage.read_if_there(state_path(folder, name))
    return None if data is None else json.loads(data)


def _mask(packed: Json) -> bytes:
    box, bits = Box(*packed["box"]), np.frombuffer(zlib.decompress(base64.b64decode(packed["bits"])), np.uint8)
    return pack_mask(Instance(box, np.unpackbits(bits, count=box.area).reshape(box.shape).view(bool)))


def _moved(folder: str, path: str, length: int) -> str:
    """Paths were absolute. In a project that was moved or copied, the photo is near the job, by the end of its path."""
    parts = path.split("/")
    ends = ["/".join(parts[start:]) for start in range(max(1, len(parts) - LEVELS_UP - 1), len(parts))]
    near = (storage.join(folder, *[".."] * up, end) for up in range(1, LEVELS_UP) for end in ends)
    return next((each for each in (path, *near) if (storage.signature(each) or [None])[0] == length), path)


def _picture(folder: str, format: str, record: Json, item: Item, file: str | None) -> Picture:
    """The picture that a record's masks were made on, known by its file's length: copying changes a file's time."""
    length = record["signature"] and record["signature"][0]
    copies = [storage.join(folder, name) for name in record["files"] if images.is_photo_name(name)]
    with suppress(InputError):
        if file and length is not None and (storage.signature(file) or [None])[0] == length:
            data = photo_bytes(item, file, format)
            return Picture.of(data, images.open(data))
    picture = Picture(None, length=None if item.embedded else length)
    with suppress(InputError, OSError):
        if copies:
            photo = images.open(storage.read(copies[0]))
            return replace(picture, size=[photo.width, photo.height], orientation=photo.orientation)
    if isinstance(entry := record["entry"], list) and isinstance(entry[0], dict) and not record["error"]:
        return replace(picture, size=[entry[0]["width"], entry[0]["height"]])
    return picture


def _photo(folder: str, format: str, record: Json) -> PhotoRecord:
    item = Item(**without(record["item"], "shapes", "lookups"))
    lookups, file = record["item"]["lookups"], record["photo"]
    if format in ("voc", "labelme") and lookups and lookups[-1].endswith(".*"):
        item.sidecar = lookups[-1].removesuffix(".*")
    if file and record["signature"]:
        file = _moved(folder, file, record["signature"][0])
        item.embedded = item.embedded and file
    photo = PhotoRecord(record["index"] + 1, item, record["index"], error=record["error"])
    if record["masks"] or record["corrections"] or not record["error"]:
        photo.pictures, photo.shown = [_picture(folder, format, record, item, file)], 0
    if file and not item.embedded:
        base = file.removesuffix(f"/{item.name}") if file.endswith(f"/{item.name}") else posixpath.dirname(file)
        photo.path, photo.base = storage.relative(file, folder), storage.relative(base, folder)
    item.folder, item.embedded = storage.relative(item.folder, folder), item.embedded and storage.relative(file, folder)
    return photo


def _store(tables: Tables, header: Header, photo: PhotoRecord, record: Json) -> None:
    tables.put(photo)
    for place, fields in enumerate(record["item"]["shapes"]):
        shape, key = Shape(**fields), tables.new_key(AnnotationRecord)
        tables.put(AnnotationRecord(key, photo.key, header.name_of(shape), shape, place, space=space_of(photo.item)))
        if packed := record["masks"].get(str(place)):
            values = tables.put_mask(_mask(packed)), packed["confidence"], False, MADE_BY
            tables.put(ResultRecord(tables.new_key(ResultRecord), photo.key, key, 0, *values))
        if packed := record["corrections"].get(str(place)):
            edit = EditRecord(tables.new_key(EditRecord), photo.key, key, 0, f"migrated-{key}", 0, approved=True)
            edit.mask = edit.basis = tables.put_mask(_mask(packed))
            tables.put(replace(edit, confidence=packed["confidence"]))


class _Migration:
    """One pass over the parts, which also notes what is needed of them afterwards."""

    def __init__(self, folder: str, saved: Json) -> None:
        self.folder, self.saved, self.header = folder, saved, Header(**saved["head"])
        self.corrected = set(storage.names_in(state_path(folder, "corrections")))
        self.notes: dict[str, int] = {}

    def part(self, number: int) -> list[Json]:
        """None of its records if it is unfinished or damaged; `label` then cuts those photos again."""
        try:
            records = _load(self.folder, f"parts/{number}.json")
        except ValueError:
            return []
        return records if isinstance(records, list) else []

    def records(self) -> Iterator[Json]:
        return (record for number in range(self.saved["parts"]) for record in self.part(number))

    def with_corrections(self, record: Json) -> Json:
        """A correction was written to its own file first, and to its part later. Either may be the only copy."""
        if (name := f"{record['index']}.json") in self.corrected:
            with suppress(ValueError):
                return record | {"corrections": record["corrections"] | _load(self.folder, f"corrections/{name}")}
        return record

    def fill(self, tables: Tables, id: str) -> None:
        saved, folder, header = self.saved, self.folder, self.header
        counts, ids, files, whole = [0, 0], [0], {}, True
        for number in range(saved["parts"]):
            records = [self.with_corrections(record) for record in self.part(number)]
            whole &= bool(records)
            photos = parallel_map(partial(_photo, folder, header.format), records)
            for photo, record in zip(photos, records, strict=True):
                _store(tables, header, photo, record)
                shapes, files[photo.key] = record["item"]["shapes"], record["files"]
                counts = [counts[0] + 1, counts[1] + len(shapes)]
                ids = [max([*ids, *(shape["id"] for shape in shapes if isinstance(shape["id"], int))])]
                self.corrected.discard(f"{record['index']}.json")
        options = OutputOptions(**without(saved["options"], "method"), tolerance=0)
        method = {"method": saved["options"]["method"]}
        settings: Json = {"header": header.to_json(), "format": header.format, "counts": counts if whole else None}
        settings |= {"home": folder, "images": saved["images"] and storage.relative(saved["images"], folder)}
        settings |= {"cutting": method, "methods": {MADE_BY: method}, "outputs": [vars(options)], "last_id": ids[0]}
        # Corrections of a lost part are known only by their photo's place, until `label` lists the photos again.
        settings |= {"unplaced_corrections": sorted(name for name in self.corrected if name.endswith(".json"))}
        with suppress(ValueError):
            settings |= {"unread": _load(folder, "unread.json")}
        for name, value in (settings | {"revision": 1}).items():
            tables.set(name, value)
        shared = formats.writers()[options.to].assemble(header, lambda: (record["entry"] for record in self.records()))
        known = {name: checksum("".join(pieces).encode(errors="replace")) for name, pieces in shared.items()}
        adopt_files(folder, options.to, id, files, known)
        report = {name: data and checksum(data) for name in REPORT_FILES for data in [self.unedited_report(name)]}
        adopt_files(folder, REPORT, id, {}, report)

    def unedited_report(self, name: str) -> bytes | None:
        """report.html, or review.csv if it has only the rows and columns that were written."""
        data = storage.read_if_there(storage.join(self.folder, name))
        if data and name.endswith(".csv"):
            rows = sum(len(record["masks"]) for record in self.records())
            is_own = (
                data.startswith(b"photo,annotation,label,confidence,reviewed\r\n") and data.count(b"\r\n") == rows + 1
            )
            return data if is_own else None
        return data


def migrate(folder: str, saved: Json) -> Database:
    """The job's new store. Until job.json is replaced, which is the last step, the job is still of format 1."""
    storage.write(state_path(folder, "job-format-1.json"), [json.dumps(without(saved, "file")).encode()])
    try:
        return Database.create(folder, JOB_FILE, _Migration(folder, saved).fill)
    except (KeyError, TypeError, IndexError, zlib.error) as error:
        raise damaged(folder, repr(error)) from error


def place_corrections(tables: Tables) -> int:
    """Attach the corrections whose part was lost, by position as format 1 did, where a mask lies on its box."""
    names, placed = tables.setting("unplaced_corrections"), 0
    photos = {f"{photo.position}.json": photo for photo in tables.photos()} if names else {}
    for name in (name for name in names or [] if name in photos and photos[name].shown is not None):
        rows = {str(row.position): row for row in tables.rows(AnnotationRecord, photo=photos[name].key) if row.present}
        results = {row.annotation: row for row in tables.rows(ResultRecord, photo=photos[name].key)}
        with suppress(ValueError):
            for place, packed in dict(_load(tables.folder, f"corrections/{name}") or {}).items():  # type: ignore[arg-type]
                if (row := rows.get(place)) and (result := results.get(row.key)):
                    edit = EditRecord(
                        tables.new_key(EditRecord), row.photo, row.key, result.picture, f"migrated-{row.key}", 0
                    )
                    edit.mask = edit.basis = tables.put_mask(_mask(packed))
                    tables.put(replace(edit, confidence=packed["confidence"], approved=True))
                    placed += 1
    if names:
        tables.set("unplaced_corrections", [])
    return placed
