"""Recognising which format was given, and reading it into a `Dataset`."""

import csv
import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any
from xml.etree.ElementTree import ParseError

import yaml
from defusedxml.ElementTree import fromstring

from figureground.core.errors import InputError
from figureground.core.text import unique_name
from figureground.dataset import storage
from figureground.dataset.formats import coco, cvat, label_studio, labelme, table, voc, yolo
from figureground.dataset.formats.common import text_of
from figureground.dataset.model import Dataset, Head, Item, Shape, safe_name

READERS = {
    "coco": coco,
    "yolo": yolo,
    "voc": voc,
    "labelme": labelme,
    "cvat": cvat,
    "label_studio": label_studio,
    "csv": table,
}
_SUFFIXES = (".json", ".xml", ".yaml", ".yml", ".csv", ".tsv")
_KNOWN = "COCO, YOLO, Pascal VOC, labelme, CVAT XML, Label Studio JSON or CSV"
MAX_NESTING = 50


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Whatever a malformed file makes a reader raise becomes one line that names the file."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{where}: the field {error} is missing") from error
    except UnicodeError as error:
        raise InputError(f"{where} is not UTF-8 text; save it again as UTF-8") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{where} is not valid JSON: {error}") from error
    except RecursionError as error:
        raise InputError(f"{where} is nested too deeply") from error
    except OSError as error:
        raise InputError(f"cannot read {where}: {error.strerror or error}") from error
    except (TypeError, AttributeError, LookupError, OverflowError) as error:
        raise InputError(f"{where} is not laid out as its format requires ({error})") from error
    except (ValueError, ParseError, yaml.YAMLError, csv.Error) as error:
        raise InputError(f"{where}: {' '.join(str(error).split())}") from error


def _parse(where: str) -> tuple[str | None, Any]:
    """A file's format, or None if it is no annotation file, and its parsed content."""
    data, suffix = storage.read_annotations(where), posixpath.splitext(where)[1].lower()
    if suffix == ".xml":
        root = fromstring(data.lstrip() if data.lstrip().startswith(b"<?") else data)
        kind = "labelme" if root.find("object/polygon/pt") is not None else "voc"
        return {"annotations": "cvat", "annotation": kind}.get(root.tag), root
    if suffix in (".yaml", ".yml"):
        parsed = yolo.parse_yaml(data)
        return "yolo" if isinstance(parsed, dict) and parsed.keys() & {"names", "nc"} else None, parsed
    if suffix != ".json":
        return "csv", text_of(data)
    parsed = json.loads(data)
    if isinstance(parsed, dict) and "data" not in parsed:
        return "coco" if "images" in parsed else "labelme" if "shapes" in parsed else None, parsed
    tasks = parsed if isinstance(parsed, list) else [parsed]
    return "label_studio" if tasks and isinstance(tasks[0], dict) and "data" in tasks[0] else None, tasks


def _read_folder(where: str) -> Dataset | None:
    """In a format with a file for each photo, a file that cannot be read costs only that photo."""
    files = storage.files_under(where)
    datasets: dict[str, Dataset] = {}
    sources, broken = [], []
    for file in (file for file in files if file.lower().endswith(_SUFFIXES)):
        try:
            with blaming(file):
                kind, parsed = _parse(file)
                if kind and (kind != "csv" or table.find_header(parsed)):
                    sources += [posixpath.basename(file)] * (kind not in datasets or kind == "yolo")
                    if len(sources) > 1:
                        break
                    READERS[kind].read(datasets.setdefault(kind, Dataset(Head(kind))), file, parsed)
        except InputError as error:
            broken.append(Item(posixpath.basename(file), where, error=str(error)))
    if len(sources) > 1:
        raise InputError(f"{where} holds both {sources[0]} and {sources[1]}; name the one to read")
    dataset = next(iter(datasets.values()), None)
    if broken and not (dataset and dataset.items and dataset.head.format in ("voc", "labelme")):
        raise InputError(broken[0].error)
    if dataset:
        dataset.items += broken
    elif any(file.endswith(".txt") for file in files):
        with blaming(where):
            yolo.read(dataset := Dataset(Head("yolo")), where, None)
    return dataset


def _read_file(where: str) -> Dataset | None:
    with blaming(where):
        kind, parsed = _parse(where)
        if kind is None:
            return None
        READERS[kind].read(dataset := Dataset(Head(kind)), where, parsed)
        return dataset


def _number(records: list[Item] | list[Shape]) -> None:
    """Give an id to each record that has none, or whose id an earlier one has."""
    taken = {str(record.id) for record in records}
    fresh, seen = (number for number in count(1) if str(number) not in taken), set()
    for record in records:
        if record.id is not None and str(record.id) in seen:
            record.fields["original_id"], record.id = record.id, None
        record.id = next(fresh) if record.id is None else record.id
        seen.add(str(record.id))


def _name(items: list[Item]) -> None:
    """Give each item its name in the output, and the paths under which to look for its photo."""
    paths = [re.split(r"[\\/]+", item.name) for item in items]
    namesakes = Counter(parts[-1] for parts in {tuple(parts) for parts in paths})
    taken: dict[str, set[str]] = {}
    for item, parts in zip(items, paths, strict=True):
        item.stem = unique_name(
            safe_name(posixpath.splitext(parts[-1])[0]), taken.setdefault(item.split_folder.casefold(), set())
        )
        # A path from another machine still ends rightly. Its bare name will do unless another photo shares it.
        tails = range(len(parts) if namesakes[parts[-1]] == 1 else max(1, len(parts) - 1))
        item.lookups = list(dict.fromkeys([*("/".join(parts[start:]) for start in tails), *item.lookups]))


def _check_nesting(value: Any, depth: int = 0) -> None:
    if depth > MAX_NESTING:
        raise RecursionError
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, dict | list):
            _check_nesting(each, depth + 1)


def read_dataset(where: str) -> Dataset:
    """Read an annotation file, or a folder of them."""
    if not storage.exists(where):
        raise InputError(f"cannot read {where}: no such file or folder")
    dataset = _read_folder(where) if storage.is_folder(where) else _read_file(where)
    if dataset is None or not dataset.items:
        raise InputError(f"{where} holds no photos' annotations in {_KNOWN}")
    shapes = [shape for item in dataset.items for shape in item.shapes]
    with blaming(where):
        if finish := getattr(READERS[dataset.head.format], "finish", None):
            finish(dataset)
        _check_nesting(
            [dataset.head.fields, dataset.head.categories, *([item.id, item.fields] for item in dataset.items)]
        )
        _check_nesting([shape.id, shape.fields, shape.attributes] for shape in shapes)
        json.dumps(dataset.head.fields)
    _number(dataset.items)
    _number(shapes)
    _name(dataset.items)
    return dataset
