"""Finding an item's photo."""

import posixpath
from collections.abc import Iterator
from typing import Any

from figureground.core.errors import InputError
from figureground.dataset import storage
from figureground.dataset.formats.labelme import embedded_photo
from figureground.dataset.model import Item
from figureground.images import PHOTO_SUFFIXES

USUAL_FOLDERS = (".", "images", "JPEGImages", "../images", "../JPEGImages", "..")
_SUFFIXES = [spelling for suffix in PHOTO_SUFFIXES for spelling in (suffix, suffix.upper())]


def _candidates(item: Item, images: str | None) -> Iterator[str]:
    folders = [images] if images else [storage.join(item.folder, name) for name in USUAL_FOLDERS]
    if item.split:
        folders = [storage.join(folder, name) for folder in folders for name in (item.split_folder, ".")]
    for lookup in item.lookups:
        # An absolute name is a local path, and `images` overrules it.
        if lookup.startswith("/") and (images or "://" in item.folder):
            continue
        endings = _SUFFIXES if not lookup.lower().endswith(PHOTO_SUFFIXES) else []
        names = [lookup, *(lookup.removesuffix(".*") + ending for ending in endings)]
        yield from (storage.join(folder, name) for folder in folders for name in names)


def locate(item: Item, images: str | None) -> tuple[str, list[Any]] | None:
    """Where the photo is, and the signature of that file. A photo embedded in its annotation file is preferred."""
    for where in [item.embedded] if item.embedded else _candidates(item, images):
        if signature := storage.signature(where):
            return where, signature
    return None


def photo_bytes(item: Item, where: str | None) -> bytes:
    if item.error:
        raise InputError(item.error)
    if where is None:
        raise InputError("the photo was not found; name its folder with --images")
    try:
        return embedded_photo(storage.read(where)) if item.embedded else storage.read(where)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot read {where}: {getattr(error, 'strerror', None) or error}") from error


def suffix_of(item: Item, where: str | None) -> str:
    suffix = posixpath.splitext(item.name if item.embedded or not where else where)[1].lower()
    return suffix if suffix in PHOTO_SUFFIXES else ".jpg"
