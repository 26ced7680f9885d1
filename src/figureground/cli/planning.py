"""Which photos `figureground cut` takes, and which boxes from each."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from figureground import images
from figureground.cli.naming import digest, read_stamp
from figureground.cli.output import tell
from figureground.core.errors import InputError
from figureground.core.files import identity
from figureground.core.geometry import BoxLike, parse_numbers
from figureground.core.parallel import parallel_map
from figureground.images import Photo

if TYPE_CHECKING:
    from figureground.dataset.annotated import AnnotatedPhoto

NAMES_SHOWN = 5


@dataclass
class Source:
    """A photo and its boxes.

    Attributes
    ----------
    key : a digest of the file's name and bytes
    box_keys : for each box, something that changes when the box does, and is known before the photo is decoded
    readers : functions of the decoded photo that together give the boxes, in its pixels
    """

    path: Path
    key: str
    box_keys: list[object] = field(default_factory=list)
    readers: list[Callable[[Photo], Sequence[BoxLike | None]]] = field(default_factory=list)

    def boxes(self, photo: Photo) -> list[BoxLike | None]:
        return [box for read in self.readers for box in read(photo)]


def file_key(path: Path) -> str:
    """A digest of a file's name and bytes. One that cannot be read fails later, with the cause."""
    try:
        with path.open("rb") as file:
            return digest(path.name, hashlib.file_digest(file, "sha256").hexdigest())
    except (OSError, ValueError):
        return digest(path.name)


def _tell_left_out(folder: Path, kind: str, paths: list[Path]) -> None:
    if paths:
        names = ", ".join(path.name for path in paths[:NAMES_SHOWN]) + ", ..." * (len(paths) > NAMES_SHOWN)
        tell(f"{folder}: left out {len(paths)} {kind}: {names}")


def _photos_in(folder: Path, known: set[tuple[int, int] | None]) -> list[Path]:
    """A folder's photos. Beside others, this command's own outputs do not count, nor do its `known` other inputs."""
    inside = [
        path for path in sorted(folder.iterdir()) if not path.name.startswith(".") and identity(path) not in known
    ]
    pictures = dict.fromkeys(path for path in inside if images.is_photo_name(path.name) and not path.is_dir())
    if not pictures:
        raise InputError(f"{folder} holds no photos")
    photos = dict.fromkeys(path for path in pictures if not read_stamp(path)) or pictures
    _tell_left_out(folder, "that this command wrote", [path for path in pictures if path not in photos])
    _tell_left_out(folder, "that are not photos in a known format", [path for path in inside if path not in pictures])
    return list(photos)


def find_sources(paths: Sequence[Path], others: Sequence[Path]) -> list[Source]:
    """The files named, and the photos in the folders named. `others` are the command's other files and folders."""
    known = {identity(path) for path in others} - {None}
    found = [photo for path in paths for photo in (_photos_in(path, known) if path.is_dir() else [path])]
    photos = list({path.absolute(): path for path in found}.values())
    return list(map(Source, photos, parallel_map(file_key, photos)))


def add_typed_boxes(sources: list[Source], boxes: Sequence[str]) -> None:
    """Give every photo the boxes of the command line, or else the one that stands for its main object."""
    same: list[BoxLike | None] = [parse_numbers(box, "X0,Y0,X1,Y1", "a box") for box in boxes] or [None]
    for source in sources:
        source.box_keys, source.readers = list(same), [lambda photo: same]


def _boxes_of(record: "AnnotatedPhoto", photo: Photo) -> list[BoxLike | None]:
    return [annotation.box for annotation in record.annotations(photo)]


def add_listed_boxes(sources: list[Source], table: Path) -> list[tuple[str, str]]:
    """Give each photo its boxes from a file of annotations. Returns each name that matches no photo, with the cause."""
    from figureground.dataset import read_annotations

    unmatched = []
    for record in read_annotations(table, photos=[source.path for source in sources]):
        if record.index is None or record.error:
            unmatched.append((record.name, f"{record.error} (boxes not cut: {record.count})"))
            continue
        if record.guess:
            tell(f"{record.name}: {record.guess}")
        source, item = sources[record.index], record.item
        source.box_keys += [(shape.kind, shape.points, item.size, item.relative) for shape in item.shapes]
        source.readers.append(partial(_boxes_of, record))
    return unmatched
