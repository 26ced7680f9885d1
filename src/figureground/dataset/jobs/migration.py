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
from typing import Any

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
from figureground.dataset.store.resolving import labelled, load_masks, resolve
from figureground.dataset.store.rows import (
    AnnotationRecord,
    EditRecord,
    PhotoRecord,
    Picture,
    ResultRecord,
    checksum,
    pack_mask,
    unpack_mask,
)
from figureground.dataset.store.tables import Tables

MADE_BY = "format 1"
LEVELS_UP = 4  # How far above a moved job's folder its photos are looked for.


def _load(folder: str, name: str) -> Any:
    """None if the file is missing, or was emptied by a power cut."""
    with suppress(ValueError):
        return json.loads(storage.read_if_there(state_path(folder, name)) or b"null")
    return None


def _instance(packed: Json) -> Instance:
    box, bits = Box(*packed["box"]), np.frombuffer(zlib.decompress(base64.b64decode(packed["bits"])), np.uint8)
    return Instance(box, np.unpackbits(bits, count=box.area).reshape(box.shape).view(bool))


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


def _correction(tables: Tables, annotation: AnnotationRecord, picture: int, packed: Json) -> None:
    """Saving a mask in that editor also approved it."""
    key, mask = tables.new_key(EditRecord), tables.put_mask(pack_mask(_instance(packed)))
    edit = EditRecord(key, annotation.photo, annotation.key, picture, f"migrated-{key}", 0)
    tables.put(replace(edit, mask=mask, confidence=packed["confidence"], approved=True, basis=mask))


def _store(tables: Tables, header: Header, photo: PhotoRecord, record: Json) -> None:
    tables.put(photo)
    for place, fields in enumerate(record["item"]["shapes"]):
        shape, key = Shape(**fields), tables.new_key(AnnotationRecord)
        row = AnnotationRecord(key, photo.key, header.name_of(shape), shape, place, space=space_of(photo.item))
        tables.put(row)
        if packed := record["masks"].get(str(place)):
            values = tables.put_mask(pack_mask(_instance(packed))), packed["confidence"], False, MADE_BY
            tables.put(ResultRecord(tables.new_key(ResultRecord), photo.key, key, 0, *values))
        if packed := record["corrections"].get(str(place)):
            _correction(tables, row, 0, packed)


class _Migration:
    """One pass over the parts.

    Format 1 kept no record of its output files. They are rendered again, so that a file which differs is known to
    be someone's work.
    """

    def __init__(self, folder: str, saved: Json) -> None:
        self.folder, self.saved, self.header = folder, saved, Header(**saved["head"])
        self.options = OutputOptions(**without(saved["options"], "method"), tolerance=0)
        self.writer = formats.writers()[self.options.to]
        self.corrected = set(storage.names_in(state_path(folder, "corrections")))
        self.checksums: dict[str, str | None] = {}
        self.copies: dict[int, str] = {}

    def part(self, number: int) -> list[Json]:
        """None of its records if it is unfinished or damaged; `label` then cuts those photos again."""
        return _load(self.folder, f"parts/{number}.json") or []

    def records(self) -> Iterator[Json]:
        return (record for number in range(self.saved["parts"]) for record in self.part(number))

    def with_corrections(self, record: Json) -> Json:
        """A correction was written to its own file first, and to its part later. Either may be the only copy."""
        if (name := f"{record['index']}.json") not in self.corrected:
            return record
        self.corrected.remove(name)
        return record | {"corrections": record["corrections"] | (_load(self.folder, f"corrections/{name}") or {})}

    def note_files(self, tables: Tables, photo: PhotoRecord, names: list[str]) -> None:
        self.checksums |= dict.fromkeys(names)
        if not (names and photo.picture):
            return
        resolved = resolve(tables, photo)
        shown = labelled(resolved, resolved.live, self.header.format, load_masks(tables, resolved.live))
        shown = replace(shown, data=b" ", suffix=posixpath.splitext(photo.path or photo.item.name)[1].lower())
        rendered = self.writer.render(self.header, shown, self.options)
        self.checksums |= {name: checksum(data) for name, data in rendered.files.items() if name in names}
        for copy in filter(images.is_photo_name, names) if rendered.copy else ():
            self.copies[photo.key], self.checksums[copy] = copy, photo.picture.file_checksum

    def adopt_output(self, owner: str, whole: bool) -> None:
        for name in () if whole else self.writer.OWNS:  # A killed run left files of which no part knows.
            files = storage.files_under(storage.join(self.folder, name))
            self.checksums = dict.fromkeys(storage.relative(file, self.folder) for file in files) | self.checksums
        shared = self.writer.assemble(self.header, lambda: (record["entry"] for record in self.records()))
        for name, pieces in shared.items():
            text = "".join(pieces)
            text = text.replace("\nval: images/train\n", "\n") if name == "data.yaml" else text  # Which it lacked.
            self.checksums[name] = checksum(text.encode(errors="replace"))
        adopt_files(self.folder, self.options.to, owner, self.checksums, self.copies)
        page, table = (storage.read_if_there(storage.join(self.folder, name)) or b"" for name in REPORT_FILES)
        rows = 1 + sum(len(record["masks"]) for record in self.records())
        is_unedited = (
            table.startswith(b"photo,annotation,label,confidence,reviewed\r\n") and table.count(b"\r\n") == rows
        )
        known = checksum(page), checksum(table) if is_unedited else None
        adopt_files(self.folder, REPORT, owner, dict(zip(REPORT_FILES, known, strict=True)), {})

    def fill(self, tables: Tables, id: str) -> None:
        saved, folder, header = self.saved, self.folder, self.header
        photos, annotations, last_id, whole = 0, 0, 0, True
        for number in range(saved["parts"]):
            records = [self.with_corrections(record) for record in self.part(number)]
            whole &= bool(records)
            for photo, record in zip(
                parallel_map(partial(_photo, folder, header.format), records), records, strict=True
            ):
                _store(tables, header, photo, record)
                self.note_files(tables, photo, record["files"])
                ids = [shape["id"] for shape in record["item"]["shapes"]]
                photos, annotations = photos + 1, annotations + len(ids)
                last_id = max([last_id, *(each for each in ids if isinstance(each, int))])
        method = {"method": saved["options"]["method"]}
        settings = {
            "header": header.to_json(),
            "format": header.format,
            "counts": [photos, annotations] if whole else None,
            "unread": _load(folder, "unread.json"),
            "home": folder,
            "cutting": method,
            "methods": {MADE_BY: method},
            "outputs": [vars(self.options)],
            "last_id": last_id,
            "revision": 1,
            # Those of a lost part are known only by their photo's place, until `label` lists the photos again.
            "unplaced_corrections": sorted(name for name in self.corrected if name.endswith(".json")),
        }
        for name, value in settings.items():
            tables.set(name, value)
        self.adopt_output(id, whole)


def migrate(folder: str, saved: Json) -> Database:
    """The job's new store. Until job.json is replaced, which is the last step, the job is still of format 1."""
    storage.write(state_path(folder, "job-format-1.json"), [json.dumps(without(saved, "file")).encode()])
    try:
        return Database.create(folder, JOB_FILE, _Migration(folder, saved).fill)
    except (KeyError, TypeError, IndexError, zlib.error) as error:
        raise damaged(folder, repr(error)) from error


def place_corrections(tables: Tables) -> None:
    """Attach the corrections whose part was lost: by position, as format 1 did, if they meet the mask that is there."""
    if not (names := set(tables.setting("unplaced_corrections", []))):
        return
    for photo in (photo for photo in tables.photos() if f"{photo.position}.json" in names and photo.shown is not None):
        names.remove(name := f"{photo.position}.json")
        corrections = _load(tables.folder, f"corrections/{name}") or {}
        for each in resolve(tables, photo).live:
            if (packed := corrections.get(str(each.record.position))) and each.result and not each.edited:
                cut = unpack_mask(tables.mask(each.result.mask)).extent
                if not cut.area or cut.intersection(Box(*packed["box"])).area:
                    _correction(tables, each.record, each.result.picture, packed)
    tables.set("unplaced_corrections", sorted(names))
