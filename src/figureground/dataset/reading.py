"""Recognising which format was given, and reading it into a `Dataset`."""

import json
import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from fnmatch import translate
from typing import Any

from defusedxml.ElementTree import fromstring

from figureground.core.errors import InputError
from figureground.core.text import natural_key
from figureground.dataset import formats, storage
from figureground.dataset.formats import yolo
from figureground.dataset.formats.common import error_context, parse_yaml, text_of
from figureground.dataset.records import Dataset, Header, Item
from figureground.images import is_photo_name

PHOTOS = "photos"  # The format of a folder without annotations.
MAX_NESTING = 50
_PARSERS: dict[str, Callable[[bytes], Any]] = {".json": json.loads, ".yaml": parse_yaml, ".yml": parse_yaml}
_KNOWN = "COCO, YOLO, Pascal VOC, labelme, CVAT XML, Label Studio JSON, Create ML, MOT or CSV"


def _parse(where: str) -> tuple[str | None, Any]:
    """A file's format, or None if it is no annotation file, and its parsed content."""
    data, suffix = storage.read_annotations(where), posixpath.splitext(where)[1].lower()
    if suffix == ".xml":
        parsed: Any = fromstring(data.lstrip() if data.lstrip().startswith(b"<?") else data)
    else:
        parsed = _PARSERS.get(suffix, text_of)(data)
    return next((name for name, reader in formats.readers().items() if reader.recognises(where, parsed)), None), parsed


def read_photos(folder: str, files: list[str] | None = None) -> Dataset:
    """The photos below a folder, as a dataset without annotations."""
    paths = (storage.relative(file, folder) for file in files or storage.files_under(folder) if is_photo_name(file))
    return Dataset(Header(PHOTOS), items=[Item(name, folder) for name in sorted(paths, key=natural_key)])


def _read_folder(where: str, images: str | None) -> Dataset:
    """In a format with a file for each photo, a file that cannot be read costs only that photo."""
    files, readers = storage.files_under(where), formats.readers()
    is_candidate = re.compile("|".join(translate(f"*/{each}") for r in readers.values() for each in r.PATTERNS)).match
    dataset, first, broken, unknown = None, "", [], []
    for file in (file for file in files if is_candidate(file.lower())):
        folder, name = posixpath.split(file)
        try:
            with error_context(file):
                format, parsed = _parse(file)
                if format and (dataset is None or (format == dataset.header.format != "yolo")):
                    dataset, first = dataset or Dataset(Header(format), images), first or name
                    readers[format].read(dataset, file, parsed)
                    continue
        except InputError as error:
            broken.append(Item(name, folder, sidecar=posixpath.splitext(name)[0], error=str(error)))
            continue
        if format:
            raise InputError(f"{where} holds both {first} and {name}; name the one to read")
        unknown.append(file)
    if broken and not (dataset and any(item.sidecar for item in dataset.items)):
        raise InputError(broken[0].error)
    if dataset:
        dataset.items += broken
    elif yolo.holds_labels(files):
        with error_context(where):
            yolo.read(dataset := Dataset(Header("yolo"), images), where, None)
    else:
        dataset = read_photos(where, files)
        # Annotations that we cannot read must not pass for none. A file like photo.jpg.json is a photo's metadata.
        for file in (file for file in unknown if not is_photo_name(posixpath.splitext(file)[0])):
            raise InputError(f"{file} is in none of the formats {_KNOWN}; to cut every object instead, move it away")
    return dataset


def _read_file(where: str, images: str | None) -> Dataset | None:
    with error_context(where):
        format, parsed = _parse(where)
        if format is None and not isinstance(parsed, str):
            return None
        format = format or "csv"  # Whose reader says what a header needs.
        formats.readers()[format].read(dataset := Dataset(Header(format), images), where, parsed)
        return dataset


def _check_nesting(value: Any, depth: int = 0) -> None:
    if depth > MAX_NESTING:
        raise RecursionError
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, dict | list):
            _check_nesting(each, depth + 1)


def read_dataset(where: str, images: str | None = None) -> Dataset:
    """Read an annotation file, a folder of them, or a folder of photos."""
    if not storage.exists(where):
        raise InputError(f"cannot read {where}: no such file or folder")
    if images and not storage.exists(images):
        raise InputError(f"the photo folder {images} does not exist")
    dataset = _read_folder(where, images) if storage.is_folder(where) else _read_file(where, images)
    if dataset is None or not dataset.items:
        raise InputError(f"{where} holds no photos' annotations in {_KNOWN}")
    header, items = dataset.header, dataset.items
    with error_context(where):
        if finish := getattr(formats.readers().get(header.format), "finish", None):
            finish(dataset)
        _check_nesting([header.fields, header.categories, *([item.id, item.fields] for item in items)])
        _check_nesting([shape.id, shape.fields, shape.attributes] for item in items for shape in item.shapes)
        json.dumps(header.fields)
    return dataset


def photo_bytes(item: Item, file: str | None, format: str) -> bytes:
    """The encoded photo of an item that was read from this format. `file` is it, or the one that it is embedded in."""
    if file is None:
        raise InputError("the photo was not found")
    with error_context(file):
        if item.embedded:
            return formats.readers()[format].embedded_photo(replace(item, embedded=file))
        return storage.read(file)
