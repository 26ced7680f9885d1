"""YOLO text files. A row is a class, then a centred box or a polygon, in shares of the photo's size."""

import posixpath
from typing import Any

import yaml

from figureground.core import mask_codecs
from figureground.core.errors import InputError
from figureground.dataset import storage
from figureground.dataset.formats.common import Entries, Options, Streams, masks_only, text_of
from figureground.dataset.model import (
    BOX,
    POLYGON,
    ROTATED,
    Dataset,
    Head,
    Item,
    Json,
    Labelled,
    Rendered,
    Shape,
    numbers,
    without,
)
from figureground.images import PHOTO_SUFFIXES

OWNS = ("data.yaml", "images", "labels")
SPLITS = ("train", "val", "test")
NAME_FILES = ("classes.txt", "obj.names")
SLACK = 0.5  # How far past 0 and 1 a share may stray before the row must be in other units.
INTO_PIXEL = 0.25  # Readers truncate or round a share times the size; both then give the pixel meant.


class _NoAliases(yaml.SafeLoader):
    """A few nested aliases can stand for gigabytes."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise InputError("YAML aliases are not supported")
        return super().compose_node(parent, index)


# Class names such as `no` and `on`, and dates, stay text.
_NoAliases.yaml_implicit_resolvers = {
    first: [entry for entry in entries if not entry[0].endswith((":bool", ":timestamp"))]
    for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def parse_yaml(data: bytes) -> Any:
    return yaml.load(data, _NoAliases)


def _class(head: Head, number: int) -> int:
    if number < 0:
        raise InputError(f"the class {number} is negative")
    while len(head.categories) <= number:
        head.add({"id": len(head.categories), "name": str(len(head.categories))})
    return number


def _is_rectangle(points: list[float]) -> bool:
    """Four points whose diagonals share a middle: an oriented box, whatever the photo's proportions."""
    return len(points) == 8 and all(
        abs(points[i] + points[i + 4] - points[i + 2] - points[i + 6]) < 2e-3 for i in (0, 1)
    )


def _shape(head: Head, line: str, keypoints: bool) -> Shape:
    first, *rest = line.split()
    if float(first) % 1:
        raise InputError(f"the class {first} is not a whole number")
    category, boxed = _class(head, int(float(first))), keypoints or len(rest) < 6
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


def finish(dataset: Dataset) -> None:
    """If every polygon of a dataset is a rectangle, they are oriented boxes, and not masks."""
    shapes = [shape for item in dataset.items for shape in item.shapes if shape.rings]
    if all(_is_rectangle(ring) for shape in shapes for ring in shape.rings or []):
        for shape in shapes:
            shape.kind, shape.points, shape.rings = ROTATED, (shape.rings or [[]])[0], None


def _label_file(photo: str) -> str:
    """As Ultralytics finds it: the last `images` folder becomes `labels`. Otherwise it lies beside the photo."""
    before, found, after = posixpath.splitext(photo)[0].rpartition("/images/")
    return (
        f"{before}/labels/{after}.txt"
        if found and storage.exists(f"{before}/labels")
        else f"{before}{found}{after}.txt"
    )


def _add(dataset: Dataset, root: str, photo: str, labels: str, split: str | None) -> None:
    name = photo.removeprefix(f"{root}/")
    parts = [{"valid": "val"}.get(part, part) for part in name.split("/")[:-1]]
    split = split or next((part for part in parts if part.rstrip("0123456789") in SPLITS), None)
    item = Item(name, root, split=split, relative=True)
    try:
        lines = text_of(storage.read_annotations(labels)).split("\n") if storage.exists(labels) else []
    except UnicodeError as error:
        raise InputError(f"{labels} is not UTF-8 text") from error
    for number, line in enumerate(lines, 1):
        try:
            item.shapes += [_shape(dataset.head, line, "kpt_shape" in dataset.head.fields)] if line.strip() else []
        except (ValueError, OverflowError) as error:
            raise InputError(f"{labels}, line {number}: {error}") from error
    dataset.items.append(item)


def _add_folder(dataset: Dataset, root: str, folder: str, split: str | None) -> None:
    """Every photo below a folder; and every label file without one, whose photo is then looked for or reported."""
    files = storage.files_under(folder)
    photos = {file: _label_file(file) for file in files if file.lower().endswith(PHOTO_SUFFIXES)}
    for photo, labels in photos.items():
        _add(dataset, root, photo, labels, split)
    label_folder, used = posixpath.dirname(_label_file(f"{folder}/any.jpg")), set(photos.values())
    for labels in files if label_folder == folder else storage.files_under(label_folder):
        name = posixpath.basename(labels).lower()
        listing = name in NAME_FILES or name.startswith(("readme", "license")) or name[:-4] in (*SPLITS, "valid")
        if name.endswith(".txt") and labels not in used and not listing:
            _add(dataset, root, labels[:-4].replace("/labels/", "/images/") + ".*", labels, split)


def _split_source(folder: str, config: Json, entry: str) -> str | None:
    """`path` is often that of another machine, and Roboflow's entries start with a `..` too many."""
    entry = entry.replace("\\", "/")
    options = [storage.join(folder, str(config.get("path") or "."), entry), storage.join(folder, entry)]
    return next(filter(storage.exists, [*options, storage.join(folder, entry.removeprefix("../"))]), None)


def read(dataset: Dataset, where: str, parsed: Json | None) -> None:
    """Read a dataset by its YAML file or, where `parsed` is None, by its folder."""
    head = dataset.head
    if parsed is None:
        root = posixpath.dirname(where) if posixpath.basename(where) == "labels" else where
        for file in filter(
            storage.exists, (storage.join(root, *at, n) for at in ((), ("labels",)) for n in NAME_FILES)
        ):
            names = [name.strip() for name in text_of(storage.read_annotations(file)).strip().split("\n")]
            head.categories = [{"id": number, "name": name} for number, name in enumerate(names)]
        return _add_folder(dataset, root, root, None)
    folder, names = posixpath.dirname(where), parsed.get("names") or []
    for number, name in names.items() if isinstance(names, dict) else enumerate(names):
        head.categories[_class(head, int(number))]["name"] = str(name)
    head.fields, seen = without(parsed, "names", "nc", "path", "download", *SPLITS), set()
    for split in SPLITS:
        entries = parsed.get(split) or []
        for entry in entries if isinstance(entries, list) else [entries]:
            source = _split_source(folder, parsed, str(entry))
            if source is None or source in seen:
                dataset.unread[
                    f"split {split} ({entry} is {'absent' if source is None else 'in another split too'})"
                ] += 1
            elif storage.is_folder(source):
                _add_folder(dataset, folder, source, split)
            else:
                for line in filter(str.strip, text_of(storage.read_annotations(source)).split("\n")):
                    photo = storage.join(posixpath.dirname(source), line.strip().replace("\\", "/"))
                    _add(dataset, folder, photo, _label_file(photo), split)
            seen.add(source)
    if not dataset.items:
        dataset.unread.clear()
        _add_folder(dataset, folder, folder, None)
    return None


def render(head: Head, labelled: Labelled, options: Options) -> Rendered:
    rendered, lines = Rendered(), []
    for outcome in masks_only(labelled, rendered.dropped):
        assert outcome.region and labelled.size
        ring = mask_codecs.outlines(outcome.region, through_centres=True, single=True)[0]
        if len(ring) == 4:  # Four points would read as an oriented box.
            ring = ring[[0, 1, 2, 3, 3]]
        shares = ((ring + INTO_PIXEL) / labelled.size).ravel().tolist()
        lines.append(f"{outcome.shape.category} {' '.join(f'{share:.6f}' for share in shares)}\n")
    if labelled.photo is not None:
        rendered.entry = split = labelled.item.split_folder
        path = f"{split}/{labelled.item.stem}"
        rendered.files = {
            f"images/{path}{labelled.suffix}": labelled.photo,
            f"labels/{path}.txt": "".join(lines).encode(),
        }
    return rendered


def assemble(head: Head, entries: Entries) -> Streams:
    splits: dict[str, list[str]] = {}
    for folder in sorted(set(filter(None, entries()))):
        splits.setdefault(next((split for split in SPLITS if folder.startswith(split)), folder), []).append(
            f"images/{folder}"
        )
    config = without(head.fields, "kpt_shape", "flip_idx") if head.format == "yolo" else {}
    config |= {split: folders[0] if len(folders) == 1 else folders for split, folders in splits.items()}
    config["names"] = {index: category["name"] for index, category in enumerate(head.categories)}
    return {"data.yaml": [yaml.safe_dump(config, sort_keys=False)]}
