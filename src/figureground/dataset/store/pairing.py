"""Which stored photo or annotation each one of the source is, so that its masks and edits stay with it."""

import posixpath
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from figureground.dataset import storage
from figureground.dataset.finding import Match
from figureground.dataset.records import Item, Shape
from figureground.dataset.storage import Signature
from figureground.dataset.store.rows import AnnotationRecord, PhotoRecord, checksum, to_json

N = TypeVar("N")
S = TypeVar("S")
Keys = tuple[Callable[[N], Hashable], Callable[[S], Hashable]]


@dataclass
class Listed:
    """A photo of the source. `item` has the paths of the store, and `file` is where it is now."""

    item: Item
    match: Match
    path: str | None
    file: str | None
    signature: Signature | None


def pair(new: Sequence[N], stored: Sequence[S], keys: Sequence[Keys[N, S]]) -> list[S | None]:
    """For each new one, a stored one with an equal key. Earlier keys go first, and None equals nothing."""
    partners: list[S | None] = [None] * len(new)
    free = dict(enumerate(stored))
    for of_new, of_stored in keys:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, each in free.items():
            waiting[of_stored(each)].append(index)
        waiting.pop(None, None)
        for index, candidate in enumerate(new if waiting else []):
            if partners[index] is None and (queue := waiting.get(of_new(candidate))):
                partners[index] = free.pop(queue.popleft())
    return partners


def _stem(item: Item) -> tuple[str, str | None]:
    return posixpath.splitext(item.name)[0], item.split


def pair_photos(listed: Sequence[Listed], stored: Sequence[PhotoRecord]) -> list[PhotoRecord | None]:
    """By the file if that is unchanged; else by its content, which follows a renamed photo; else by its name."""
    stored = sorted(stored, key=lambda photo: (not photo.present, photo.position))
    lengths = {photo.picture.length for photo in stored if photo.picture}
    away = {_stem(each.item) for each in listed if each.signature is None}

    @cache
    def content(file: str) -> str | None:
        with suppress(OSError):
            return checksum(storage.read(file))
        return None

    def of_file(new: Listed) -> str | None:
        return content(new.file) if new.file and new.signature and new.signature[0] in lengths else None

    def of_record(photo: PhotoRecord) -> str | None:
        # A photo that is only missing has not been renamed, whatever copies of it there are.
        return photo.picture.file_checksum if photo.picture and _stem(photo.item) not in away else None

    def both(key: Callable[[Any], Hashable]) -> Keys[Listed, PhotoRecord]:
        return key, key

    def unchanged(each: Listed | PhotoRecord) -> Hashable:
        item = each.item
        return (each.path, *each.signature, item.name, item.split, item.sidecar) if each.signature else None

    return pair(
        listed,
        stored,
        [
            both(unchanged),
            (lambda new: (c := of_file(new)) and (c, new.path), lambda old: (c := of_record(old)) and (c, old.path)),
            (of_file, of_record),
            both(lambda each: each.path and (each.path, each.item.split)),
            both(lambda each: each.item.sidecar and (each.item.folder, each.item.sidecar)),
            both(lambda each: (each.item.folder, each.item.name, each.item.split)),
            both(lambda each: each.path),
            both(lambda each: _stem(each.item)),
            both(lambda each: each.item.name),
        ],
    )


def space_of(item: Item) -> list[Any]:
    return [item.size, item.relative]


def pair_annotations(
    photo: PhotoRecord, shapes: Sequence[Shape], labels: Sequence[str], stored: Sequence[AnnotationRecord]
) -> list[AnnotationRecord | None]:
    """By their geometry. Labels and ids only tell apart those that have the same."""
    actual = photo.picture and photo.picture.size

    def geometry(shape: Shape, space: list[Any] | None) -> str:
        size, relative = space or (None, False)
        points = [round(float(value), 6) for value in shape.points]
        return to_json([shape.kind, points, shape.rings, shape.runs, shape.crowd, size or actual, relative])

    new = [
        (geometry(shape, space_of(photo.item)), label, shape.id) for shape, label in zip(shapes, labels, strict=True)
    ]
    rows = sorted(stored, key=lambda row: (not row.present, row.position))
    old = [((geometry(row.shape, row.space), row.label, str(row.shape.id)), row) for row in rows]
    partners = pair(
        new,
        old,
        [
            (lambda key: (*key[:2], str(key[2])), lambda each: each[0]),
            (lambda key: key[:2], lambda each: each[0][:2]),
            (lambda key: key[0], lambda each: each[0][0]),
        ],
    )
    return [partner and partner[1] for partner in partners]
