"""YOLO text files. A row is a class, then a centred box or a polygon, in shares of the photo's size."""

import hashlib
import posixpath
from collections import Counter
from typing import Any

import yaml

from figureground.core import mask_codecs
from figureground.core.errors import InputError
from figureground.dataset import storage
from figureground.dataset.finding import find_photos, split_named, split_role
from figureground.dataset.formats.common import Entries, OutputOptions, Streams, in_common_format, masks_only, text_of
from figureground.dataset.records import (
    BOX,
    POLYGON,
    ROTATED,
    Dataset,
    Header,
    Item,
    Json,
    LabelledPhoto,
    Rendered,
    Shape,
    numbers,
    without,
)
from figureground.images import is_photo_name

PATTERNS = ("*.yaml", "*.yml")
NUMBERS_CLASSES = COPIES_PHOTOS = True
OWNS = ("data.yaml", "images", "labels")
SPLITS = ("train", "val", "test")
NAME_FILES = ("classes.txt", "obj.names", "_darknet.labels")
SLACK = 0.5  # How far past 0 and 1 a share may stray before the row must be in other units.
INTO_PIXEL = 0.25  # Readers truncate or round a share times the size; both then give the pixel meant.
VALIDATION_SHARE = 0.2
_NOT_SPLITS = ("names", "nc", "path", "download")


def recognises(where: str, parsed: Any) -> bool:
    return (
        where.lower().endswith((".yaml", ".yml")) and isinstance(parsed, dict) and bool(parsed.keys() & {"names", "nc"})
    )


def holds_labels(files: list[str]) -> bool:
    """Whether the files of a folder without a YAML file are a YOLO dataset."""
    photos = {posixpath.splitext(file)[0] for file in files if is_photo_name(file)}
    texts = [file for file in files if file.endswith(".txt")]
    return any(not photos or "/labels/" in file or file[:-4] in photos or file.endswith(NAME_FILES) for file in texts)


def _class(header: Header, number: int) -> int:
    if number < 0:
        raise InputError(f"the class {number} is negative")
    while len(header.categories) <= number:
        header.add({"id": len(header.categories), "name": str(len(header.categories))})
    return number


def _shape(header: Header, line: str, keypoints: bool) -> Shape:
    first, *rest = line.split()
    if float(first) % 1:
        raise InputError(f"the class {first} is not a whole number")
    category, boxed = _class(header, int(float(first))), keypoints or len(rest) < 6
    points = numbers(rest[:4], 4) if boxed else numbers(rest)
    if not all(-SLACK <= value <= 1 + SLACK for value in points):
        raise InputError("YOLO coordinates are shares of the photo's size, from 0 to 1")
    if not boxed:
        return Shape(category, POLYGON, [], [points])
    x, y, width, height = points
    shape, extra = Shape(category, BOX, [x - width / 2, y - height / 2, x + width / 2, y + height / 2]), rest[4:]
    if extra:
        shape.fields = {"pose": list(map(float, extra))} if keypoints else {"score": float(extra[0])}
    return shape


def _is_parallelogram(ring: list[float]) -> bool:
    """Four points whose diagonals share a middle: an oriented box, whatever the photo's proportions."""
    return len(ring) == 8 and all(abs(ring[i] + ring[i + 4] - ring[i + 2] - ring[i + 6]) < 2e-3 for i in (0, 1))


def finish(dataset: Dataset) -> None:
    """If all polygons are rectangles, they are oriented boxes. Among true polygons, an upright rectangle is a box."""
    polygons = [(shape, shape.rings[0]) for item in dataset.items for shape in item.shapes if shape.rings]
    oriented = all(_is_parallelogram(ring) for _, ring in polygons)
    for shape, ring in polygons:
        xs, ys = set(ring[::2]), set(ring[1::2])
        outline = ring[:-2] if ring[:2] == ring[-2:] else ring
        if oriented:
            shape.kind, shape.points, shape.rings = ROTATED, ring, None
        elif len(xs) == len(ys) == 2 and _is_parallelogram(outline):
            shape.kind, shape.points, shape.rings = BOX, [min(xs), min(ys), max(xs), max(ys)], None
            dataset.notes["rectangular polygons cut as boxes"] += 1


def _label_file(photo: str) -> str:
    """As Ultralytics finds it: the last `images` folder becomes `labels`. Otherwise it lies beside the photo."""
    before, found, after = posixpath.splitext(photo)[0].rpartition("/images/")
    apart = found and storage.exists(f"{before}/labels")
    return f"{before}/labels/{after}.txt" if apart else f"{before}{found}{after}.txt"


def _lines(file: str) -> list[str]:
    try:
        return text_of(storage.read_annotations(file)).split("\n")
    except UnicodeError as error:
        raise InputError(f"{file} is not UTF-8 text") from error


def _add(dataset: Dataset, item: Item, labels: str | None) -> None:
    for number, line in enumerate(_lines(labels) if labels and storage.exists(labels) else [], 1):
        try:
            item.shapes += [_shape(dataset.header, line, "kpt_shape" in dataset.header.fields)] if line.strip() else []
        except (ValueError, OverflowError) as error:
            raise InputError(f"{labels}, line {number}: {error}") from error
    dataset.items.append(item)


def _item(root: str, photo: str, split: str | None) -> Item:
    name = photo.removeprefix(f"{root}/")
    found = split or next(filter(None, map(split_named, name.split("/")[:-1])), None)
    return Item(name, root, split={"valid": "val"}.get(found or "", found), relative=True)


def _add_folder(dataset: Dataset, root: str, folder: str, split: str | None) -> None:
    """Every photo below a folder; and every label file without one, whose photo is then looked for or reported."""
    files = storage.files_under(folder)
    photos = {file: _label_file(file) for file in files if is_photo_name(file)}
    for photo, labels in photos.items():
        _add(dataset, _item(root, photo, split), labels)
    label_folder, used = posixpath.dirname(_label_file(f"{folder}/any.jpg")), set(photos.values())
    for labels in files if label_folder == folder else storage.files_under(label_folder):
        name = posixpath.basename(labels).lower()
        is_list = name in NAME_FILES or name.startswith(("readme", "license")) or split_named(name[:-4]) == name[:-4]
        if name.endswith(".txt") and labels not in used and not is_list:
            before, found, after = labels[:-4].rpartition("/labels/")
            _add(dataset, _item(root, f"{before}{found and '/images/'}{after}.*", split), labels)


def _add_list(dataset: Dataset, root: str, listing: str, split: str) -> None:
    """The photos that a text file lists, often by their paths on another machine."""
    lines = [line.strip().replace("\\", "/") for line in _lines(listing) if line.strip()]
    folder = posixpath.dirname(listing)
    items = [_item(root, storage.join(folder, line) if line.startswith(".") else line, split) for line in lines]
    found = {match.path or item.name: (item, match) for item, match in zip(items, find_photos(items), strict=True)}
    for item, match in found.values():
        # A missing photo's labels are still read, so that they are counted.
        parts = item.name.split("/")
        ends = (storage.join(root, "/".join(parts[start:])) for start in range(max(1, len(parts) - 1)))
        _add(dataset, item, next(filter(storage.exists, map(_label_file, [match.path] if match.path else ends)), None))


def _split_source(folder: str, config: Json, entry: str) -> str | None:
    """`path` and entries are often those of another machine, and Roboflow's start with a `..` too many."""
    entry = entry.replace("\\", "/")
    parts = entry.strip("/").split("/")
    ends = ("/".join(parts[start:]) for start in range(1, len(parts)))
    options = [storage.join(folder, str(config.get("path") or "."), entry), storage.join(folder, entry)]
    options += [storage.join(folder, end) for end in ends if "/" in end or end.endswith(".txt") or split_named(end)]
    options += [storage.join(folder, entry.removeprefix("../"))]
    # A URL in a file is never followed to another server.
    return next((each for each in options if storage.common_folder([folder, each]) and storage.exists(each)), None)


def _read_folder(dataset: Dataset, where: str) -> None:
    root = posixpath.dirname(where) if posixpath.basename(where) == "labels" else where
    lists = sorted((file for file in storage.files_under(root) if posixpath.basename(file) in NAME_FILES), key=len)
    names = {file: [name.strip() for name in "\n".join(_lines(file)).strip().split("\n")] for file in lists}
    for file in lists:
        if names[file] != names[lists[0]]:
            raise InputError(f"{lists[0]} and {file} list different classes; label their folders apart")
    for number, name in enumerate(names[lists[0]] if lists else []):
        dataset.header.add({"id": number, "name": name})
    _add_folder(dataset, root, root, None)


def read(dataset: Dataset, where: str, parsed: Json | None) -> None:
    """Read a dataset by its YAML file or, where `parsed` is None, by its folder."""
    if parsed is None:
        _read_folder(dataset, where)
        return
    header, folder, names = dataset.header, posixpath.dirname(where), parsed.get("names") or []
    for number, name in names.items() if isinstance(names, dict) else enumerate(names):
        header.categories[_class(header, int(number))]["name"] = str(name)
    # CVAT names the key of a list after its subset, whatever that is.
    keys = [key for key in without(parsed, *_NOT_SPLITS) if split_named(str(key)) == key or parsed[key] == f"{key}.txt"]
    header.fields, seen = without(parsed, *_NOT_SPLITS, *keys), set()
    for key in sorted(keys, key=lambda key: (*SPLITS, None).index(split_role(key))):
        entries, split = parsed[key] or [], {"validation": "val"}.get(key, key)
        for entry in entries if isinstance(entries, list) else [entries]:
            source = _split_source(folder, parsed, str(entry))
            if source is None or source in seen:
                dataset.unread[f"split {key} ({entry} is {'in another split too' if source else 'absent'})"] += 1
            elif storage.is_folder(source):
                _add_folder(dataset, folder, source, split)
            else:
                _add_list(dataset, folder, source, split)
            seen.add(source)
    if not dataset.items:
        dataset.unread.clear()
        _add_folder(dataset, folder, folder, None)


def _draw(item: Item) -> float:
    """A number from 0 to 1 that depends on the photo's name alone, so that it stays as the dataset grows."""
    return int.from_bytes(hashlib.sha256(f"{item.split_folder}/{item.stem}".encode()).digest()[:4]) / 2**32


def choose_splits(items: list[Item], notes: Counter[str]) -> None:
    """Ultralytics needs a training and a validation split."""
    roles = [split_role(item.split) for item in items]
    training = sorted((item for item, role in zip(items, roles, strict=True) if role in (None, "train")), key=_draw)
    if any(item.split for item in items):
        notes["photos of no known split, put with train"] += roles.count(None)
    if "val" not in roles and len(training) > 1:
        drawn = sum(_draw(item) < VALIDATION_SHARE for item in training)
        for item in training[: min(max(drawn, 1), len(training) - 1)]:
            item.split = "val" if item.split_folder == "train" else f"{item.split_folder}-val"
            notes["photos drawn for validation, since the input has no such split"] += 1
    elif items and not (training and "val" in roles):
        notes["photos used for both training and validation, since there are no others"] += len(training or items)


def render(header: Header, photo: LabelledPhoto, options: OutputOptions) -> Rendered:
    rendered, lines = Rendered(), []
    for annotation in masks_only(photo, photo.data is not None, rendered.dropped):
        assert annotation.instance and photo.size
        [ring] = mask_codecs.to_polygons(annotation.instance, options.tolerance, through_centres=True, single=True)
        if len(ring) == 4:  # Four points would read as an oriented box.
            ring = ring[[0, 1, 2, 3, 3]]
        shares = ((ring + INTO_PIXEL) / photo.size).ravel().tolist()
        lines.append(f"{annotation.shape.category} {' '.join(f'{share:.6f}' for share in shares)}\n")
    if photo.data is not None:
        # Ultralytics finds labels by the last `images` in a photo's path.
        rendered.entry = split = photo.item.split_folder + "_" * (photo.item.split_folder == "images")
        data, suffix = in_common_format(photo.data, photo.suffix)
        rendered.add_copy(f"images/{split}/{photo.item.stem}{suffix}", data)
        rendered.files[f"labels/{split}/{photo.item.stem}.txt"] = "".join(lines).encode()
    return rendered


def assemble(header: Header, entries: Entries) -> Streams:
    folders: dict[str, list[str]] = {split: [] for split in SPLITS}
    for folder in sorted(set(filter(None, entries()))):
        folders[split_role(folder) or "train"].append(f"images/{folder}")
    folders["train"] = folders["train"] or folders["val"] or folders["test"]
    folders["val"] = folders["val"] or folders["train"]
    config = without(header.fields, "kpt_shape", "flip_idx") if header.format == "yolo" else {}
    config |= {split: paths[0] if len(paths) == 1 else list(paths) for split, paths in folders.items() if paths}
    config["names"] = {index: category["name"] for index, category in enumerate(header.categories)}
    return {"data.yaml": [yaml.safe_dump(config, sort_keys=False)]}
