"""Bringing a store's photos and source annotations up to date with the annotation files."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from figureground.core.text import safe_name, unique_name
from figureground.dataset import formats, storage
from figureground.dataset.finding import Match, find_photos
from figureground.dataset.records import Dataset, Header, Item, Json, Shape
from figureground.dataset.store.pairing import Listed, pair_annotations, pair_photos, space_of
from figureground.dataset.store.rows import SOURCE, AnnotationRecord, PhotoRecord, Row, checksum
from figureground.dataset.store.tables import Tables


def list_photos(dataset: Dataset, folder: str) -> list[Listed]:
    """The source's photos with their files. Rows that spell one photo's name in several ways are one photo."""
    found: dict[Any, tuple[Item, Match]] = {}
    for place, (item, match) in enumerate(zip(dataset.items, find_photos(dataset.items, dataset.images), strict=True)):
        is_row = match.path and item.id is None and not (item.sidecar or item.embedded)
        key = (match.path, item.split, str(space_of(item))) if is_row else place
        if key in found:
            item, match = replace(found[key][0], shapes=found[key][0].shapes + item.shapes), found[key][1]
        found[key] = item, match
    files = [item.embedded or match.path for item, match in found.values()]

    def stored(path: str | None) -> str | None:
        return path and storage.relative(path, folder)

    listed = []
    for (item, match), file, signature in zip(found.values(), files, storage.signatures(files), strict=True):
        item = replace(item, folder=str(stored(item.folder)), embedded=stored(item.embedded))
        listed.append(Listed(item, replace(match, base=stored(match.base)), stored(match.path), file, signature))
    return listed


def _merged_header(tables: Tables, header: Header) -> tuple[Header, list[int]]:
    """The header to store, and the new index of each category. Classes keep their numbers as a dataset grows."""
    before = tables.setting("header")
    if not before or getattr(formats.readers().get(header.format), "NUMBERS_CLASSES", False):
        return header, list(range(len(header.categories)))
    merged = Header(header.format, before["categories"], header.fields)
    return merged, [merged.category(category["name"]) for category in header.categories]


def _number(records: Sequence[Item | Shape], earlier: Sequence[Any], used: set[str]) -> None:
    """Give an id to each record that has none, or an earlier record's: the one that it had before, or an unused one."""
    seen: set[str] = set()
    for record in records:
        if record.id is not None and str(record.id) in seen:
            record.fields, record.id = record.fields | {"original_id": record.id}, None
        seen.add(str(record.id))
    fresh = (number for number in count(1) if str(number) not in seen and str(number) not in used)
    for record, before in zip(records, earlier, strict=True):
        if record.id is None:
            record.id = next(fresh) if before is None or str(before) in seen else before
            seen.add(str(record.id))


def _file_stem(photo: PhotoRecord) -> str:
    return safe_name(posixpath.splitext(re.split(r"[\\/]", photo.path or photo.item.name)[-1])[0])


def _name(photos: Sequence[PhotoRecord], earlier: Sequence[PhotoRecord | None]) -> None:
    """Give each photo a name in the output that is unique in its split. One that had a name keeps it."""
    taken: dict[str, set[str]] = defaultdict(set)
    keeps = [
        bool(old and old.present and _file_stem(old) == _file_stem(new))
        for new, old in zip(photos, earlier, strict=True)
    ]
    for index in sorted(range(len(photos)), key=lambda index: not keeps[index]):
        photo, old = photos[index], earlier[index]
        wanted = old.item.stem if old and keeps[index] else _file_stem(photo)
        photo.item.stem = unique_name(wanted, taken[photo.item.split_folder.casefold()])


def _is_stand_in(tables: Tables, new: Listed, old: PhotoRecord) -> bool:
    """Whether a photo is only away from its place, and another picture of its name has been found elsewhere."""
    if not (new.file and new.path and old.path and old.picture and old.picture.file_checksum) or new.item.embedded:
        return False
    before = tables.locate(old.path)
    if posixpath.splitext(before)[0] == posixpath.splitext(new.file)[0] or new.item.name != old.item.name:
        return False
    is_away = storage.is_folder(posixpath.dirname(before)) or new.match.guess
    return (
        bool(is_away) and not storage.exists(before) and checksum(storage.read(new.file)) != old.picture.file_checksum
    )


def _photo(tables: Tables, new: Listed, old: PhotoRecord | None, position: int, same_inputs: bool) -> PhotoRecord:
    item, match = replace(new.item, shapes=[]), new.match
    if old and item.error:  # While its file is broken, a photo's annotations stay as they were last read.
        item = replace(old.item, error=item.error)
    photo = replace(old, item=item, present=True) if old else PhotoRecord(tables.new_key(PhotoRecord), item)
    photo.position = position
    if old and same_inputs and _is_stand_in(tables, new, old):
        match = Match(error=f"the photo was not found at {tables.locate(str(old.path))}; {new.file} is another picture")
    if match.path or item.embedded:
        if (photo.path, photo.error) != (new.path, None):
            photo.signature = None  # So that it is read again.
        photo.path, photo.base, photo.guess, photo.error = new.path, match.base, match.guess, None
    else:
        photo.error, photo.signature = match.error, None
    return photo


def sync(tables: Tables, dataset: Dataset, source: str, listed: Sequence[Listed]) -> Counter[str]:
    """Store what the source says now, and count how that differs from before."""
    changes: Counter[str] = Counter()
    images = dataset.images and storage.relative(dataset.images, tables.folder)
    same_inputs, (header, categories) = tables.setting("images") == images, _merged_header(tables, dataset.header)
    old_photos, old_annotations = list(tables.rows(PhotoRecord)), list(tables.rows(AnnotationRecord))
    earlier = pair_photos(listed, old_photos)
    photos = [
        _photo(tables, new, old, n, same_inputs) for n, (new, old) in enumerate(zip(listed, earlier, strict=True))
    ]
    _number(
        [photo.item for photo in photos], [old and old.item.id for old in earlier], {str(p.item.id) for p in old_photos}
    )
    _name(photos, earlier)

    stored: dict[int, list[AnnotationRecord]] = defaultdict(list)
    for row in old_annotations:
        stored[row.photo].append(row)
    rows, earlier_ids = [], []
    for photo, new in zip(photos, listed, strict=True):
        own, shapes = [row for row in stored[photo.key] if row.origin == SOURCE], new.item.shapes
        labels = [dataset.header.name_of(shape) for shape in shapes]
        for place, old_row in enumerate(pair_annotations(photo, shapes, labels, own)):
            shape = replace(shapes[place], category=categories[shapes[place].category])
            key = old_row.key if old_row else tables.new_key(AnnotationRecord)
            rows.append(AnnotationRecord(key, photo.key, labels[place], shape, place, space=space_of(photo.item)))
            earlier_ids.append(old_row and old_row.shape.id)
            changes["annotations added"] += not (old_row and old_row.present)
            changes["annotations relabelled"] += bool(old_row and old_row.present and old_row.label != labels[place])
        for row in (row for row in stored[photo.key] if row.present and (row.origin != SOURCE or new.item.error)):
            rows.append(replace(row, shape=replace(row.shape, id=None)))
            earlier_ids.append(row.shape.id)
    _number([row.shape for row in rows], earlier_ids, {str(row.shape.id) for row in old_annotations})

    kept_photos, kept_rows = {photo.key for photo in photos}, {row.key for row in rows}
    gone_photos = [replace(old, present=False) for old in old_photos if old.present and old.key not in kept_photos]
    gone = [row for row in old_annotations if row.present and row.origin == SOURCE and row.key not in kept_rows]
    changes["photos added"] = sum(not (old and old.present) for old in earlier)
    changes["photos removed"], changes["annotations removed"] = len(gone_photos), len(gone)
    before: dict[tuple[str, int], Row] = {(row.TABLE, row.key): row for row in (*old_photos, *old_annotations)}
    for each in (*photos, *gone_photos, *rows, *(replace(row, present=False) for row in gone)):
        if each != before.get((each.TABLE, each.key)):
            tables.put(each)

    ids = (row.shape.id for row in rows if isinstance(row.shape.id, int))
    tables.set("last_id", max(tables.setting("last_id", 0), max(ids, default=0)))
    settings: Json = {"home": tables.folder, "source": storage.relative(source, tables.folder), "images": images}
    settings |= {"format": header.format, "unread": +dataset.unread, "notes": +dataset.notes}
    settings |= {"counts": [len(photos), sum(row.origin == SOURCE for row in rows)]}
    for name, value in settings.items():
        tables.set(name, value)
    if tables.set("header", header.to_json()) or tables.touched:
        tables.mark_unpublished()
    return Counter({f"{what} since the last run": number for what, number in changes.items() if old_photos})
