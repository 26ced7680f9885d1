"""One module for each annotation format. To add a format, write its module and give it a line in `FORMATS`.

A module that reads has:

- `PATTERNS`: the lower-case file names to try in a folder, such as `"*.json"`.
- `recognises(where, parsed)`: whether a file is of this format. JSON, XML and YAML come parsed, all else as text.
- `read(dataset, where, parsed)`: adds the file's `Item`s to the dataset. `dataset.header.category(name)` gives the
  index of a class. It does not look for photos; `dataset.finding` does.
- Optionally `finish(dataset)`, for what needs all files; `embedded_photo(item)`, for items that are `embedded`;
  and `NUMBERS_CLASSES = True`, if the files fix the classes' order.

A module that writes has:

- `OWNS`: the names that it creates in the output folder.
- `render(header, photo, options)`: the `Rendered` files and entry of one `LabelledPhoto`.
- `assemble(header, entries)`: the shared files, each as a stream of text.
- Optionally `COPIES_PHOTOS = True`, to be given `photo.data`; `NEEDS_DEPTH = True`, to be given each annotation's
  `depth`; and `choose_splits(items, notes)`, which may change the items' splits first.
"""

from functools import cache
from importlib import import_module
from types import ModuleType

FORMATS = {
    "coco": "coco",
    "yolo": "yolo",
    "voc": "voc",
    "labelme": "labelme",
    "cvat-video": "tracks_cvat",
    "cvat": "cvat",
    "label_studio": "label_studio",
    "createml": "createml",
    "mot": "tracks_mot",
    "csv": "table",
    "png": "pictures",
    "davis": "tracks_davis",
    "mots": "tracks_mots",
}
"""The registry: each format's name, with its module in this package. A file goes to the first that recognises it."""


def _providing(function: str) -> dict[str, ModuleType]:
    modules = {name: import_module(f"{__name__}.{module}") for name, module in FORMATS.items()}
    return {name: module for name, module in modules.items() if hasattr(module, function)}


@cache
def readers() -> dict[str, ModuleType]:
    return _providing("read")


@cache
def writers() -> dict[str, ModuleType]:
    return _providing("render")
